package parquetfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/perfkit/perfkit/internal/testkit"
)

// onePage is a file of one column, whose single page and footer say whatever a test wants.
type onePage struct {
	kind         format.Type
	codec        format.CompressionCodec
	encoding     format.Encoding
	rows, stated int32
	body         []byte
	edit         func(*format.PageHeader, *format.FileMetaData)
}

func (p onePage) bytes() []byte {
	header := format.PageHeader{UncompressedPageSize: p.stated, CompressedPageSize: int32(len(p.body))}
	header.DataPageHeader = thrift.New(format.DataPageHeader{NumValues: p.rows, Encoding: p.encoding})
	rows := int64(p.rows)
	meta := format.FileMetaData{
		NumRows: rows,
		Schema: []format.SchemaElement{
			{Name: "root", NumChildren: thrift.New[int32](1)},
			{Name: "a", Type: thrift.New(p.kind), RepetitionType: thrift.New(format.Required)},
		},
		RowGroups: []format.RowGroup{{NumRows: rows, Columns: []format.ColumnChunk{{MetaData: format.ColumnMetaData{
			Type: p.kind, PathInSchema: []string{"a"}, Codec: p.codec, NumValues: rows, DataPageOffset: 4,
		}}}}},
	}
	if p.edit != nil {
		p.edit(&header, &meta)
	}
	page := append(testkit.Must(thrift.Marshal(new(thrift.CompactProtocol), &header)), p.body...)
	meta.RowGroups[0].Columns[0].MetaData.TotalCompressedSize = int64(len(page))
	footer := testkit.Must(thrift.Marshal(new(thrift.CompactProtocol), &meta))
	data := slices.Concat([]byte(Signature), page, footer)
	return append(binary.LittleEndian.AppendUint32(data, uint32(len(footer))), Signature...)
}

// readAll checks and decodes the first column, as a reader does, and says how much that allocated.
func readAll(data []byte) (values int64, allocated uint64, err error) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	defer func() { runtime.ReadMemStats(&after); allocated = after.TotalAlloc - before.TotalAlloc }()
	defer Recover("in", &err)
	file, err := Open("in", bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return 0, 0, err
	}
	if err := CheckChunk(file, 0, file.Root().Columns()[0]); err != nil {
		return 0, 0, Damaged("in", err)
	}
	pages := file.RowGroups()[0].ColumnChunks()[0].Pages()
	defer pages.Close()
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return values, 0, nil
		} else if err != nil {
			return values, 0, err
		}
		values += page.NumValues()
	}
}

var codecs = []compress.Codec{&parquet.Snappy, &parquet.Gzip, &parquet.Brotli, &parquet.Zstd, &parquet.Lz4Raw}

func TestNoPageUnpacksPastWhatItStates(t *testing.T) {
	const bomb = 48 << 20
	zeros := make([]byte, bomb)
	deltas := func(values ...int32) []byte { return testkit.Must(parquet.DeltaBinaryPacked.EncodeInt32(nil, values)) }
	manyDeltas := append(binary.AppendUvarint([]byte{128, 1, 4}, 1<<28), 0)
	shared, added := slices.Repeat([]int32{1 << 16}, 2000), make([]int32, 2000)
	shared[0], added[0] = 0, 1<<16
	tests := map[string]onePage{
		"a damaged LZ4 block": {kind: format.Int64, codec: format.Lz4Raw, rows: 1, stated: 8, body: []byte{0xff, 0xff}},
		"many differences":    {kind: format.Int64, encoding: format.DeltaBinaryPacked, rows: 1, body: manyDeltas},
		"many suffixes": {
			kind: format.ByteArray, encoding: format.DeltaByteArray, rows: 1, body: append(deltas(0), manyDeltas...),
		},
		"long shared starts": {
			kind: format.ByteArray, encoding: format.DeltaByteArray, rows: 2000,
			body: slices.Concat(deltas(shared...), deltas(added...), zeros[:1<<16]),
		},
		"a dictionary of differences": {kind: format.Int64, rows: 1, body: manyDeltas,
			edit: func(h *format.PageHeader, _ *format.FileMetaData) {
				h.Type = format.DictionaryPage
				h.DictionaryPageHeader = thrift.New(format.DictionaryPageHeader{Encoding: format.DeltaBinaryPacked})
			}},
		"wide values": {kind: format.FixedLenByteArray, encoding: format.ByteStreamSplit, rows: 1 << 14,
			body: zeros[:8],
			edit: func(_ *format.PageHeader, m *format.FileMetaData) {
				m.Schema[1].TypeLength = thrift.New[int32](1 << 14)
			}},
	}
	for _, codec := range codecs {
		page := onePage{kind: format.Int64, codec: codec.CompressionCodec(), rows: 1, stated: 8}
		page.body = testkit.Must(codec.Encode(nil, zeros[:8]))
		if values, _, err := readAll(page.bytes()); values != 1 || err != nil {
			t.Errorf("%v: %d values of an honest page, %v", codec, values, err)
		}
		page.body = testkit.Must(codec.Encode(nil, zeros))
		tests[codec.String()] = page
		page.edit = func(_ *format.PageHeader, m *format.FileMetaData) {
			m.RowGroups[0].Columns[0].MetaData.NumValues = 0
		}
		tests[codec.String()+" in a chunk that claims no values"] = page
	}
	for name, page := range tests {
		if page.stated == 0 {
			page.stated = int32(len(page.body))
		}
		if _, allocated, err := readAll(page.bytes()); err == nil || allocated > bomb/2 {
			t.Errorf("%s: %d MiB allocated, and the error %v", name, allocated>>20, err)
		}
	}
}

