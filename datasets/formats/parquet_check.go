package formats

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// checkFooter walks the footer without keeping anything, which finds a list that is shorter than it says.
func checkFooter(file io.ReaderAt, size int64) error {
	var end [8]byte // the footer's length, then the signature
	_, err := file.ReadAt(end[:], size-8)
	length := int64(binary.LittleEndian.Uint32(end[:]))
	if err != nil || string(end[4:]) != parquetSignature || length > size-8 {
		return errors.New("it has no footer")
	}
	footer := make([]byte, length)
	if _, err := file.ReadAt(footer, size-8-length); err != nil {
		return err
	}
	if thrift.NewDecoder(new(thrift.CompactProtocol).NewReaderFromBytes(footer)).Decode(&struct{}{}) != nil {
		return errors.New("its footer cannot be read")
	}
	return nil
}

// checkCounts compares the sizes and counts that a file states with each other and with its length.
// The library allocates what they say, so a few damaged bytes would otherwise cost gigabytes.
func checkCounts(file *parquet.File) error {
	rowsLeft, bytesLeft := file.NumRows(), file.Size()
	for _, group := range file.Metadata().RowGroups {
		if rowsLeft -= group.NumRows; group.NumRows < 0 || rowsLeft < 0 {
			return errCountsDisagree
		}
		for i := range group.Columns {
			chunk := &group.Columns[i].MetaData
			if bytesLeft -= chunk.TotalCompressedSize; chunk.TotalCompressedSize < 0 || bytesLeft < 0 {
				return errCountsDisagree
			}
			if err := checkPages(file, chunk); err != nil {
				return err
			}
		}
	}
	if rowsLeft != 0 {
		return errCountsDisagree
	}
	return nil
}

var errCountsDisagree = errors.New("its sizes and counts disagree")

func checkPages(file io.ReaderAt, chunk *format.ColumnMetaData) error {
	pages := io.NewSectionReader(file, cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset), chunk.TotalCompressedSize)
	for at := int64(0); at < pages.Size() && chunk.NumValues > 0; {
		header, length, err := readPageHeader(pages, at)
		if err != nil {
			return err
		}
		at += length
		v1, v2, unpacked := header.DataPageHeader.V, header.DataPageHeaderV2.V, int64(header.UncompressedPageSize)
		if chunk.Codec == format.Snappy && (!v2.IsCompressed.Valid || v2.IsCompressed.V) { // it states the size again
			var start [binary.MaxVarintLen32]byte
			levels := int64(v2.DefinitionLevelsByteLength) + int64(v2.RepetitionLevelsByteLength)
			n, _ := io.NewSectionReader(pages, at, int64(header.CompressedPageSize)).ReadAt(start[:], levels)
			if stated, _ := binary.Uvarint(start[:n]); stated > uint64(unpacked) {
				return errCountsDisagree
			}
		}
		at += int64(header.CompressedPageSize)
		switch {
		case header.CompressedPageSize < 0 || at > pages.Size() || unpacked < 0 || v2.NumNulls < 0,
			int64(max(v1.NumValues, v2.NumValues)) > min(chunk.NumValues, MaxSamples),
			int64(header.DictionaryPageHeader.V.NumValues) > 8*unpacked:
			return errCountsDisagree
		case unpacked > MaxPageBytes:
			return fmt.Errorf("a page is larger than the limit of %d MiB", MaxPageBytes>>20)
		}
	}
	return nil
}

// readPageHeader decodes from a buffer, in which no field can claim more than there is.
func readPageHeader(pages io.ReaderAt, at int64) (header format.PageHeader, length int64, err error) {
	for _, size := range [...]int{256, 16 << 10, 1 << 20} { // a header is short unless its statistics hold long texts
		buffer := make([]byte, size)
		n, _ := pages.ReadAt(buffer, at)
		reader := new(thrift.CompactProtocol).NewReaderFromBytes(buffer[:n])
		if err = thrift.NewDecoder(reader).Decode(&header); err == nil {
			return header, int64(reader.BytesRead()), nil
		}
	}
	return header, 0, errors.New("a page's header cannot be read")
}
