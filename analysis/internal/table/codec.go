package table

import (
	"sync"

	"github.com/klauspost/compress/zstd"
	parquetzstd "github.com/parquet-go/parquet-go/compress/zstd"
)

// A pageCodec is parquet-go's zstd at its fastest level, with a window that suits pages. The usual compressor
// allocates 8 MB of history at the first page over 64 KiB, such as a dictionary of the names of ports.
type pageCodec struct {
	parquetzstd.Codec
	compressors sync.Pool
}

// fastZstd is shared by all writers, so that they share its compressors.
var fastZstd = new(pageCodec)

const windowBytes = 128 << 10

func (c *pageCodec) Encode(dst, page []byte) ([]byte, error) {
	compressor, ok := c.compressors.Get().(*zstd.Encoder)
	if !ok {
		var err error
		// A page has its own checksum, and needs a frame even if it is empty.
		compressor, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithWindowSize(windowBytes), zstd.WithLowerEncoderMem(true), zstd.WithEncoderConcurrency(1),
			zstd.WithEncoderCRC(false), zstd.WithZeroFrames(true))
		if err != nil {
			return nil, err
		}
	}
	defer c.compressors.Put(compressor)
	return compressor.EncodeAll(page, dst[:0]), nil
}
