package parquetfile

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// CheckChunk checks the pages of a column in a row group, before they are read.
// The column is a child of the root, and is not repeated.
func CheckChunk(file *parquet.File, group int, column *parquet.Column) error {
	chunk := &file.Metadata().RowGroups[group].Columns[column.Index()].MetaData
	pages := io.NewSectionReader(file, cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset), chunk.TotalCompressedSize)
	p := page{column: column}
	for at := int64(0); at < pages.Size() && chunk.NumValues > 0; {
		header, length, err := readPageHeader(pages, at)
		if err != nil {
			return err
		}
		p.PageHeader, p.body = header, io.NewSectionReader(pages, at+length, int64(header.CompressedPageSize))
		at += length + int64(header.CompressedPageSize)
		switch unpacked := int64(header.UncompressedPageSize); {
		case header.CompressedPageSize < 0 || at > pages.Size() || unpacked < 0 || header.DataPageHeaderV2.V.NumNulls < 0,
			int64(p.values()) > min(chunk.NumValues, MaxPageValues),
			int64(header.DictionaryPageHeader.V.NumValues) > 8*unpacked:
			return errCountsDisagree
		case unpacked > MaxPageBytes:
			return fmt.Errorf("a page is larger than the limit of %d MiB", MaxPageBytes>>20)
		}
		if !p.fitsHeader() {
			return errCountsDisagree
		}
	}
	return nil
}

func readPageHeader(pages io.ReaderAt, at int64) (header format.PageHeader, length int64, err error) {
	for _, size := range [...]int{256, 16 << 10, 1 << 20} { // a header is short unless its statistics hold long texts
		buffer := make([]byte, size)
		n, _ := pages.ReadAt(buffer, at)
		if n, err = decode(buffer[:n], &header); err == nil {
			return header, int64(n), nil
		}
	}
	return header, 0, errors.New("a page's header cannot be read")
}

type page struct {
	format.PageHeader
	column           *parquet.Column
	body             *io.SectionReader
	packed, unpacked []byte // reused
}

func (p *page) values() int {
	return int(max(p.DataPageHeader.V.NumValues, p.DataPageHeaderV2.V.NumValues, 0))
}

func (p *page) read(from, length int64) []byte {
	length = max(0, min(length, p.body.Size()-from))
	p.packed = slices.Grow(p.packed[:0], int(length))[:length]
	n, _ := p.body.ReadAt(p.packed, from)
	return p.packed[:n]
}

// fitsHeader reports whether the lengths inside a page stay within those of its header.
func (p *page) fitsHeader() bool {
	v1, v2, codec := p.DataPageHeader.V, p.DataPageHeaderV2.V, p.column.Compression()
	encoding, levelsFirst, start := v1.Encoding, p.Type == format.DataPage && p.column.Optional(), int64(0)
	if p.Type == format.DataPageV2 { // its levels are never compressed
		encoding, start = v2.Encoding, int64(v2.RepetitionLevelsByteLength)+int64(v2.DefinitionLevelsByteLength)
		if !runsFit(p.read(int64(v2.RepetitionLevelsByteLength), int64(v2.DefinitionLevelsByteLength)), 1, p.values()) {
			return false
		}
		if v2.IsCompressed.Valid && !v2.IsCompressed.V {
			codec = &parquet.Uncompressed
		}
	}
	if codec.CompressionCodec() == format.Snappy { // it states the size again
		if stated, _ := binary.Uvarint(p.read(start, binary.MaxVarintLen32)); stated > uint64(p.UncompressedPageSize) {
			return false
		}
	}
	if encoding == format.Plain && !levelsFirst || start == p.body.Size() {
		return true
	}
	var err error
	if p.unpacked, err = codec.Decode(slices.Grow(p.unpacked[:0], int(p.UncompressedPageSize)), p.read(start, p.body.Size())); err != nil {
		return false
	}
	data := p.unpacked
	if levelsFirst {
		var levels []byte
		if levels, data = cutPrefixed(data); v1.DefinitionLevelEncoding == format.RLE && !runsFit(levels, 1, p.values()) {
			return false
		}
	}
	return len(data) == 0 || valuesFit(data, encoding, p.values())
}

// cutPrefixed splits off a part that starts with its length.
func cutPrefixed(data []byte) (part, rest []byte) {
	if len(data) < 4 {
		return nil, nil
	}
	end := min(4+int(binary.LittleEndian.Uint32(data)), len(data))
	return data[4:end], data[end:]
}

func valuesFit(data []byte, encoding format.Encoding, values int) bool {
	switch encoding {
	case format.RLEDictionary, format.PlainDictionary: //nolint:staticcheck // older writers use it
		return runsFit(data[1:], int(data[0]), values)
	case format.RLE:
		runs, _ := cutPrefixed(data)
		return runsFit(runs, 1, values)
	case format.DeltaBinaryPacked, format.DeltaLengthByteArray, format.DeltaByteArray:
		var number uint64
		for range 3 { // a block's size, its parts, and the count of values
			var n int
			if number, n = binary.Uvarint(data); n <= 0 {
				return false
			}
			data = data[n:]
		}
		return number <= uint64(values)
	}
	return true
}

// runsFit adds up the lengths in Parquet's mixture of repeats and bit-packed runs, whose values have so many bits.
func runsFit(data []byte, bits, values int) bool {
	const padding = 1 << 16 // writers round the last run up
	for left := uint64(values) + padding; len(data) > 0; {
		header, n := binary.Uvarint(data)
		count, skip := header>>1, uint64(bits+7)/8
		if n <= 0 || count > left {
			return false
		}
		if header&1 == 1 || count == 0 {
			count, skip = 8*count, count*uint64(bits)
		}
		if count > left {
			return false
		}
		left, data = left-count, data[min(uint64(n)+skip, uint64(len(data))):]
	}
	return true
}
