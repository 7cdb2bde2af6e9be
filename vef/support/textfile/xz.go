package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

func newXZReader(packed io.Reader) (io.Reader, error) {
	// The library takes the end of its input within a block's header for the end of a whole file. Zeros may follow a
	// stream, and with these a header whose damaged length reaches past the footer fails its checksum instead.
	const maxHeaderBytes = 1024
	padding := bytes.NewReader(make([]byte, maxHeaderBytes))
	source := bufio.NewReaderSize(io.MultiReader(&xzSource{packed: packed}, padding), bufferBytes)
	plain, err := xz.ReaderConfig{DictCap: maxWindowMiB << 20}.NewReader(source)
	return xzReader{plain}, err
}

// An xzReader tells a dictionary that is too large from damage to the data.
type xzReader struct{ io.Reader }

func (x xzReader) Read(p []byte) (int, error) {
	n, err := x.Reader.Read(p)
	if _, tooLarge := errors.AsType[*lzma.ErrDictSize](err); tooLarge {
		err = fmt.Errorf("reading xz with a dictionary over %d MiB is an %w: unpack it with unxz",
			maxWindowMiB, errors.ErrUnsupported)
	}
	return n, err
}

// An xzSource ends with [io.ErrUnexpectedEOF] unless it has just passed a stream's footer. The library would take a
// file that is cut between two blocks for a whole one.
type xzSource struct {
	packed   io.Reader
	last     uint32 // the latest four bytes
	finished bool   // only zero padding has followed a footer
}

func (s *xzSource) Read(p []byte) (int, error) {
	// A footer ends with a zero byte, a byte whose low four bits name the checksum, and "YZ".
	const footerEnd, checksumBits = 'Y'<<8 | 'Z', 0x0f << 16
	n, err := s.packed.Read(p)
	for _, b := range p[:n] {
		s.last = s.last<<8 | uint32(b)
		s.finished = s.last&^checksumBits == footerEnd || s.finished && b == 0
	}
	if errors.Is(err, io.EOF) && !s.finished {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}
