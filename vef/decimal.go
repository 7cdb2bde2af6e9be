package vef

import (
	"encoding/binary"
	"math/bits"
)

// appendField appends n, which must not be negative, in decimal and followed by a space. Most of the time in writing
// a trace goes here, and strconv takes three times as long.
func appendField(b []byte, n int64) []byte {
	const zeros = 0x3030303030303030 // "00000000"
	if n >= 1e8 {
		b = appendField(b, n/1e8)
		return append(binary.LittleEndian.AppendUint64(b[:len(b)-1], eightDigits(n%1e8)|zeros), ' ')
	}
	digits := eightDigits(n)
	leading := min(bits.TrailingZeros64(digits)/8, 7)
	b = binary.LittleEndian.AppendUint64(b, (digits|zeros)>>(8*leading))
	return append(b[:len(b)-leading], ' ')
}

// eightDigits returns the eight decimal digits of n, which is under 10^8, one in each byte, with the most significant
// digit in the lowest byte. It splits n into groups of four, two and one digits, dividing all the groups of a step
// with one multiplication (SWAR).
func eightDigits(n int64) uint64 {
	fours := uint64(n)/1e4 | uint64(n)%1e4<<32
	hundreds := fours * 10486 >> 20 & 0x7f_0000007f
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000f_000f_000f_000f
	return tens | (twos-10*tens)<<8
}
