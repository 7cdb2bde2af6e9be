package textfile

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// maxWindowMiB bounds the memory that a zstd frame or an xz block can demand. It is the default limit of the zstd
// command, and twice the dictionary of xz -9.
const maxWindowMiB = 128

const bufferBytes = 16 << 10

// Decompress returns the content of r, which may be binary, and reports whether it was compressed. For a zstd window
// or an xz dictionary over 128 MiB, the error of a later Read is an [errors.ErrUnsupported] that says how to unpack
// the file.
func Decompress(r io.Reader) (plain io.Reader, compressed bool, err error) {
	in := bufio.NewReaderSize(r, bufferBytes)
	switch {
	case startsWith(in, "\x1f\x8b"):
		plain, err = gzip.NewReader(in)
	case startsWith(in, "\x28\xb5\x2f\xfd"), startsWith(in, "\x50\x2a\x4d\x18"): // a frame, or pzstd's skippable frame
		// With a concurrency of 1 the decoder starts no goroutine, so it needs no Close.
		plain, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowMiB<<20))
		plain = zstdReader{plain}
	case isBzip2(in):
		plain = bzip2.NewReader(in)
	case startsWith(in, "\xfd7zXZ"):
		plain, err = newXZReader(in)
	default:
		return in, false, nil
	}
	return plain, true, err
}

// startsWith peeks at the first bytes of r. It leaves a read error for the next Read to find again.
func startsWith(r *bufio.Reader, magic string) bool {
	head, _ := r.Peek(len(magic))
	return string(head) == magic
}

// isBzip2 also checks the magic number after the header, since the header, "BZh" and a digit, could be a host's name.
func isBzip2(r *bufio.Reader) bool {
	const blockMagic, endMagic = "\x31\x41\x59\x26\x53\x59", "\x17\x72\x45\x38\x50\x90"
	if !startsWith(r, "BZh") {
		return false
	}
	head, err := r.Peek(4 + len(blockMagic))
	return err == nil && (string(head[4:]) == blockMagic || string(head[4:]) == endMagic)
}

// A zstdReader tells a window that is too large from damage to the data.
type zstdReader struct{ io.Reader }

func (z zstdReader) Read(p []byte) (int, error) {
	n, err := z.Reader.Read(p)
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		err = fmt.Errorf("reading zstd with a window over %d MiB is an %w: unpack it with zstd -d --long=31",
			maxWindowMiB, errors.ErrUnsupported)
	}
	return n, err
}
