// Package arrival reads a trace: a table with a row for each request or task, and a column that says when it came.
// It streams the rows in order of arrival, and leaves their other columns to its caller.
package arrival

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/table"
)

// MaxDisorder is how many rows later than its turn a row may come.
// A server's log is in order of answers, not of arrivals.
const MaxDisorder = 1 << 16

// Trace is a table with a column arrival_time of numbers or ISO 8601 times.
type Trace struct {
	Path  string
	Unit  float64 // the seconds in one unit of bare times; 0 means seconds
	Speed float64 // 2 halves the gaps between arrivals; 0 means 1
	// Guide gives the columns their roles, and hears how they were read, on each pass. It may be nil.
	Guide *table.Guide
}

// Fill reads all of a row but its arrival, which it is given, into an item that starts as the zero value.
// It returns [ErrSkip] to leave the row out.
type Fill[T any] func(row table.Row, clock *Clock, arrival float64, item *T) error

// ErrSkip leaves a row out.
var ErrSkip = errors.New("the row is not wanted")

// Visit takes the items in order of arrival, the first at 0. Origin was subtracted from the clock's times
// to make that so, and has still to be from any other time that the item holds.
type Visit[T any] func(arrival, origin float64, item *T) error

// Read streams a trace. Prepare sees the table once the roles are assigned, and should call its Tell.
func Read[T any](t Trace, roles []table.Role, prepare func(*table.Table) (Fill[T], error), visit Visit[T]) error {
	stream, err := input.Open(t.Path)
	if err != nil {
		return err
	}
	defer stream.Close()
	file, err := t.Guide.Open(t.Path, stream, "arrival_time", "task_type", "size")
	if err != nil {
		return err
	}
	if err := file.Assign(append([]table.Role{table.Arrival.Required()}, roles...)...); err != nil {
		return err
	}
	fill, err := prepare(file)
	if err != nil {
		return err
	}
	return Rows(t, file, fill, visit)
}

// Check reports a speed that makes no sense.
func (t Trace) Check() error {
	if !(t.Speed >= 0) || math.IsInf(t.Speed, 0) {
		return input.Errorf("Trace.Speed must be a number above 0")
	}
	return nil
}

// Rows is [Read] for a table whose columns have their roles. With no column of arrivals, all rows arrive at once.
func Rows[T any](t Trace, file *table.Table, fill Fill[T], visit Visit[T]) error {
	if err := t.Check(); err != nil {
		return err
	}
	arrivals, clock := file.Column(table.Arrival), Clock{unit: cmp.Or(t.Unit, 1), speed: cmp.Or(t.Speed, 1)}
	clock.started = arrivals == nil // other times then count from 0
	sorter := Sorter[T]{Name: file.Name, Visit: visit}
	var next timed[T]
	err := file.Each(func(row table.Row) (err error) {
		next = timed[T]{}
		if arrivals != nil {
			next.at, err = clock.Read(row, arrivals)
		}
		if err == nil {
			err = fill(row, &clock, next.at, &next.item)
		}
		switch {
		case err == nil:
			return sorter.Add(row.Line, next.at, &next.item)
		case errors.Is(err, ErrSkip):
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	if sorter.Empty() {
		return file.Errorf("there are no tasks below the header")
	}
	return sorter.Flush()
}

type timed[T any] struct {
	at   float64
	item T
}

// Sorter holds items back to put them in order of arrival.
type Sorter[T any] struct {
	Name  string // of the file
	Visit Visit[T]

	held           []timed[T]
	started        bool
	origin, latest float64 // the first and the last arrival that were passed on
}

// Empty reports whether nothing has been added.
func (s *Sorter[T]) Empty() bool { return len(s.held) == 0 }

// Flush passes on what is still held, which must be something.
func (s *Sorter[T]) Flush() error { return s.release(len(s.held)) }

// Add takes the item of a line.
func (s *Sorter[T]) Add(line int, at float64, item *T) error {
	if s.started && at < s.latest {
		return input.At(s.Name, line,
			"this task arrives before more than %d of those above it: sort the trace by arrival", MaxDisorder)
	}
	s.held = append(s.held, timed[T]{at, *item})
	if len(s.held) == 2*MaxDisorder {
		return s.release(MaxDisorder)
	}
	return nil
}

func (s *Sorter[T]) release(count int) error {
	byArrival := func(a, b timed[T]) int { return cmp.Compare(a.at, b.at) }
	if !slices.IsSortedFunc(s.held, byArrival) {
		slices.SortStableFunc(s.held, byArrival)
	}
	if !s.started {
		s.started, s.origin = true, s.held[0].at
	}
	for i := range s.held[:count] {
		s.latest = s.held[i].at
		if err := s.Visit(s.latest-s.origin, s.origin, &s.held[i].item); err != nil {
			return err
		}
	}
	s.held = slices.Delete(s.held, 0, count)
	return nil
}
