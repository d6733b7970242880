package formats

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/input"
	"github.com/perfkit/perfkit/internal/table"
)

// What people call each column, best first.
var (
	functionNames = []string{"function", "benchmark", "kernel", "task_type", "task", "algorithm", "operation", "op", "func", "fn", "test", "name"}
	targetNames   = []string{"target", "machine", "machine_type", "instance_type", "device", "hardware", "backend", "platform", "host"}
	sizeNames     = []string{"size", "input_size", "problem_size", "data_size", "n", "bytes", "length", "len", "elements", "items"}
	timeNames     = []string{
		"seconds", "time", "duration", "elapsed", "elapsed_time", "runtime", "latency", "execution_time", "exec_time",
		"real_time", "wall_time", "wall", "wall_clock", "mean", "mean_time", "average", "avg", "avg_time", "median", "t",
	}
	// parameterNames keep curves apart without being asked to.
	parameterNames = slices.Concat(threadNames, []string{
		"batch", "batch_size", "dtype", "type", "precision", "impl", "implementation", "variant", "version", "mode",
		"method", "compiler", "library", "config", "configuration", "dataset", "distribution",
	})
	threadNames = []string{
		"threads", "thread", "nthreads", "num_threads", "n_threads", "thread_count", "omp_num_threads", "procs", "nprocs", "num_procs",
		"gomaxprocs", "processes", "ranks", "cores", "ncores", "num_cores", "cpus", "gpus", "nodes",
		"workers", "num_workers", "jobs", "n_jobs", "concurrency", "parallelism",
	}

	repeatTitle = regexp.MustCompile(`(?i)^(run|rep|repeat|repetition|trial|sample|iteration|time|t)[ _#-]*\d`)
	// asideTitle matches columns that plainly describe a run, or its statistics, and not a curve.
	asideTitle = regexp.MustCompile(`(?i)^($|__index|unnamed)|^(run|rep|repeat|repetition|trial|sample|iter|iteration|index|id|row|seed|` +
		`date|time|timestamp|note|comment|min|max|mean|median|std|stddev|stdev|sd|var|variance|error|p\d+|throughput|bandwidth|[gmt]?flop)s?($|[^a-z])`)
)

// layout says which column of a table, in any format, holds what. A nil column is absent.
type layout struct {
	function, target, size, status *table.Column
	times                          []timeColumn
	by                             []*table.Column // parameters

	start, wall, cpu, peak, timer, cause *table.Column
}

// timeColumn is a column of times. In a table with one for each target it has that target's name.
type timeColumn struct {
	*table.Column
	target string
}

// unclaimed is the columns that have no role yet.
type unclaimed []*table.Column

func (u *unclaimed) take(names ...string) *table.Column {
	found := table.Find(*u, names...)
	if found != nil {
		*u = slices.DeleteFunc(*u, func(c *table.Column) bool { return c.Index == found.Index })
	}
	return found
}

// takeExactly takes a column only under its full title: "cpu (ms)" is not cpu_seconds.
func (u *unclaimed) takeExactly(title string) *table.Column {
	if !slices.ContainsFunc(*u, func(c *table.Column) bool { return strings.EqualFold(c.Title, title) }) {
		return nil
	}
	return u.take(title)
}

// takeAsked takes the column that the user named with a flag, if any.
func (u *unclaimed) takeAsked(flag string, names ...string) (*table.Column, error) {
	if len(names) == 0 || names[0] == "" {
		return nil, nil
	}
	if found := u.take(names...); found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("%s: no column is called %q: there are %s", flag, names[0], table.Titles(*u))
}

// findLayout gives the columns their roles. Its errors point at the header's line.
func (r *reading) findLayout(columns []*table.Column, line int) (*layout, error) {
	l, rest := &layout{}, unclaimed(slices.Clone(columns))
	err := l.takeAsked(&rest, r.opts)
	if err == nil {
		err = l.takeUsual(&rest, r.opts)
	}
	if err != nil {
		return nil, input.At(r.Path, line, "%w", err)
	}
	rest = slices.DeleteFunc(rest, func(c *table.Column) bool { return asideTitle.MatchString(c.Title) || statesTimeUnit(c) })
	if len(rest) > 0 {
		r.warn("%s: rows that differ only in %s count as repeats; if such a column is a parameter, pass it to --by",
			r.Path, table.Titles(rest))
	}
	return l, nil
}

