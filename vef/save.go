package vef

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/vefkit/vefkit/vef/support/atomicfile"
)

// Save writes the trace to the file at path, compressed if the name ends in .gz
// or .zst. The file appears, or replaces an earlier one, only when it is complete and synced to disk.
func (w *Writer) Save(ctx context.Context, path string) error {
	return atomicfile.Write(path, func(file io.Writer) (err error) {
		var compressor io.WriteCloser
		switch strings.ToLower(filepath.Ext(path)) {
		case ".gz":
			compressor = gzip.NewWriter(file)
		case ".zst":
			compressor, err = zstd.NewWriter(file, zstd.WithEncoderLevel(zstd.SpeedFastest))
			if err != nil {
				return err
			}
		default:
			return w.Encode(ctx, file)
		}
		return cmp.Or(w.Encode(ctx, compressor), compressor.Close())
	})
}