func TestEveryEncodingIsReadAndSurvivesDamage(t *testing.T) {
	text := func(i int) parquet.Value { return parquet.ValueOf(fmt.Sprint("kernel-", i*i%97)) }
	number := func(i int) parquet.Value { return parquet.ValueOf(int64(i * i % 97)) }
	truth := func(i int) parquet.Value { return parquet.ValueOf(i%40 > 9) }
	random := rand.New(rand.NewPCG(1, 2))
	for _, test := range []struct {
		node     parquet.Node
		encoding encoding.Encoding
		value    func(int) parquet.Value
	}{
		{parquet.String(), &parquet.DeltaByteArray, text},
		{parquet.String(), &parquet.DeltaLengthByteArray, text},
		{parquet.String(), &parquet.RLEDictionary, text},
		{parquet.Int(64), &parquet.DeltaBinaryPacked, number},
		{parquet.Int(64), &parquet.Plain, number},
		{parquet.Leaf(parquet.BooleanType), &parquet.RLE, truth},
	} {
		for i, codec := range append([]compress.Codec{&parquet.Uncompressed, &parquet.Uncompressed}, codecs...) {
			const rows = 300
			column := parquet.Optional(parquet.Encoded(test.node, test.encoding))
			schema := parquet.NewSchema("root", parquet.Group{"a": column})
			var out bytes.Buffer
			writer := parquet.NewWriter(&out, schema, parquet.Compression(codec), parquet.DataPageVersion(1+i%2))
			for row := range rows {
				testkit.Must(writer.WriteRows([]parquet.Row{{test.value(row).Level(0, 1, 0)}}))
			}
			testkit.Must(0, writer.Close())
			if values, _, err := readAll(out.Bytes()); values != rows || err != nil {
				t.Fatalf("%v, %v: %d values, %v", test.encoding, codec, values, err)
			}
			for range 30 {
				damaged := bytes.Clone(out.Bytes())
				copy(damaged[4+random.IntN(60):], binary.AppendUvarint(nil, 1<<29+random.Uint64N(2)))
				if _, allocated, _ := readAll(damaged); allocated > 32<<20 {
					t.Fatalf("%v, %v: %d MiB allocated for %x", test.encoding, codec, allocated>>20, damaged[:80])
				}
			}
		}
	}
}

func TestValidFilesAreNotCalledDamaged(t *testing.T) {
	plain := onePage{kind: format.Int64, rows: 1, stated: 8, body: make([]byte, 8)}
	noTotal, oldLZ4 := plain, plain
	noTotal.edit = func(_ *format.PageHeader, m *format.FileMetaData) { m.NumRows = 0 }
	if values, _, err := readAll(noTotal.bytes()); values != 1 || err != nil {
		t.Errorf("with no total of rows: %d values, %v", values, err)
	}
	oldLZ4.codec = format.Lz4
	hidden := bytes.ReplaceAll(plain.bytes(), []byte(Signature), []byte(encrypted))
	for want, data := range map[string][]byte{"again with Snappy": oldLZ4.bytes(), "is encrypted": hidden} {
		err := fmt.Sprint(readAll(data))
		if !Is(data) || !strings.Contains(err, want) || strings.Contains(err, "damaged") {
			t.Errorf("got %s, want %q", err, want)
		}
	}
	if Is([]byte("PARENT\tsize\n")) {
		t.Error("a table is taken for Parquet")
	}
}
