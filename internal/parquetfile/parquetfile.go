// Package parquetfile opens Parquet files that may be damaged.
//
// The Parquet library allocates whatever a file's lengths and counts say, so a few wrong
// bytes could cost gigabytes. [Open] checks those of the footer before the library sees
// them, and [CheckChunk] those of one column's pages. The library also indexes by what a
// file says, so a reader defers [Recover].
package parquetfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/perfkit/perfkit/input"
)

// Signature starts and ends a Parquet file.
const Signature = "PAR1"

// encrypted stands in the signature's place when the footer is encrypted.
const encrypted = "PARE"

// Is reports whether a file that starts so is Parquet, encrypted or not. Text may start with PARE too.
func Is(start []byte) bool {
	isControl := func(r rune) bool { return r < '\t' || r > '\r' && r < ' ' }
	return bytes.HasPrefix(start, []byte(Signature)) ||
		bytes.HasPrefix(start, []byte(encrypted)) && bytes.ContainsFunc(start[:min(len(start), 8)], isControl)
}

// unreadable is the cause for a valid file that uses what this package cannot read.
type unreadable string

func (u unreadable) Error() string { return string(u) }

const errEncrypted = unreadable("the Parquet file is encrypted: write it again without encryption")

// Limits, all far above real use.
const (
	MaxPageBytes  = 256 << 20 // once unpacked
	MaxPageValues = 50_000_000
	// MaxPageGrowth is what a page's values may take beyond its stated size and 16 bytes each. They take more
	// than is stated when texts share their starts.
	MaxPageGrowth = 32 << 20
	MaxNesting    = 100 // of the footer's records, and of columns
)

// Open checks the footer and opens the file. The name is for messages.
func Open(name string, in io.ReaderAt, size int64) (*parquet.File, error) {
	if err := checkFooter(in, size); err != nil {
		return nil, Damaged(name, err)
	}
	file, err := parquet.OpenFile(in, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err == nil {
		err = checkCounts(file)
	}
	if err != nil {
		return nil, Damaged(name, err)
	}
	return file, nil
}

// Damaged is the error for a file that cannot be read.
func Damaged(name string, cause any) error {
	if valid, ok := cause.(unreadable); ok {
		return input.At(name, 0, "%w", valid)
	}
	return input.At(name, 0, "the Parquet file is damaged or cut short (%v)", cause)
}

// Recover turns a panic into a [Damaged] error. It must be deferred.
func Recover(name string, err *error) {
	if fault := recover(); fault != nil {
		*err = Damaged(name, fault)
	}
}

// checkFooter walks the footer without keeping anything, which finds a list that is shorter than it says.
func checkFooter(file io.ReaderAt, size int64) error {
	var end [8]byte // the footer's length, then the signature
	_, err := file.ReadAt(end[:], size-8)
	length := int64(binary.LittleEndian.Uint32(end[:]))
	if string(end[4:]) == encrypted {
		return errEncrypted
	}
	if err != nil || string(end[4:]) != Signature || length > size-8 {
		return errors.New("it has no footer")
	}
	footer := make([]byte, length)
	if _, err := file.ReadAt(footer, size-8-length); err != nil {
		return err
	}
	var head struct {
		Schema []format.SchemaElement `thrift:"2,optional"`
	}
	if _, err := decode(footer, &struct{}{}); errors.Is(err, errTooDeep) {
		return errTooDeep
	} else if err != nil {
		return errors.New("its footer cannot be read")
	}
	if _, err := decode(footer, &head); err != nil {
		return errors.New("its schema cannot be read")
	}
	var groups nesting
	for _, column := range head.Schema {
		if children := int(column.NumChildren.V); children <= 0 {
			for groups.leave() {
			}
		} else if err := groups.enter(children); err != nil {
			return err
		}
	}
	return nil
}

var errTooDeep = fmt.Errorf("it nests deeper than the limit of %d", MaxNesting)

// nesting counts the members that are still to come at each open level.
type nesting []int

func (n *nesting) enter(members int) error {
	*n = append(*n, members)
	if len(*n) > MaxNesting {
		return errTooDeep
	}
	return nil
}

// leave ends a member, and reports whether that closed its level.
func (n *nesting) leave() bool {
	last := len(*n) - 1
	if last < 0 {
		return false
	}
	(*n)[last]--
	if (*n)[last] > 0 {
		return false
	}
	*n = (*n)[:last]
	return true
}

// decode reads a record from a buffer, in which no field can claim more than there is, and returns its length.
func decode(data []byte, record any) (int, error) {
	reader := &shallowReader{thriftReader: new(thrift.CompactProtocol).NewReaderFromBytes(data)}
	err := thrift.NewDecoder(reader).Decode(record)
	return reader.BytesRead(), err
}

// shallowReader stops the decoder, which recurses, at MaxNesting. Parquet has no sets, maps or lists of lists.
type shallowReader struct {
	thriftReader
	records nesting
}

type thriftReader = thrift.Reader

func (r *shallowReader) ReadField() (thrift.Field, error) {
	field, err := r.thriftReader.ReadField()
	if err == nil && field.Type == thrift.STOP {
		r.records.leave()
	} else if err == nil && field.Type != thrift.LIST {
		err = r.meet(field.Type, 1)
	}
	return field, err
}

func (r *shallowReader) ReadList() (thrift.List, error) {
	list, err := r.thriftReader.ReadList()
	if err == nil && list.Size > 0 {
		err = r.meet(list.Type, int(list.Size))
	}
	return list, err
}

func (r *shallowReader) meet(kind thrift.Type, count int) error {
	switch kind {
	case thrift.STRUCT:
		return r.records.enter(count)
	case thrift.LIST, thrift.SET, thrift.MAP:
		return errors.New("an unknown kind of field")
	}
	return nil
}

func (r *shallowReader) Discard(n int) (int, error) {
	return r.thriftReader.(interface{ Discard(int) (int, error) }).Discard(n)
}

// checkCounts compares the sizes and counts that a file states with each other and with its length.
func checkCounts(file *parquet.File) error {
	meta, rows, bytesLeft := file.Metadata(), int64(0), file.Size()
	for _, group := range meta.RowGroups {
		rows += group.NumRows
		if group.NumRows < 0 || rows < 0 {
			return errCountsDisagree
		}
		for i := range group.Columns {
			chunk := &group.Columns[i].MetaData
			if group.NumRows == 0 { // writers leave odd offsets here, so no page of it is checked or read
				chunk.TotalCompressedSize = 0
			}
			bytesLeft -= chunk.TotalCompressedSize
			if chunk.TotalCompressedSize < 0 || bytesLeft < 0 {
				return errCountsDisagree
			}
		}
	}
	meta.NumRows = cmp.Or(meta.NumRows, rows) // some writers leave the total out
	if meta.NumRows != rows {
		return errCountsDisagree
	}
	return nil
}

var errCountsDisagree = errors.New("its sizes and counts disagree")
