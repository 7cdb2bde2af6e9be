package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/vef"
)

// LoadTrace loads the VEF trace at path, or on standard input for "-".
func LoadTrace(c *cli.Context, path string) (*vef.Trace, error) {
	in := &progressReader{progress: NewProgress(c.App.ErrWriter)}
	defer in.progress.Clear()
	switch info, err := os.Stat(path); {
	case path == "-":
	case err != nil:
		return nil, fmt.Errorf("cannot read the trace %s: %w", path, errors.Unwrap(err))
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder: give a VEF file, which vef-convert makes from other traces", path)
	default:
		in.size = info.Size()
	}
	pipe, err := OpenStream(c, path)
	if err != nil {
		return nil, err
	}
	defer pipe.Close()
	in.Reader = pipe
	return vef.Load(c.Context, in, path)
}

// IsStream reports whether path is "-" or a named pipe.
func IsStream(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err == nil && info.Mode()&os.ModeNamedPipe != 0
}

// OpenStream reads a file, or standard input for "-", in such a way that a signal
// ends the opening or reading of a pipe whose writer is silent.
func OpenStream(c *cli.Context, path string) (io.ReadCloser, error) {
	if path == "-" && isTerminal(c.App.Reader) {
		return nil, errors.New("- reads a trace from standard input, which is a terminal: pipe one in, or name a file")
	}
	open := func() (io.ReadCloser, error) {
		if path == "-" {
			return io.NopCloser(c.App.Reader), nil
		}
		return os.Open(path)
	}
	out, in := io.Pipe()
	context.AfterFunc(c.Context, func() { in.CloseWithError(c.Err()) })
	go func() {
		r, err := open()
		if err == nil {
			defer r.Close()
			_, err = io.Copy(in, r)
		}
		in.CloseWithError(err)
	}()
	return out, nil
}

// A progressReader shows how much of a file of known size has been read.
type progressReader struct {
	io.Reader
	progress   *Progress
	size, read int64 // bytes; size is 0 for a pipe
}

func (m *progressReader) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.read += int64(n)
	if m.size > 0 {
		m.progress.Update(float64(m.read)/float64(m.size), "reading")
	}
	return n, err
}
