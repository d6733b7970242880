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
	parameterNames = []string{
		"batch", "batch_size", "dtype", "type", "precision", "impl", "implementation", "variant", "version", "mode",
		"method", "compiler", "library", "config", "configuration", "dataset", "distribution",
	}
	threadNames = []string{
		"thread", "thread_count", "num_thread", "nthread", "nt", "procs", "nprocs", "nproc", "num_procs", "np", "p", "gomaxprocs",
		"processes", "num_processes", "ranks", "cores", "ncores", "num_cores", "cpus", "ncpus", "num_cpus", "gpus", "num_gpus",
		"workers", "num_workers", "goroutines", "jobs", "n_jobs", "j", "concurrency", "parallelism",
	}
	exitCodeNames = []string{"exit_code", "exit_status", "return_code", "exit"}

	repeatTitle = regexp.MustCompile(`(?i)^(run|rep|repeat|repetition|trial|sample|iteration|time|t)[ _#-]*\d`)
	// asideTitle matches columns that plainly describe a run, or its statistics, and not a curve.
	asideTitle = regexp.MustCompile(`(?i)^($|__index|unnamed)|^(run|rep|repeat|repetition|trial|sample|iter|iteration|index|id|row|seed|` +
		`date|time|timestamp|note|comment|min|max|mean|median|std|stddev|stdev|sd|var|variance|p\d+|throughput|bandwidth|[gmt]?flop)s?($|[^a-z])`)
)

// layout says which column of a table, in any format, holds what. A nil column is absent.
type layout struct {
	function, target, size, status *table.Column
	times                          []timeColumn
	by                             []*table.Column // parameters
	exitCodes                      bool            // status holds those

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
	return u.takeColumn(table.Find(*u, names...))
}

func (u *unclaimed) takeColumn(column *table.Column) *table.Column {
	if column != nil {
		*u = slices.DeleteFunc(*u, func(c *table.Column) bool { return c.Index == column.Index })
	}
	return column
}

// takeExactly takes a column only under its full title: "cpu (ms)" is not cpu_seconds.
func (u *unclaimed) takeExactly(title string) *table.Column {
	if !slices.ContainsFunc(*u, func(c *table.Column) bool { return strings.EqualFold(c.Title, title) }) {
		return nil
	}
	return u.take(title)
}

// takeAsked takes the column that the user named with a flag, if any. With other files in play the
// flag may be meant for those, so a column with the standard name, if one is given, will do too.
func (u *unclaimed) takeAsked(flag, standard string, names ...string) (*table.Column, error) {
	if len(names) == 0 || names[0] == "" {
		return nil, nil
	}
	if found := u.take(names...); found != nil || standard != "" && table.Find(*u, standard) != nil {
		return found, nil
	}
	return nil, fmt.Errorf("%s: no column is called %q: there are %s", flag, names[0], table.Titles(*u))
}

// findLayout gives the columns their roles. Its errors point at the header's line.
func (r *reading) findLayout(columns []*table.Column, line int) (*layout, error) {
	l, rest := &layout{}, unclaimed(slices.Clone(columns))
	err := l.takeAsked(&rest, r.opts, r.merging)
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

func (l *layout) takeAsked(rest *unclaimed, opts *Options, merging bool) (err error) {
	var size, target, seconds string
	if merging {
		size, target, seconds = "size", "target", "seconds"
	}
	if l.size, err = rest.takeAsked("--size-key", size, opts.SizeKeys...); err != nil {
		return err
	}
	if l.target, err = rest.takeAsked("--target-key", target, opts.TargetKey); err != nil {
		return err
	}
	times, err := rest.takeAsked("--metric", seconds, opts.Metric)
	if err != nil {
		return err
	}
	if times != nil {
		l.times = []timeColumn{{Column: times}}
	}
	for _, name := range opts.By {
		column, err := rest.takeAsked("--by", "", name)
		if err != nil {
			return err
		}
		l.by = append(l.by, column)
	}
	return nil
}

func (l *layout) takeUsual(rest *unclaimed, opts *Options) error {
	all := table.Titles(*rest)
	l.function, l.status = rest.take(functionNames...), rest.take(append([]string{"status"}, exitCodeNames...)...)
	l.exitCodes = l.status != nil && isCalled(l.status.Title, exitCodeNames)
	if l.target == nil {
		l.target = rest.take(targetNames...)
	}
	if l.size == nil {
		l.size = rest.take(sizeNames...)
		if other := table.Find(*rest, sizeNames...); other != nil && !strings.Contains(strings.ToLower(l.size.Title), "size") {
			return fmt.Errorf("the size could be %q or %q: name it with --size-key", l.size.Title, other.Title)
		}
	}
	if l.times == nil {
		l.takeTimes(rest, opts)
	}
	if l.status != nil { // these are read only as perfkit writes them
		l.start, l.wall, l.cpu = rest.takeExactly("start"), rest.takeExactly("wall_seconds"), rest.takeExactly("cpu_seconds")
		l.peak, l.timer, l.cause = rest.takeExactly("peak_bytes"), rest.takeExactly("timer"), rest.takeExactly("cause")
	}
	if l.size == nil && len(*rest) == 1 && l.times != nil && !isThreadCount((*rest)[0].Title) && !asideTitle.MatchString((*rest)[0].Title) {
		l.size = rest.takeColumn(withUnit((*rest)[0]))
	}
	for _, column := range slices.Clone(*rest) {
		if isThreadCount(column.Title) || isCalled(column.Title, slices.Concat(parameterNames, functionNames, targetNames)) {
			l.by = append(l.by, rest.takeColumn(column))
		}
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
	timed := slices.DeleteFunc(slices.Clone(*rest), func(c *table.Column) bool { return !statesTimeUnit(c) })
	if column := cmp.Or(table.Find(timed, timeNames...), table.Find(*rest, timeNames...)); column != nil {
		l.times = []timeColumn{{Column: rest.takeColumn(column)}}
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
		case l.target != nil || asideTitle.MatchString(name) || isThreadCount(name) || isCalled(name, parameterNames):
			continue
		case !statesTimeUnit(column):
			name = column.Title
		}
		l.times = append(l.times, timeColumn{rest.takeColumn(withUnit(column)), name})
	}
}

// withUnit returns the column with the unit that its title states in any way.
func withUnit(c *table.Column) *table.Column {
	column := *c
	_, column.Unit = c.Split()
	return &column
}

func statesTimeUnit(c *table.Column) bool { return withUnit(c).TimeUnit() != 0 }

func isCalled(title string, names []string) bool {
	return table.Find([]*table.Column{table.NewColumn(0, title)}, names...) != nil
}

func isThreadCount(name string) bool {
	return strings.Contains(strings.ToLower(name), "threads") || isCalled(name, threadNames)
}

// keys lists the columns whose cells, together, name a curve.
func (l *layout) keys() []*table.Column {
	return slices.Concat([]*table.Column{l.function, l.target}, l.by)
}
