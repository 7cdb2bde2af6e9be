package textfile

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/vefkit/vefkit/vef/support/atomicfile"
)

// writtenSuffixes are those of the compressions that [Write] makes.
var writtenSuffixes = strings.Fields(".gz .gzip .zst .zstd .xz")

// unwrittenSuffixes are those of archives, and of the compressions that [Write] does not make.
var unwrittenSuffixes = strings.Fields(`
	.bz .bz2 .bzip2 .lzma .lz .lz4 .lzo .z .zz .br .sz .snappy
	.tar .tgz .taz .tbz .tbz2 .tb2 .txz .tzst .tlz .zip .7z .rar .cpio`)

// Write is [atomicfile.Write] for a file that is compressed if its name ends in .gz, .zst or .xz, in either letter
// case. It refuses the names that [CheckName] does.
func Write(path string, fill func(io.Writer) error) error {
	if err := CheckName(path); err != nil {
		return err
	}
	return atomicfile.Write(path, func(file io.Writer) (err error) {
		var compressor io.WriteCloser
		switch strings.ToLower(filepath.Ext(path)) {
		case ".gz", ".gzip":
			compressor = gzip.NewWriter(file)
		case ".zst", ".zstd":
			compressor, err = zstd.NewWriter(file, zstd.WithEncoderLevel(zstd.SpeedFastest))
		case ".xz":
			compressor, err = xz.NewWriter(file)
		default:
			return fill(file)
		}
		if err != nil {
			return err
		}
		return cmp.Or(fill(compressor), compressor.Close())
	})
}

// CheckName refuses a name that promises an archive, or a compression that [Write] does not make.
func CheckName(path string) error {
	suffix := PackedSuffix(path)
	if suffix == "" || slices.Contains(writtenSuffixes, strings.ToLower(suffix)) {
		return nil
	}
	return fmt.Errorf("%s ends in %s, which vefkit does not write: leave that out, or put .zst, .gz or .xz instead",
		path, suffix)
}

// PackedSuffix returns the end of a name that stands for compressions or archives, such as ".xz" or ".tar.gz", or "".
func PackedSuffix(path string) string {
	for stem := path; ; {
		suffix := filepath.Ext(stem)
		lower := strings.ToLower(suffix)
		if !slices.Contains(writtenSuffixes, lower) && !slices.Contains(unwrittenSuffixes, lower) {
			return path[len(stem):]
		}
		stem = strings.TrimSuffix(stem, suffix)
	}
}
