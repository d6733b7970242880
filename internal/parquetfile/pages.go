package parquetfile

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// CheckChunk checks the pages of a column in a row group, before they are read.
// The column is a child of the root, and is not repeated.
func CheckChunk(file *parquet.File, group int, column *parquet.Column) error {
	rows := &file.Metadata().RowGroups[group]
	if rows.Columns[column.Index()].CryptoMetadata.Value != nil {
		return errEncrypted
	}
	chunk := &rows.Columns[column.Index()].MetaData
	start := cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset)
	pages, p := io.NewSectionReader(file, start, chunk.TotalCompressedSize), page{column: column}
	for at := int64(0); at < pages.Size(); {
		header, length, err := readPageHeader(pages, at)
		if err != nil {
			return err
		}
		p.PageHeader, p.body = header, io.NewSectionReader(pages, at+length, int64(header.CompressedPageSize))
		at += length + int64(header.CompressedPageSize)
		if header.UncompressedPageSize > MaxPageBytes {
			return fmt.Errorf("a page is larger than the limit of %d MiB", MaxPageBytes>>20)
		}
		if at > pages.Size() || !p.headerFits(min(rows.NumRows, MaxPageValues)) {
			return errCountsDisagree
		}
		if err := p.checkContent(); err != nil {
			return err
		}
	}
	return nil
}

func readPageHeader(pages io.ReaderAt, at int64) (header format.PageHeader, length int64, err error) {
	for _, size := range [...]int{256, 16 << 10, 1 << 20} { // a header is short unless its statistics hold long texts
		buffer := make([]byte, size)
		n, _ := pages.ReadAt(buffer, at)
		if used, err := decode(buffer[:n], &header); err == nil {
			return header, int64(used), nil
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

// room is the most bytes that the page's values may take once they are decoded.
func (p *page) room() int64 {
	return int64(p.UncompressedPageSize) + 16*int64(p.values()) + MaxPageGrowth
}

// headerFits reports whether the numbers of a page's header agree with each other.
func (p *page) headerFits(mostValues int64) bool {
	v2, dictionary := p.DataPageHeaderV2.V, p.DictionaryPageHeader
	if min(p.CompressedPageSize, p.UncompressedPageSize, v2.NumNulls, dictionary.V.NumValues,
		v2.RepetitionLevelsByteLength, v2.DefinitionLevelsByteLength) < 0 {
		return false
	}
	if kind := p.column.Type(); kind.Kind() == parquet.FixedLenByteArray &&
		int64(kind.Length())*int64(max(p.values(), int(dictionary.V.NumValues))) > p.room() {
		return false
	}
	if dictionary.Valid {
		plain := dictionary.V.Encoding == format.Plain ||
			dictionary.V.Encoding == format.PlainDictionary //nolint:staticcheck // older writers use it
		entries := int64(p.UncompressedPageSize) // each takes a byte at least, but for the two truth values
		return plain && p.Type == format.DictionaryPage && int64(dictionary.V.NumValues) <= entries+1
	}
	return int64(p.values()) <= mostValues
}

// checkContent makes sure that the lengths inside a page stay within those of its header.
func (p *page) checkContent() (err error) {
	v1, v2, codec := p.DataPageHeader.V, p.DataPageHeaderV2.V, p.column.Compression().CompressionCodec()
	encoding, levelsFirst, start := format.Plain, false, int64(0)
	switch p.Type {
	case format.DataPage:
		encoding, levelsFirst = v1.Encoding, p.column.Optional()
	case format.DataPageV2: // its levels are never compressed
		levelsAt, levelBytes := int64(v2.RepetitionLevelsByteLength), int64(v2.DefinitionLevelsByteLength)
		encoding, start = v2.Encoding, levelsAt+levelBytes
		if !runsFit(p.read(levelsAt, levelBytes), 1, p.values()) {
			return errCountsDisagree
		}
		if v2.IsCompressed.Valid && !v2.IsCompressed.V {
			codec = format.Uncompressed
		}
	}
	limit, hasLengths := int(p.UncompressedPageSize), encoding != format.Plain || levelsFirst
	if start == p.body.Size() || !hasLengths && (codec == format.Uncompressed ||
		codec == format.Snappy && snappyFits(p.read(start, binary.MaxVarintLen32), limit)) {
		return nil
	}
	p.unpacked, err = unpack(codec, p.unpacked, p.read(start, p.body.Size()), limit)
	if err != nil {
		return err
	}
	data := p.unpacked
	if levelsFirst {
		var levels []byte
		levels, data = cutPrefixed(data)
		if v1.DefinitionLevelEncoding == format.RLE && !runsFit(levels, 1, p.values()) {
			return errCountsDisagree
		}
	}
	if len(data) > 0 && !p.valuesFit(data, encoding) {
		return errCountsDisagree
	}
	return nil
}

// cutPrefixed splits off a part that starts with its length.
func cutPrefixed(data []byte) (part, rest []byte) {
	if len(data) < 4 {
		return nil, nil
	}
	end := min(4+int(binary.LittleEndian.Uint32(data)), len(data))
	return data[4:end], data[end:]
}

func (p *page) valuesFit(data []byte, encoding format.Encoding) bool {
	switch encoding {
	case format.RLEDictionary, format.PlainDictionary: //nolint:staticcheck // older writers use it
		return runsFit(data[1:], int(data[0]), p.values())
	case format.RLE:
		runs, _ := cutPrefixed(data)
		return runsFit(runs, 1, p.values()) && p.column.Type().Kind() == parquet.Boolean
	case format.DeltaBinaryPacked, format.DeltaLengthByteArray:
		_, ok := skipDeltas(data, p.values())
		return ok
	case format.DeltaByteArray: // how much each text shares with the one before, then the lengths of the rest
		rest, ok := skipDeltas(data, p.values())
		if _, restOK := skipDeltas(rest, p.values()); !ok || !restOK {
			return false
		}
		shared, err := parquet.DeltaBinaryPacked.DecodeInt32(nil, data)
		total := int64(len(data))
		for _, length := range shared {
			total += int64(max(length, 0))
		}
		return err == nil && total <= p.room()
	}
	return true
}

// skipDeltas returns what follows a list of numbers stored as blocks of differences, if it has no more than values.
func skipDeltas(data []byte, values int) (rest []byte, ok bool) {
	ok = true
	next := func() uint64 {
		number, n := binary.Uvarint(data)
		ok, data = ok && n > 0, data[max(n, 0):]
		return number
	}
	blockSize, parts, count, _ := next(), next(), next(), next() // the last is the first value
	if !ok || count > uint64(values) || parts == 0 || parts > blockSize || blockSize > math.MaxInt32 {
		return nil, false
	}
	for done := uint64(1); done < count && ok; {
		next() // the block's least difference
		widths := data[:min(parts, uint64(len(data)))]
		data = data[len(widths):]
		for i := 0; i < len(widths) && done < count; i++ {
			data = data[min(blockSize/parts*uint64(widths[i])/8, uint64(len(data))):]
			done += blockSize / parts
		}
	}
	return data, ok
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
