package traffic

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/arrival"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
)

// Columns says which columns of a table tell what a request asks for, and reads them.
type Columns interface {
	Roles() []table.Role
	// Reader is called once the table's columns have those roles. It may return [arrival.ErrSkip] for a row.
	Reader(*table.Table) (func(table.Row) (Kind, error), error)
}

// TaskTypes is the column task_type, which names rows of a matrix. With one row it may be missing.
type TaskTypes []string

func taskRole() table.Role { return table.Task.Preferring("type") }

// Roles returns the role of the one column.
func (names TaskTypes) Roles() []table.Role {
	if len(names) == 1 {
		return []table.Role{taskRole()}
	}
	return []table.Role{taskRole().Required()}
}

// Reader looks the names up.
func (names TaskTypes) Reader(file *table.Table) (func(table.Row) (Kind, error), error) {
	column, find := file.Column(table.Task), Finder("task type", names)
	return func(row table.Row) (kind Kind, err error) {
		if column != nil {
			kind.Type, err = find(row, row.Text(column))
		}
		return kind, err
	}, nil
}

// Finder returns a function that gives the index of a name that a row holds, or suggests a near one.
func Finder(what string, names []string) func(table.Row, string) (int32, error) {
	index := make(map[string]int32, len(names))
	for i, name := range names {
		index[name] = int32(i)
	}
	return func(row table.Row, name string) (int32, error) {
		if i, ok := index[name]; ok {
			return i, nil
		}
		return 0, row.Errorf("%w", input.Unknown(what, name, names))
	}
}

// NamesTaskTypes reports whether a trace has a column of task types, and so goes with a matrix.
// It reads the start of the file, which must not be a pipe.
func NamesTaskTypes(t Trace) bool {
	stream, err := input.Open(t.Path)
	if err != nil {
		return false
	}
	defer stream.Close()
	file, err := t.Guide.Open(t.Path, stream, "arrival_time", "task_type", "size")
	if err != nil {
		return false
	}
	for i := 0; t.Guide != nil && i < len(t.Guide.Choices); i++ {
		if role := t.Guide.Choices[i].Role; role == table.Task.Name || role == table.Size.Name {
			return role == table.Task.Name
		}
	}
	return file.Lookup(taskRole()) != nil && file.Lookup(table.Size) == nil
}

// numbering gives each kind an index when it is first seen.
type numbering struct {
	kinds []Kind
	index map[Kind]int32
	last  []int32 // by type: its last kind, which for a matrix is its only one
}

func (n *numbering) of(kind Kind) int32 {
	if int(kind.Type) < len(n.last) && n.kinds[n.last[kind.Type]] == kind {
		return n.last[kind.Type]
	}
	at, seen := n.index[kind]
	if !seen {
		if n.index == nil {
			n.index = map[Kind]int32{}
		}
		at = int32(len(n.kinds))
		n.index[kind], n.kinds = at, append(n.kinds, kind)
	}
	for int(kind.Type) >= len(n.last) {
		n.last = append(n.last, at)
	}
	n.last[kind.Type] = at
	return at
}

// Each streams a trace's requests in order of arrival.
func Each(t Trace, columns Columns, visit func(arrival float64, kind Kind) error) error {
	prepare := func(file *table.Table) (arrival.Fill[Kind], error) {
		read, err := columns.Reader(file)
		file.Tell(UnusedDurations(file)...)
		return func(row table.Row, _ *arrival.Clock, _ float64, kind *Kind) (err error) {
			*kind, err = read(row)
			return err
		}, err
	}
	return arrival.Read(t, columns.Roles(), prepare, func(at, _ float64, kind *Kind) error { return visit(at, *kind) })
}

// Read reads a whole trace.
func Read(t Trace, columns Columns) (*Requests, error) {
	r, kinds := &Requests{}, numbering{}
	err := Each(t, columns, func(at float64, kind Kind) error {
		if len(r.Arrivals) == MaxRequests {
			return input.At(t.Path, 0, "the trace has more than %d requests: keep its busiest hours", MaxRequests)
		}
		r.Arrivals, r.Kind = append(r.Arrivals, at), append(r.Kind, kinds.of(kind))
		return nil
	})
	r.Kinds = kinds.kinds
	r.coarsen()
	return r, err
}

