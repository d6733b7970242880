package parquetfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var errUnpacking = errors.New("a page does not unpack to the size that it states")

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true)) // only a bad option makes it fail
	return decoder
})

// unpack decompresses a page into buffer, and stops at limit bytes. The Parquet library's codecs never stop.
func unpack(codec format.CompressionCodec, buffer, packed []byte, limit int) (data []byte, err error) {
	buffer = slices.Grow(buffer[:0], limit+1+bytes.MinRead)[:limit] // so that readWhole never grows it
	switch codec {
	case format.Uncompressed:
		return append(buffer[:0], packed...), nil
	case format.Snappy:
		if !snappyFits(packed, limit) {
			return nil, errUnpacking
		}
		data, err = snappy.Decode(buffer, packed)
	case format.Gzip:
		stream, headerErr := gzip.NewReader(bytes.NewReader(packed))
		if headerErr != nil {
			return nil, errUnpacking
		}
		data, err = readWhole(stream, buffer)
	case format.Brotli:
		data, err = readWhole(brotli.NewReader(bytes.NewReader(packed)), buffer)
	case format.Zstd:
		data, err = zstdDecoder().DecodeAll(packed, buffer[:0:limit])
	case format.Lz4Raw:
		var n int
		n, err = lz4.UncompressBlock(packed, buffer)
		data = buffer[:max(n, 0)]
	default:
		return nil, unreadable("its compression, " + codec.String() +
			", is an old kind that perfkit does not read: write the file again with Snappy, zstd, gzip or LZ4_RAW")
	}
	if err != nil || len(data) > limit {
		return nil, errUnpacking
	}
	return data, nil
}

// snappyFits needs only the start of a page, where Snappy states a size that it keeps to.
func snappyFits(start []byte, limit int) bool {
	stated, err := snappy.DecodedLen(start)
	return err == nil && stated <= limit
}

// readWhole reads a stream into buffer, and one byte more if there is one.
func readWhole(stream io.Reader, buffer []byte) ([]byte, error) {
	whole := bytes.NewBuffer(buffer[:0])
	_, err := whole.ReadFrom(io.LimitReader(stream, int64(len(buffer))+1))
	return whole.Bytes(), err
}
