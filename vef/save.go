package vef

import (
	"context"
	"io"

	"github.com/vefkit/vefkit/vef/support/textfile"
)

// Save writes the trace to the file at path, compressed if the name ends in .gz, .zst or .xz. It refuses a name that
// promises another compression or an archive. The file appears, or replaces an earlier one, only when it is complete
// and synced to disk.
func (w *Writer) Save(ctx context.Context, path string) error {
	return textfile.Write(path, func(file io.Writer) error { return w.Encode(ctx, file) })
}