func (l *layout) takeAsked(rest *unclaimed, opts *Options) error {
	// A file that already has the standard column may be merged with one that needs the flag.
	unless := func(standard string, names ...string) []string {
		if len(names) > 0 && table.Find(*rest, names...) == nil && table.Find(*rest, "function") != nil && table.Find(*rest, "status") != nil {
			return []string{standard}
		}
		return names
	}
	var err error
	if l.size, err = rest.takeAsked("--size-key", unless("size", opts.SizeKeys...)...); err != nil {
		return err
	}
	if opts.TargetKey != "" {
		if l.target, err = rest.takeAsked("--target-key", unless("target", opts.TargetKey)...); err != nil {
			return err
		}
	}
	if opts.Metric != "" {
		column, err := rest.takeAsked("--metric", unless("seconds", opts.Metric)...)
		if err != nil {
			return err
		}
		l.times = []timeColumn{{Column: column}}
	}
	for _, name := range opts.By {
		column, err := rest.takeAsked("--by", name)
		if err != nil {
			return err
		}
		l.by = append(l.by, column)
	}
	return nil
}

func (l *layout) takeUsual(rest *unclaimed, opts *Options) error {
	all := table.Titles(*rest)
	l.function, l.status = rest.take(functionNames...), rest.take("status")
	if l.target == nil {
		l.target = rest.take(targetNames...)
	}
	if l.size == nil {
		l.size = rest.take(sizeNames...)
	}
	if l.times == nil {
		l.takeTimes(rest, opts)
	}
	if l.status != nil { // these are read only as perfkit writes them
		l.start, l.wall, l.cpu = rest.takeExactly("start"), rest.takeExactly("wall_seconds"), rest.takeExactly("cpu_seconds")
		l.peak, l.timer, l.cause = rest.takeExactly("peak_bytes"), rest.takeExactly("timer"), rest.takeExactly("cause")
	}
	if l.size == nil && len(*rest) == 1 && l.times != nil && !isThreadCount((*rest)[0].Title) && !asideTitle.MatchString((*rest)[0].Title) {
		l.size = rest.take((*rest)[0].Title)
	}
	for {
		column := rest.take(slices.Concat(parameterNames, functionNames, targetNames)...)
		if column == nil {
			break
		}
		l.by = append(l.by, column)
	}
	switch {
	case l.size == nil && l.times == nil:
		return fmt.Errorf("not a format that perfkit reads, nor a table with the columns size and seconds: the first row has %s", all)
	case l.size == nil:
		return fmt.Errorf(`no column is called "size": name one of %s with --size-key`, all)
	case l.times == nil:
		return fmt.Errorf(`no column is called "seconds" or "time (ms)": name one of %s with --metric`, all)
	}
	return nil
}

// takeTimes finds the column of times, or else one for each repeat or for each target.
func (l *layout) takeTimes(rest *unclaimed, opts *Options) {
	// A bare "time" beside a column with a unit is more likely the time of day.
	timed := unclaimed(slices.DeleteFunc(slices.Clone(*rest), func(c *table.Column) bool { return !statesTimeUnit(c) }))
	if column := cmp.Or(table.Find(timed, timeNames...), table.Find(*rest, timeNames...)); column != nil {
		l.times = []timeColumn{{Column: rest.take(column.Title)}}
		return
	}
	if len(timed) == 0 && opts.Unit != 0 && l.size != nil && l.target == nil {
		timed = slices.Clone(*rest)
	}
	for _, column := range timed {
		name, _ := column.Split()
		switch {
		case len(timed) == 1 || repeatTitle.MatchString(name):
			name = ""
		case l.target != nil || asideTitle.MatchString(name) || table.Find([]*table.Column{column}, parameterNames...) != nil:
			continue
		case !statesTimeUnit(column):
			name = column.Title
		}
		l.times = append(l.times, timeColumn{rest.take(column.Title), name})
	}
}

func statesTimeUnit(c *table.Column) bool {
	found := table.Find([]*table.Column{c}, c.Title)
	return found != nil && found.TimeUnit() != 0
}

func isThreadCount(name string) bool {
	return table.Find([]*table.Column{table.NewColumn(0, name)}, threadNames...) != nil
}

// keys lists the columns whose cells, together, name a curve.
func (l *layout) keys() []*table.Column {
	return slices.Concat([]*table.Column{l.function, l.target}, l.by)
}
