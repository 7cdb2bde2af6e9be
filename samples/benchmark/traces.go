//go:build unix

package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// A ring is an MPI program to convert. In each step a rank posts a receive from
// the one before, sends so many bytes to the next, waits for both, and joins an allreduce.
type ring struct{ ranks, steps, bytes int }

const callsPerStep = 4

func (p ring) millionCalls() float64 { return float64(p.ranks*p.steps*callsPerStep) / 1e6 }

// writeDUMPI writes the program into dir as a binary DUMPI file for each rank.
func (p ring) writeDUMPI(dir string) error {
	const (
		magic         = "\xff\xaa\xddDUMPI"
		world, bytes  = uint16(2), uint16(5) // the communicator and the datatype
		withWallTimes = byte(0x08)
		endMark       = uint16(293)
	)
	for rank := range p.ranks {
		err := writeFile(filepath.Join(dir, fmt.Sprintf("ring-%04d.bin", rank)), func(out *bufio.Writer) {
			var size, ns int64
			put := func(values ...any) {
				for _, v := range values {
					_ = binary.Write(out, binary.BigEndian, v) // Flush reports it
					size += int64(binary.Size(v))
				}
			}
			call := func(id uint16, arguments ...any) {
				ns += 1000
				put(id, withWallTimes, uint16(ns/1e9), int32(ns%1e9), uint16(ns/1e9), int32(ns%1e9+100))
				put(arguments...)
			}
			put([]byte(magic), int64(0))
			for range p.steps {
				call(12, int32(p.bytes), bytes, int32((rank+p.ranks-1)%p.ranks), int32(0), world, int32(2))
				call(8, int32(p.bytes), bytes, int32((rank+1)%p.ranks), int32(0), world, int32(3))
				call(18, []int32{2, 2, 2, 3})
				call(65, int32(8), bytes, byte(3), world)
			}
			put(endMark)
			put([]byte("\x0d\x00\x00"+magic), []int64{0, 0, 0, size, 8, 0, 0})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// An otf2File frames records in chunks.
type otf2File struct {
	out  *bufio.Writer
	used int // bytes of the chunk
}

const otf2Chunk = 1 << 20

func (f *otf2File) add(record []byte) {
	if f.used == 0 || f.used+len(record) >= otf2Chunk {
		padding := make([]byte, (otf2Chunk-f.used)%otf2Chunk)
		_, _ = f.out.Write(slices.Concat(padding, []byte{3, 0x42}, make([]byte, 16))) // Flush reports it
		f.used = 18
	}
	_, _ = f.out.Write(record)
	f.used += len(record)
}

func (f *otf2File) record(kind byte, fields ...[]byte) {
	payload := slices.Concat(fields...)
	if len(payload) < 0xff {
		f.add(slices.Concat([]byte{kind, byte(len(payload))}, payload))
	} else {
		f.add(slices.Concat(binary.LittleEndian.AppendUint64([]byte{kind, 0xff}, uint64(len(payload))), payload))
	}
}

// numbers encodes each value as an OTF2 integer of four bytes.
func numbers(values ...int) (fields []byte) {
	for _, v := range values {
		fields = binary.LittleEndian.AppendUint32(append(fields, 4), uint32(v))
	}
	return fields
}

func writeOTF2File(path string, fill func(*otf2File)) error {
	return writeFile(path, func(out *bufio.Writer) {
		f := &otf2File{out: out}
		fill(f)
		f.add([]byte{2, 1})
	})
}

// writeOTF2 writes the program into dir as an OTF2 archive, with the events that Score-P records for its calls.
func (p ring) writeOTF2(dir string) error {
	chunk := string(binary.LittleEndian.AppendUint64(nil, otf2Chunk))
	anchor := "\x03\x42OTF2\x00\x03\x02\x03\x00\x00" + chunk + chunk + "\x01\x01" +
		string(make([]byte, 17)) + "Score-P\x00\x00"
	rankDir := filepath.Join(dir, "ring")
	err := errors.Join(os.WriteFile(filepath.Join(dir, "ring.otf2"), []byte(anchor), 0o666), os.Mkdir(rankDir, 0o777))
	var all []int
	for rank := 0; rank < p.ranks && err == nil; rank++ {
		all = append(all, rank)
		stem := filepath.Join(rankDir, fmt.Sprint(rank))
		err = writeOTF2File(stem+".evt", func(f *otf2File) { p.writeEvents(f, rank) })
		err = errors.Join(err, writeOTF2File(stem+".def", func(*otf2File) {}))
	}
	return errors.Join(err, writeOTF2File(filepath.Join(dir, "ring.def"), func(f *otf2File) {
		f.record(5, numbers(1e9))
		for id, name := range []string{"MPI_Irecv", "MPI_Isend", "MPI_Waitall", "MPI_Allreduce"} {
			f.record(10, numbers(id), []byte(name+"\x00"))
			f.record(15, numbers(id, id))
		}
		f.record(18, numbers(0, 0), []byte{6}, numbers(p.ranks), numbers(all...))
		f.record(18, numbers(1, 0), []byte{4}, numbers(p.ranks), numbers(all...))
		f.record(22, numbers(0, 0, 1))
	}))
}

func (p ring) writeEvents(f *otf2File, rank int) {
	var ns uint64
	short := func(kind byte, value int) { f.add(append([]byte{kind}, numbers(value)...)) }
	call := func(region int, events func()) {
		ns += 1000
		f.add(binary.LittleEndian.AppendUint64([]byte{5}, ns))
		short(12, region)
		events()
		f.add(binary.LittleEndian.AppendUint64([]byte{5}, ns+100))
		short(13, region)
	}
	for step := range p.steps {
		call(0, func() { short(17, 2*step) })
		call(1, func() { f.record(15, numbers((rank+1)%p.ranks, 0, 0, p.bytes, 2*step+1)) })
		call(2, func() {
			f.record(19, numbers((rank+p.ranks-1)%p.ranks, 0, 0, p.bytes, 2*step))
			short(16, 2*step+1)
		})
		call(3, func() {
			f.record(22)
			f.record(23, []byte{11}, numbers(0, 0, 8*p.ranks, 8*p.ranks))
		})
	}
}
