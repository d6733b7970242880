package table_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/perfkit/perfkit/input"
	_ "github.com/perfkit/perfkit/input/xlsx"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/testkit"
)

// timings reads a table of names, sizes and times, and prints its rows.
func timings(data string) (string, error) {
	t, err := table.Read("t.csv", []byte(data), "size")
	if err != nil {
		return "", err
	}
	if err := t.Assign(table.Size.Required(), table.Time.Required(), table.Function.Loosely()); err != nil {
		return "", err
	}
	name, size, time := t.Column(table.Function), t.Column(table.Size), t.Column(table.Time)
	var rows []string
	err = t.Each(func(row table.Row) error {
		n, err := row.SizeBase(size, 0)
		if err != nil {
			return err
		}
		seconds, err := row.Seconds(time, 0)
		rows = append(rows, fmt.Sprint(row.Text(name), " ", n, " ", seconds))
		return err
	})
	return strings.Join(rows, "; "), err
}

// workbook returns an xlsx file whose sheet "Sheet1" has the rows, after edit has changed it.
func workbook(t testing.TB, edit func(*excelize.File) error, rows ...[]any) string {
	t.Helper()
	book := excelize.NewFile()
	for i, row := range rows {
		if err := book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row); err != nil {
			t.Fatal(err)
		}
	}
	var out bytes.Buffer
	if edit != nil {
		if err := edit(book); err != nil {
			t.Fatal(err)
		}
	}
	if err := book.Write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

const clean = "name,size,seconds\nsort,2048,0.0025\nsort,1024000,1.2505\n"