// MaxPoints is how many different inputs of several parameters are told apart. A model takes microseconds for each.
const MaxPoints = 1 << 15

// coarsen lets the first of some inputs that lie close together stand for them all, until there are few enough.
func (r *Requests) coarsen() {
	points := func() int { return len(list.Where(r.Kinds, func(k Kind) bool { return k.Point[1] > 0 })) }
	for digits := 7; digits > 1 && points() > MaxPoints; digits-- {
		var cells numbering
		var kept []Kind
		moved := list.Map(r.Kinds, func(kind Kind) int32 {
			cell := kind
			for axis, value := range kind.Point {
				if drop := bits.Len64(uint64(value)) - digits; drop > 0 && kind.Point[1] > 0 {
					cell.Point[axis] = value >> drop << drop
				}
			}
			at := cells.of(cell)
			if int(at) == len(kept) {
				kept = append(kept, kind)
			}
			return at
		})
		for i, kind := range r.Kind {
			r.Kind[i] = moved[kind]
		}
		r.Kinds = kept
		r.Warnings = []string{fmt.Sprintf("the trace has over %d different inputs, so those within %s of each other "+
			"in every parameter are timed alike", MaxPoints, units.Percent(math.Ldexp(1, 1-digits)))}
	}
}

// UnusedDurations warns of a column that says how long each request took, which a simulation will not follow.
// A log of perfkit's own has one by design.
func UnusedDurations(file *table.Table) (warnings []string) {
	if c := file.Lookup(table.Time.Loosely()); c != nil && file.Find("wall_seconds") == nil {
		warnings = append(warnings, "the column "+table.Titles([]*table.Column{c})+
			" is not used: each task takes the time that the matrix or the models give it")
	}
	return warnings
}

// ReadMix reads a workload: a table with a row for each request, or with a column count. The guide may be nil.
func ReadMix(path string, guide *table.Guide, columns Columns) (mix Mix, err error) {
	file, err := guide.ReadFile(path, "size", "function")
	if err != nil {
		return mix, err
	}
	if err := file.Assign(append(columns.Roles(), table.Count)...); err != nil {
		return mix, err
	}
	read, err := columns.Reader(file)
	counts := file.Column(table.Count)
	if err == nil && counts == nil {
		err = checkIsLog(file, list.Where(file.Columns, func(c *table.Column) bool {
			return c.Role != "" && c.Role != table.Ignore.Name
		})...)
	}
	if err != nil {
		return mix, err
	}
	file.Tell()
	var kinds numbering
	err = file.Each(func(row table.Row) error {
		kind, err := read(row)
		count := 1.0
		if err == nil && counts != nil {
			count, err = row.Share(counts)
		}
		if errors.Is(err, arrival.ErrSkip) {
			return nil
		}
		if at := kinds.of(kind); int(at) < len(mix.Weights) {
			mix.Weights[at] += count
		} else {
			mix.Weights = append(mix.Weights, count)
		}
		return err
	})
	if _, empty := eet.NewMix(mix.Weights); err == nil && empty != nil {
		err = file.Errorf("there are no requests below the header")
	}
	mix.Kinds = kinds.kinds
	return mix, err
}

// checkIsLog asks about numbers in a workload that may be counts under another title.
// A log is long, or has two rows that are alike in the columns that say what is requested.
func checkIsLog(t *table.Table, request ...*table.Column) error {
	rows, asked := t.Head(), map[string]bool{}
	for _, row := range rows {
		asked[strings.Join(list.Map(request, row.Text), "\n")] = true
	}
	varying := list.Where(t.Free(table.Numbers|table.Counts|table.Ratios|table.Rates), func(c *table.Column) bool {
		return slices.ContainsFunc(rows, func(row table.Row) bool { return row.Text(c) != rows[0].Text(c) })
	})
	if !t.IsSmall() || len(asked) < len(rows) || len(varying) == 0 {
		return nil
	}
	doubt := table.Doubtf("no column is called \"count\", but %s may say how often each size is asked for",
		table.Titles(varying))
	for _, c := range varying {
		doubt.Offer(fmt.Sprintf("if %q does", c.Title), table.Count.Of(c)...)
	}
	doubt.Offer("if each row is one request", table.Ignore.Of(varying...)...)
	return t.Errorf("%w", doubt)
}
