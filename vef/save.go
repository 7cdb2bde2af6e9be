package vef

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Save writes the trace to the file at path, compressed if the name ends in .gz
// or .zst. The file appears, or replaces an earlier one, only when complete.
func (w *Writer) Save(ctx context.Context, path string) error {
	extension := strings.ToLower(filepath.Ext(path))
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		// A pipe or a device must be written to, not replaced.
		return w.writeFile(ctx, path, os.O_WRONLY, extension)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	partial := filepath.Join(filepath.Dir(path), ".vefkit-partial-"+rand.Text())
	err := w.writeFile(ctx, partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, extension)
	if err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		_ = os.Remove(partial) // it may never have been made
		if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == partial {
			failure.Path = path
		}
	}
	return err
}

func (w *Writer) writeFile(ctx context.Context, path string, flags int, extension string) (err error) {
	file, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return err
	}
	defer closeInto(file, &err)
	var out io.WriteCloser
	switch extension {
	case ".gz":
		out = gzip.NewWriter(file)
	case ".zst":
		out, err = zstd.NewWriter(file, zstd.WithEncoderLevel(zstd.SpeedFastest))
		if err != nil {
			return err
		}
	default:
		return w.Encode(ctx, file)
	}
	defer closeInto(out, &err)
	return w.Encode(ctx, out)
}

// closeInto closes c and keeps the failure, unless there is an earlier one.
func closeInto(c io.Closer, err *error) {
	if failure := c.Close(); *err == nil {
		*err = failure
	}
}
