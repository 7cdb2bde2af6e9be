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

// compressors holds the compressions that [Write] makes, by suffix in lower case.
var compressors = map[string]func(io.Writer) (io.WriteCloser, error){
	".gz": newGzipWriter, ".gzip": newGzipWriter, ".zst": newZstdWriter, ".zstd": newZstdWriter, ".xz": newXZWriter,
}

// unwrittenSuffixes are those of archives, and of the compressions that [Write] does not make.
var unwrittenSuffixes = strings.Fields(`
	.bz .bz2 .bzip2 .lzma .lz .lz4 .lzo .z .zz .br .sz .snappy
	.tar .tgz .taz .tbz .tbz2 .tb2 .txz .tzst .tlz .zip .7z .rar .cpio`)

func newGzipWriter(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil }
func newXZWriter(w io.Writer) (io.WriteCloser, error)   { return xz.NewWriter(w) }

func newZstdWriter(w io.Writer) (io.WriteCloser, error) {
	return zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest))
}

// Write is [atomicfile.Write] for a file that is compressed if its name ends in .gz, .zst or .xz, in either letter
// case. It refuses the names that [CheckName] does.
func Write(path string, fill func(io.Writer) error) error {
	if err := CheckName(path); err != nil {
		return err
	}
	newCompressor := compressors[strings.ToLower(filepath.Ext(path))]
	if newCompressor == nil {
		return atomicfile.Write(path, fill)
	}
	return atomicfile.Write(path, func(file io.Writer) error {
		compressor, err := newCompressor(file)
		if err != nil {
			return err
		}
		return cmp.Or(fill(compressor), compressor.Close())
	})
}

// CheckName refuses a name that promises an archive, or a compression that [Write] does not make.
func CheckName(path string) error {
	suffix := PackedSuffix(path)
	if suffix == "" || compressors[strings.ToLower(suffix)] != nil {
		return nil
	}
	return fmt.Errorf("%s ends in %s, which vefkit does not write: leave that out, or put .zst, .gz or .xz instead",
		path, suffix)
}

// PackedSuffix returns the end of a name that stands for compressions or archives, such as ".xz" or ".tar.gz", or "".
func PackedSuffix(path string) string {
	for stem := path; ; {
		suffix := filepath.Ext(stem)
		if lower := strings.ToLower(suffix); compressors[lower] == nil && !slices.Contains(unwrittenSuffixes, lower) {
			return path[len(stem):]
		}
		stem = strings.TrimSuffix(stem, suffix)
	}
}
