package table_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/internal/table"
)

// printed is a part that keeps each row's line and cells.
type printed struct {
	columns []*table.Column
	rows    []string
}

func (p *printed) Add(row table.Row) error {
	if _, err := row.Number(p.columns[0]); err != nil {
		return err
	}
	p.rows = append(p.rows, fmt.Sprint(row.Line, []string{row.Text(p.columns[1]), row.Text(p.columns[2])}))
	return nil
}

func readInParts(data []byte) (rows []string, err error) {
	t, err := table.Read("t.csv", data, "n")
	if err != nil {
		return nil, err
	}
	err = table.InParts(t, func() *printed { return &printed{columns: t.Columns} }, func(p *printed) error {
		rows = append(rows, p.rows...)
		return nil
	})
	return rows, err
}

// manyBlocks returns CSV of over a megabyte, with quotes and line breaks in its cells, and its rows as printed.
func manyBlocks(crlf bool) (data []byte, rows []string, lines int) {
	r, pieces := rand.New(rand.NewPCG(3, 4)), []string{"a", "bcdefghij", "é", ",", `"`, "\n", " ", "-"}
	cell := func() string {
		text := "x"
		for range r.IntN(5) {
			text += pieces[r.IntN(len(pieces))]
		}
		return text + "y"
	}
	var out bytes.Buffer
	w := csv.NewWriter(&out)
	w.UseCRLF, lines = crlf, 1
	_ = w.Write([]string{"n", "a", "b"})
	for i := range 50_000 {
		cells := []string{cell(), cell()}
		_ = w.Write(append([]string{fmt.Sprint(i)}, cells...))
		rows, lines = append(rows, fmt.Sprint(lines+1, cells)), lines+1+strings.Count(cells[0]+cells[1], "\n")
	}
	w.Flush()
	return out.Bytes(), rows, lines
}

func TestPartsKeepCellsOrderAndLines(t *testing.T) {
	t.Parallel()
	for _, crlf := range []bool{false, true} {
		data, want, _ := manyBlocks(crlf)
		if got, err := readInParts(data); err != nil || !slices.Equal(got, want) {
			t.Errorf("CRLF %v: %d rows that differ from the %d written, %v", crlf, len(got), len(want), err)
		}
	}
}

func TestTheFirstFaultOfALargeFileIsReported(t *testing.T) {
	t.Parallel()
	data, _, lines := manyBlocks(false)
	for fault, cause := range map[string]string{
		"soon,a,b\n":       `%d: "soon" in column "n" is not a number`,
		"1,5\" disk,b\n":   "%d: a quote is not closed or is out of place",
		"1,gr\xf6\xdfe,\n": `%d: "gr\xf6\xdfe" is not UTF-8`,
		"1,a,b,c\n":        "%d: 4 cells",
	} {
		want := fmt.Sprintf("t.csv:"+cause, lines+1)
		_, err := readInParts(slices.Concat(data, []byte(fault), data, []byte("later,,\n")))
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	_, err := readInParts(slices.Concat(data, []byte("# GPU\n"), data))
	if want := fmt.Sprintf("t.csv:%d: another table starts here", lines+2); !strings.HasPrefix(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}
