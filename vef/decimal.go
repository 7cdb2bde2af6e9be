package vef

import (
	"encoding/binary"
	"math/bits"
)

// appendField appends a number that is not negative, and a space. Most of the time
// in writing a trace goes here, and strconv takes three times as long.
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

// eightDigits spreads a number under 10^8 over the bytes of a word, the first
// digit lowest. Each step halves all its parts at once, dividing by multiplying.
func eightDigits(n int64) uint64 {
	fours := uint64(n)/1e4 | uint64(n)%1e4<<32
	hundreds := fours * 10486 >> 20 & 0x7f_0000007f
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000f_000f_000f_000f
	return tens | (twos-10*tens)<<8
}
