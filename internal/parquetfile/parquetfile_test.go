package parquetfile

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func check(data []byte) (err error) {
	defer Recover("in", &err)
	file, err := Open("in", bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	return CheckChunk(file, 0, file.Root().Columns()[0])
}

func TestRunsLongerThanTheirPageAreRefused(t *testing.T) {
	type row struct {
		Name string `parquet:"name,dict,optional"`
	}
	const rows = 20_000 // the length of such a run takes three bytes
	run, longer := binary.AppendUvarint(nil, rows<<1), binary.AppendUvarint(nil, 1<<20)
	for _, version := range []int{1, 2} {
		all := make([]row, rows)
		for i := range all {
			all[i].Name = "a"
		}
		var out bytes.Buffer
		if err := parquet.Write(&out, all, parquet.DataPageVersion(version), parquet.PageBufferSize(1<<20)); err != nil {
			t.Fatal(err)
		}
		whole := out.Bytes()
		if err := check(whole); err != nil {
			t.Fatal(err)
		}
		levels := bytes.Index(whole, append(bytes.Clone(run), 1))
		indexes := levels + len(run) + bytes.Index(whole[levels+len(run):], run)
		for _, at := range []int{levels, indexes} {
			damaged := bytes.Clone(whole)
			copy(damaged[at:], longer)
			if err := check(damaged); err == nil || !strings.Contains(err.Error(), "counts disagree") {
				t.Errorf("pages of version %d, damaged at byte %d: %v", version, at, err)
			}
		}
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	const (
		record = "\x1c"                  // the next field is a record
		schema = "\x29\xfc\x90\x4e"      // the second field lists 10,000 records
		group  = "\x48\x01g\x15\x02\x00" // a column with a name and one child
	)
	for _, footer := range []string{strings.Repeat(record, 1<<20), schema + strings.Repeat(group, 10_000) + "\x00"} {
		data := binary.LittleEndian.AppendUint32([]byte(Signature+footer), uint32(len(footer)))
		if err := check(append(data, Signature...)); err == nil || !strings.Contains(err.Error(), "nests deeper") {
			t.Errorf("%.12q: %.200v", footer, err)
		}
	}
}
