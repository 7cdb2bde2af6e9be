package dumpi

import (
	"errors"
	"fmt"
	"io"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/internal/spool"
)

const (
	magic       = "\xff\xaa\xddDUMPI"
	footerMagic = 0xF007FEE7
	footerCalls = 291
	smallBuffer = 4 << 10
)

// A version is major, minor and patch, a byte each.
type version int

const newestVersion version = 0xffffff

// A rankFile is one rank's file, and what its trailing blocks say.
type rankFile struct {
	path       string
	content    io.ReaderAt   // of a binary file
	text       *spool.Stream // the records of a text file
	store      *spool.Store
	body, end  int64 // offsets
	version    version
	typeSizes  []int32          // by datatype id
	unrecorded map[string]int64 // calls that were counted but not logged, by name
	labels     map[int64]label  // by a function's address or an annotation's key
	extraCalls []*call          // of a text file, which DUMPI's table lacks; their ids start at endMark

	host           string  // "" if the header is missing
	mesh           []int32 // the node's coordinates, on machines that have them
	lacksWallClock bool    // in some record
}

// node names the node on which the rank ran, or is "". The host's name is not enough: on a Blue Gene it is
// that of the I/O node, which many compute nodes share.
func (f *rankFile) node() string {
	if f.host == "" {
		return ""
	}
	return fmt.Sprint(f.host, f.mesh)
}

func (f *rankFile) hasMagic(offset int64) bool {
	head := make([]byte, len(magic))
	return readAt(f.content, head, offset) == nil && string(head) == magic
}

func openRankFile(in *input.Input, path string) (*rankFile, error) {
	content, err := in.Section(path, magic)
	if err != nil {
		return nil, err
	}
	f := &rankFile{path: path, content: content, body: int64(len(magic)), end: content.Size(), version: newestVersion}
	if !f.hasMagic(0) {
		return nil, f.damaged(0, "it does not start like a DUMPI rank file")
	}
	// The index is the magic and then up to seven offsets, of which the oldest
	// files lack the first three.
	for words := int64(7); words >= 4; words-- {
		if at := f.end - 8*(words+1); at > 0 && f.hasMagic(at) {
			return f, f.readIndex(at, int(words))
		}
	}
	return nil, f.explainMissingIndex()
}

func (f *rankFile) readIndex(at int64, words int) error {
	const sizes, labels, header, body, footer = 0, 1, 3, 4, 5
	var offsets [7]int64
	in := newCursor(f.content, at+8, f.end, smallBuffer)
	for i := len(offsets) - words; i < len(offsets); i++ {
		offsets[i] = in.int64()
		if offsets[i] < 0 || offsets[i] >= at {
			return f.damaged(in.offset()-8, "the index points outside the file")
		}
	}
	if offsets[body] == 0 || offsets[header] <= offsets[body] {
		return f.damaged(at, "the index does not place the calls before the header")
	}
	f.body, f.end = offsets[body], offsets[header]
	for _, block := range []struct {
		offset int64
		read   func(*cursor)
	}{
		{offsets[header], f.readVersion}, {offsets[sizes], f.readTypeSizes}, {offsets[footer], f.readFooter},
		{offsets[labels], f.readLabels},
	} {
		if block.offset == 0 {
			continue
		}
		in := newCursor(f.content, block.offset, at, smallBuffer)
		block.read(&in)
		if errors.Is(in.err, errPastEnd) {
			return f.damaged(block.offset, "a table runs past the end of the file")
		} else if in.err != nil {
			return in.err
		}
	}
	in = newCursor(f.content, offsets[header], at, smallBuffer)
	return f.readNode(&in)
}

// readNode reads the header. The calls do not depend on its names, so the node stays unknown if they are cut short.
func (f *rankFile) readNode(in *cursor) error {
	const versionAndStartTime = 3 + 8
	in.skip(versionAndStartTime)
	host := in.shortText()
	in.skip(int64(in.uint16())) // the user's name
	mesh := in.array(nil, 4)
	if errors.Is(in.err, errPastEnd) {
		return nil
	}
	f.host, f.mesh = host, mesh
	return in.err
}

func (f *rankFile) readVersion(in *cursor) {
	b := in.take(3)
	f.version = version(b[0])<<16 | version(b[1])<<8 | version(b[2])
}

func (f *rankFile) readTypeSizes(in *cursor) { f.typeSizes = in.array(nil, 4) }

func (f *rankFile) readFooter(in *cursor) {
	if in.int64() != footerMagic {
		return
	}
	in.skip(4 * footerCalls) // how often each was called
	f.unrecorded = map[string]int64{}
	for _, c := range calls[:footerCalls] {
		if n := in.int32(); n > 0 && c != nil {
			f.unrecorded[c.name] = int64(n)
		}
	}
}

// explainMissingIndex finds how far the calls of an unclosed file go.
func (f *rankFile) explainMissingIndex() error {
	d, calls := f.decoder(64<<10), 0
	for d.next() == nil {
		calls++
	}
	return fmt.Errorf("%s: offset %d: the file is cut short after %d calls and has no index: "+
		"copy it again, or record a run that reaches MPI_Finalize", f.path, d.offset, calls)
}

func (f *rankFile) damaged(offset int64, format string, args ...any) error {
	return fmt.Errorf("%s: offset %d: %s: the file is damaged, so copy or record it again",
		f.path, offset, fmt.Sprintf(format, args...))
}
