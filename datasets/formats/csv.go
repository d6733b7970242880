package formats

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/table"
)

var csvHeader = []string{
	"function", "target", "size", "seconds", "status", "start", "wall_seconds", "cpu_seconds", "peak_bytes", "timer", "cause",
}

// WriteCSV writes a row for each sample. See [LostInCSV] for what it leaves out.
func WriteCSV(w io.Writer, curves []datasets.Curve) error {
	out := table.NewWriter(w)
	out.Write(csvHeader...)
	for _, curve := range curves {
		for _, sample := range curve.Samples {
			writeCSVRow(out, curve.Function, curve.Target, sample)
		}
	}
	return out.Flush()
}

func writeCSVRow(out *table.Writer, function, target string, sample datasets.Sample) {
	known := func(value float64) string {
		if value == 0 {
			return ""
		}
		return table.Float(value)
	}
	d, start, peak := detailOf(sample), "", ""
	if !d.Start.IsZero() {
		start = d.Start.UTC().Format(time.RFC3339Nano)
	}
	if d.PeakBytes != 0 {
		peak = strconv.FormatInt(d.PeakBytes, 10)
	}
	out.Write(function, target, strconv.FormatInt(sample.Size, 10), known(sample.Seconds), sample.Status.String(),
		start, known(d.WallSeconds), known(d.CPUSeconds), peak, string(d.Timer), d.Cause)
}

// detailOf returns a sample's detail fit to be stored: a cause ends in whatever bytes the function printed.
func detailOf(sample datasets.Sample) datasets.Detail {
	if sample.Detail == nil {
		return datasets.Detail{}
	}
	detail := *sample.Detail
	detail.Cause = strings.ReplaceAll(strings.ToValidUTF8(detail.Cause, "\ufffd"), "\x00", "\ufffd")
	return detail
}

// readTable reads delimited text or a workbook.
func (r *reading) readTable(in io.Reader) error {
	t, err := table.Open(r.Path, in, slices.Concat(r.opts.SizeKeys, sizeNames, []string{"seconds"})...)
	if err != nil {
		return err
	}
	if t.Find("command") != nil && t.Find("stddev") != nil && t.Find("system") != nil {
		return t.Errorf("hyperfine's CSV has no single runs: export with --export-json instead")
	}
	l, err := r.findLayout(t.Columns, t.Line)
	if err != nil {
		return err
	}
	if len(t.UnreadSheets) > 0 {
		r.warn("%s: one sheet is read, and not %s: save each as a file of its own", r.Path, strings.Join(t.UnreadSheets, ", "))
	}
	rows := tableRows{collector: newCollector(r, l), keyColumns: l.keys(), keys: make([]string, len(l.keys())), group: -1}
	if err := t.Each(rows.add); err != nil {
		return err
	}
	rows.finish()
	return nil
}

// tableRows feeds a collector from a table.
type tableRows struct {
	*collector
	keyColumns []*table.Column
	keys       []string // of the last row, which the next most often shares
	group      int
}

func (t *tableRows) add(row table.Row) error {
	l := t.layout
	if l.status != nil && !row.Reaches(l.status) {
		return row.Errorf("the row ends before its status: the file may be cut short")
	}
	status, err := l.parseStatus(row.Text(l.status))
	if err == nil {
		err = t.findGroup(row)
	}
	if err != nil {
		return row.Errorf("%w", err)
	}
	size, err := t.size(row)
	if err != nil {
		return err
	}
	var detail *datasets.Detail
	if known, err := t.detail(row); err != nil {
		return err
	} else if known != (datasets.Detail{}) {
		detail = new(known)
	}
	for i, column := range l.times {
		run := waitingRow{size: size, group: int32(t.group + i), status: status}
		if !row.Blank(column.Column) {
			if run.seconds, err = row.Seconds(column.Column, t.opts.Unit); err != nil {
				return err
			}
		}
		if err := t.collector.add(run, detail); err != nil {
			return row.Errorf("%w", err)
		}
	}
	return nil
}

func (t *tableRows) findGroup(row table.Row) (err error) {
	same := t.group >= 0
	for i, column := range t.keyColumns {
		if text := row.Text(column); text != t.keys[i] {
			t.keys[i], same = text, false
		}
	}
	if !same {
		t.group, err = t.groupOf(t.keys)
	}
	return err
}

func (t *tableRows) size(row table.Row) (int64, error) {
	size, err := row.SizeBase(t.layout.size, t.opts.SizeBase)
	if err != nil && (row.Blank(t.layout.size) || isZero(row.Text(t.layout.size))) {
		return 0, nil
	}
	return size, err
}

func isZero(text string) bool { return strings.HasPrefix(text, "0") && strings.Trim(text, "0.,") == "" }

func (t *tableRows) detail(row table.Row) (d datasets.Detail, err error) {
	l := t.layout
	if l.status == nil {
		return d, nil
	}
	d.Cause = row.Text(l.cause)
	if t.opts.MaxDetails > 0 && t.total >= t.opts.MaxDetails {
		return d, nil
	}
	d.Timer, d.Start = datasets.Timer(row.Text(l.timer)), parseStart(row.Text(l.start))
	var peak float64
	for _, field := range [...]struct {
		column *table.Column
		value  *float64
	}{{l.wall, &d.WallSeconds}, {l.cpu, &d.CPUSeconds}, {l.peak, &peak}} {
		if !row.Blank(field.column) {
			if *field.value, err = row.Number(field.column); err != nil {
				return d, err
			}
		}
	}
	d.PeakBytes = int64(peak)
	return d, nil
}

// parseStart reads a time as perfkit, pandas or DuckDB prints it. No result depends on it,
// so a date that a spreadsheet has respelled is unknown rather than a reason to refuse the file.
func parseStart(text string) time.Time {
	if text == "" {
		return time.Time{}
	}
	for _, form := range [...]string{time.RFC3339Nano, "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07"} {
		if start, err := time.Parse(form, text); err == nil {
			return start.UTC()
		}
	}
	return time.Time{}
}
