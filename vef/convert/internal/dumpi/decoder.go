package dumpi

import (
	"errors"
	"io"
	"math/bits"

	"github.com/vefkit/vefkit/vef/internal/spool"
)

// The bits of a record's mask.
const (
	hasStatuses  = 0x03
	hasCPUTimes  = 0x04
	hasWallTimes = 0x08
	hasThread    = 0x40
	hasCounters  = 0x80
)

// A decoder reads a file's records, one at a time, into its embedded record.
type decoder struct {
	record
	file *rankFile
	in   cursor
	text spool.Cursor
}

func (f *rankFile) decoder(bufferBytes int) *decoder {
	if f.text != nil {
		return &decoder{file: f, text: f.text.Open(f.store)}
	}
	const clockBiases = 8 // only differences of times are used
	return &decoder{file: f, in: newCursor(f.content, f.body+clockBiases, f.end, bufferBytes)}
}

// seek decodes the record at an offset beyond the current one.
func (d *decoder) seek(offset int64) (err error) {
	if d.file.text == nil {
		d.in.skip(offset - d.in.offset())
	}
	for d.offset < offset && err == nil {
		err = d.next()
	}
	return err
}

// next decodes a record, or returns io.EOF after the last.
func (d *decoder) next() error {
	if d.file.text != nil {
		return d.unspool(&d.text, d.file)
	}
	in := &d.in
	d.offset = in.offset()
	id := in.uint16()
	switch {
	case in.err != nil:
	case id == endMark && in.offset() == in.limit:
		return io.EOF
	case id == endMark:
		return d.file.damaged(d.offset, "the calls end %d bytes before the header", in.limit-in.offset())
	case id > endMark || calls[id] == nil:
		return d.file.damaged(d.offset, "%d is not the number of a call", id)
	default:
		d.call, d.id = calls[id], id
		d.readArguments(d.readPreamble())
	}
	if in.err != nil && errors.Is(in.err, errPastEnd) {
		return d.file.damaged(d.offset, "a record runs past the end of the calls")
	}
	return in.err
}

func (d *decoder) readPreamble() (mask byte) {
	in := &d.in
	mask, d.thread, d.timed = in.byte(), 0, false
	if mask&hasThread != 0 {
		d.thread = in.uint16()
	}
	if clocks := bits.OnesCount8(mask & (hasCPUTimes | hasWallTimes)); clocks > 0 {
		const clockBytes = 12
		times := in.take(clocks * clockBytes)[(clocks-1)*clockBytes:] // the wall clock comes last, and wins
		d.timed, d.entry = true, numberOf(times[:2])*1e9+numberOf(times[2:6])
		d.exit = numberOf(times[6:8])*1e9 + numberOf(times[8:clockBytes])
	}
	if mask&hasWallTimes == 0 {
		d.file.lacksWallClock = true
	}
	if mask&hasCounters != 0 {
		in.skip(16 * int64(in.byte()))
	}
	return mask
}

func (d *decoder) readArguments(mask byte) {
	in := &d.in
	d.statuses = d.statuses[:0]
	if d.fixedBytes >= 0 {
		rest := in.take(d.fixedBytes)
		for i := range d.fields {
			width := d.fields[i].width
			d.numbers[i], rest = numberOf(rest[:width]), rest[width:]
		}
		return
	}
	for i := range d.fields {
		f := &d.fields[i]
		number, array := int64(0), d.arrays[i][:0]
		code := f.code
		if f.atRoot && !d.isRoot() {
			code = ""
		} else if d.file.version < 0x000609 {
			code = d.oldCode(f)
		}
		switch code {
		case "b", "h", "q":
			number = numberOf(in.take(f.width))
		case "i": // which an old version may have in place of an array
			number = int64(in.int32())
		case "B":
			array = in.array(array, 1)
		case "H":
			array = in.array(array, 2)
		case "I":
			array = in.array(array, 4)
		case "II":
			for range in.length(4) {
				array = in.array(array, 4)
			}
		case "s", "ss", "sss":
			in.skipText(len(code))
		case "argc, argv":
			n := in.length(4)
			for in.skip(4); n > 0; n-- {
				in.skipText(1)
			}
		case "S":
			if mask&hasStatuses != 0 {
				d.readStatuses()
			}
		}
		d.numbers[i], d.arrays[i] = number, array
	}
}

// oldCode returns a field's code in a version before 0.6.9.
func (d *decoder) oldCode(f *field) string {
	switch v := d.file.version; {
	case d.name == "MPI_Type_struct" && f.name == "indices",
		d.name == "MPI_Cart_get" && f.name == "coords" && v < 0x000608:
		return "i"
	case d.name == "MPI_Init" && v < 0x000602:
		return "argc, argv"
	}
	return f.code
}

func (d *decoder) readStatuses() {
	in := &d.in
	for range in.length(10) {
		in.skip(4) // the bytes received: the sender knows them too
		s := status{source: in.int32(), cancelled: in.byte() != 0, tag: -1}
		in.skip(1) // the error, which is often garbage
		if d.file.version >= 0x000603 {
			s.tag = in.int32()
		}
		d.statuses = append(d.statuses, s)
	}
}