func savedForms(t testing.TB) map[string]string {
	utf16 := func(order unicode.Endianness, text string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	header, first, second := []any{"Name", "Size", "Time (ms)"}, []any{"sort", 2048, 2.5}, []any{"sort", 1024000, 1250.5}
	return map[string]string{
		"clean":                 clean,
		"no final newline":      strings.TrimSpace(clean),
		"byte-order mark":       "\ufeff" + clean,
		"CRLF":                  strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                    strings.ReplaceAll(clean, "\n", "\r"),
		"tabs":                  strings.ReplaceAll(clean, ",", "\t"),
		"bars":                  strings.ReplaceAll(clean, ",", " | "),
		"spaces":                "# name size seconds\nsort   2048     0.0025\nsort   1024000  1.2505\n",
		"UTF-16 LE with tabs":   utf16(unicode.LittleEndian, strings.ReplaceAll(clean, ",", "\t")),
		"UTF-16 BE":             utf16(unicode.BigEndian, clean),
		"decimal commas":        "sep=;\nname;size;seconds\nsort;2048;0,0025\nsort;1024000;1,2505\n",
		"comma in a title":      "name;size;time, ms\nsort;2.048;2,5\nsort;1.024.000;1.250,5\n",
		"quoted decimal commas": "name,size,seconds\nsort,2048,\"0,0025\"\nsort,1024000,\"1,2505\"\n",
		"grouped by commas":     "name,size,time_ms\nsort,\"2,048\",2.5\nsort,\"1,024,000\",\"1,250.5\"\n",
		"grouped by spaces":     "name;size;time [ms]\nsort;2\u00a0048;2,5\nsort;1 024 000;1\u202f250,5\n",
		"exponents":             "name;size;seconds\nsort;2,048E+03;2,50E-03\nsort;1,024E+06;1,2505\n",
		"titles and gaps": "Timings,,\nRun on,3 May,\n,,\n\n" +
			strings.Replace(clean, "0025\n", "0025\n,,\n\n", 1) + ",,\n",
		"a title as wide":      "By,Ana,in May\n" + clean,
		"comments":             "# by hand, in May\n" + clean + "# done\n",
		"commented header":     "# " + clean,
		"numbered rows":        "#,name,size,seconds\n1,sort,2048,0.0025\n2,sort,1024000,1.2505\n",
		"joined files":         strings.Replace(clean, "0025\n", "0025\nname,size,seconds\n", 1),
		"empty columns":        ",name,size,seconds,,\n,sort,2048,0.0025,,\n,sort,1024000,1.2505,,\n",
		"case, order, padding": " TIME (S) , Size , NAME\n 0.0025 , 2048 , \"sort\"\n1.2505, 1024000, sort\n",
		"units in cells":       "name,size,time\nsort,2Ki,2500 µs\nsort,1024k,1.2505s\n",
		"units in titles":      "name,size (KiB),Time in milliseconds\nsort,2,2.5\nsort,1000,1250.5\n",
		"xlsx":                 workbook(t, nil, []any{"Timings"}, nil, header, first, second),
		"xlsx shown rounded": workbook(t, func(book *excelize.File) error {
			style, _ := book.NewStyle(&excelize.Style{NumFmt: 3}) // #,##0
			return book.SetCellStyle("Sheet1", "B2", "C3", style)
		}, header, first, second),
		"xlsx merged": workbook(t, func(book *excelize.File) error { return book.MergeCell("Sheet1", "A2", "A3") },
			header, first, second),
		"Markdown": "Some, words\n\n| name | size | seconds |\n|:--|--:|---|\n| `sort` | 2048 | **0.0025** |\n" +
			"| sort | 1,024,000 | 1.2505 |\n\nThe end.\n",
		"clocks": "name,size,time\nsort,2^11,0:00:00.0025\nsort,1000x1024,00:01.2505\n",
		"xlsx with units in its formats": workbook(t, func(book *excelize.File) error {
			millis, _ := book.NewStyle(&excelize.Style{CustomNumFmt: new(`[Blue]#,##0.0,\ "ms";-0`)})
			clock, _ := book.NewStyle(&excelize.Style{CustomNumFmt: new("[h]:mm:ss.000")})
			return errors.Join(book.SetCellStyle("Sheet1", "C2", "C2", millis),
				book.SetCellStyle("Sheet1", "C3", "C3", clock))
		}, []any{"name", "size", "time"}, []any{"sort", 2048, 2500}, []any{"sort", 1024000, 1.2505 / 86400}),
		"xlsx after a cover": workbook(t, func(book *excelize.File) error {
			_, _ = book.NewSheet("Cover")
			_ = book.SetCellStr("Cover", "A1", "Read me")
			return book.MoveSheet("Cover", "Sheet1")
		}, header, first, second),
	}
}

func TestSavedFormsGiveTheCleanResult(t *testing.T) {
	t.Parallel()
	const want = "sort 2048 0.0025; sort 1024000 1.2505"
	for form, data := range savedForms(t) {
		if got, err := timings(data); got != want || err != nil {
			t.Errorf("%s: %q, %v; want %q", form, got, err, want)
		}
	}
}

// uncalculated is a workbook with a formula but no result or type, as openpyxl saves one.
func uncalculated(t *testing.T) string {
	return workbook(t, func(book *excelize.File) error {
		book.Sheet.Delete("xl/worksheets/sheet1.xml")
		book.Pkg.Store("xl/worksheets/sheet1.xml", []byte(`<worksheet xmlns="`+excelize.NameSpaceSpreadSheet.Value+`">
			<sheetData>
			<row r="1"><c r="A1" t="str"><v>size</v></c><c r="B1" t="str"><v>seconds</v></c></row>
			<row r="2"><c r="A2"><v>1</v></c><c r="B2"><f>A2/2</f><v/></c></row></sheetData></worksheet>`))
		return nil
	})
}

func TestRefusalsNameLineAndCause(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ data, want string }{
		{"", "t.csv: the file is empty"},
		{"size,time\n1,2\n", `t.csv:1: the column "time" states no unit`},
		{"size,time (cycles)\n1,2\n", `no column is called "seconds"`},
		{"size,time_min\n1,2\n", `no column is called "seconds"`},
		{"size;seconds\n1;1,234\n", `t.csv:2: "1,234" in column "seconds" could be 1234 or 1.234`},
		{"size;seconds\n1;1.234\n", "could be 1.234 or 1234"},
		{"name;size;seconds\n1.5;1;1,234\n", "could be 1234 or 1.234"},
		{"name,size,seconds\n\"0,1\",1,1.234\n", "could be 1.234 or 1234"},
		{"size\tseconds\n10.000\t5\n", "could be 10.000 or 10000"},
		{"size,seconds\n1.5,2\n", "t.csv:2: size 1.5 is not a whole number"},
		{"size,seconds\n64K,2\n", "Options.SizeBase"},
		{"size (MB),seconds\n64,2\n", "Options.SizeBase"},
		{"size,seconds\n1,0,5\n2,0,7\n", "t.csv:2: 3 cells, but the header on line 1 has 2"},
		{"size,seconds\n1,1e999\n", "not a finite number"},
		{"size,seconds\n1,2\n\n2,#DIV/0!\n", `t.csv:4: "#DIV/0!" in column "seconds" is not a number`},
		{"size,seconds\n1,2 apples\n", "is not a time"},
		{"size,seconds\n1\n", `the cell in column "seconds" is empty`},
		{"size,seconds,size\n1,2,3\n", `two columns are called "size"`},
		{"name,size,seconds\ngr\xf6\xdfe,1,2\n", "t.csv:2: \"gr\\xf6\\xdfe\" is not UTF-8"},
		{"s\x00i\x00z\x00e\x00", "UTF-16 with a byte-order mark"},
		{"name,size,seconds\n\"open,1,2\nx,1,2\n", "t.csv:2: a quote is not closed"},
		{"size,seconds\n1," + strings.Repeat("9", table.MaxLineBytes+10_000), "t.csv:2: a line is longer than the limit"},
		{"size" + strings.Repeat(",", table.MaxColumns) + "seconds\n", "above the limit"},
		{"PK\x03\x04 and no more", "cannot read it as an xlsx workbook"},
		{uncalculated(t), `t.csv:2: "=A2/2" in column "seconds" is not a number`},
	} {
		if got, err := timings(c.data); !input.Is(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: %q, %v; want bad input that says %q", c.data, got, err, c.want)
		}
	}
}

func TestMatrixHeader(t *testing.T) {
	t.Parallel()
	matrix, err := table.Read("eet.csv", []byte("Times\n,cpu (ms),db (S),c5-us,4090\n#1,1,,,\nb,1,2,,\n"))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, column := range matrix.Columns {
		got = append(got, fmt.Sprint(column.Name, ":", column.TimeUnit()))
	}
	if want := []string{":0", "cpu:0.001", "db (S):0", "c5-us:0", "4090:0"}; !slices.Equal(got, want) {
		t.Errorf("columns %q, want %q", got, want)
	}
	rows := matrix.Head()
	if len(rows) != 2 || rows[0].Text(matrix.Columns[0]) != "#1" || !rows[0].Blank(matrix.Columns[2]) {
		t.Errorf("rows %v", rows)
	}
}

func TestCountsAndDollars(t *testing.T) {
	t.Parallel()
	prices, _ := table.Read("prices.csv", []byte("price per hour;count\n$1.200,50;3\nN/A;2,5\n"))
	price, count := prices.Find("price per hour"), prices.Find("count")
	rows := prices.Head()
	if got, err := rows[0].USDPerHour(price, nil); got != 1200.5 || err != nil {
		t.Errorf("price %v, %v", got, err)
	}
	if got, err := rows[0].Count(count); got != 3 || err != nil {
		t.Errorf("count %v, %v", got, err)
	}
	if _, err := rows[1].Count(count); err == nil || !rows[1].Blank(price) {
		t.Errorf("2,5 passed as a count, or N/A as a price")
	}
	if _, err := rows[1].Name(nil); !input.Is(err) {
		t.Errorf("a missing name gave %v", err)
	}
}

func TestFormulasStayText(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	w := table.NewWriter(&out)
	w.Write("=1+1", "+cmd", "-2+3", "@A1", "\t=1", "-0.5", "'plain", "a=b", "0,1")
	if err := w.Flush(); err != nil || out.String() != "'=1+1,'+cmd,'-2+3,'@A1,'\t=1,-0.5,'plain,a=b,\"'0,1\"\n" {
		t.Errorf("wrote %q, %v", out.String(), err)
	}
}

func TestNamesComeBackUnchanged(t *testing.T) {
	t.Parallel()
	name := rapid.StringOfN(rapid.RuneFrom([]rune("a10.,$−;|\t\n \"'=+-@#é\u00a0")), 1, 6, -1)
	testkit.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(name, 1, 5).Draw(t, "names")
		var out bytes.Buffer
		w := table.NewWriter(&out)
		w.Write("name", "value")
		for _, name := range names {
			w.Write(name, table.Float(1.375))
		}
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
		read, err := table.Read("t.csv", out.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		err = read.Each(func(row table.Row) error {
			got = append(got, row.Text(read.Columns[0]))
			value, err := row.Number(read.Columns[1])
			if value != 1.375 {
				t.Errorf("1.375 read as %v", value)
			}
			return err
		})
		if err != nil || !slices.Equal(got, names) {
			t.Fatalf("%q read as %q, %v", out.String(), got, err)
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, data := range savedForms(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data string) {
		if _, err := timings(data); err != nil && !input.Is(err) {
			t.Errorf("%v is not marked as bad input", err)
		}
	})
}
