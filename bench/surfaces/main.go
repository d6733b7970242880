// Surfaces scores the sampler on functions of several parameters, beside a grid and plain filling of the space.
//
//	go run ./bench/surfaces [-seed N] [-v] [FOLDER or FILE...]
//
// The files are densely measured functions, in any format that perfkit imports with their parameters. With none it
// scores made-up ones: as they are, with a wall of memory, and with a timeout. All calls are simulated, with 2% noise.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
)

type options struct {
	seed    uint64
	count   int
	verbose bool
}

func main() {
	var opts options
	flag.Uint64Var(&opts.seed, "seed", 1, "seed of the noise, the sampler and the made-up functions")
	flag.IntVar(&opts.count, "count", 21, "how many functions to make up")
	flag.BoolVar(&opts.verbose, "v", false, "also print each function's profile")
	flag.Parse()
	if err := run(os.Stdout, flag.Args(), opts); err != nil {
		fmt.Fprintln(os.Stderr, "surfaces:", err)
		os.Exit(1)
	}
}

func run(w io.Writer, paths []string, opts options) error {
	if len(paths) > 0 {
		tasks, err := recorded(paths)
		if err != nil {
			return err
		}
		return score(w, "recorded functions", tasks, opts)
	}
	for _, variant := range []struct {
		title string
		of    func(s synthetic.Surface) synthetic.Surface
	}{
		{"made-up functions", func(s synthetic.Surface) synthetic.Surface { return s }},
		{"with a wall of memory", func(s synthetic.Surface) synthetic.Surface { return s.OutOfMemory(0.1) }},
		{"with a timeout of 0.5 s", func(s synthetic.Surface) synthetic.Surface {
			s.TimeoutSeconds = 0.5
			return s
		}},
	} {
		tasks := list.Map(synthetic.Surfaces(opts.count, opts.seed), func(s synthetic.Surface) task {
			return task{variant.of(s), s.Params.Box().Fill(1000)}
		})
		if err := score(w, variant.title, tasks, opts); err != nil {
			return err
		}
	}
	return nil
}

func score(w io.Writer, title string, tasks []task, opts options) error {
	outcomes := make([][]outcome, len(methods))
	for _, k := range tasks {
		all, err := k.try(opts.seed)
		if err != nil {
			return fmt.Errorf("%s: %w", k.Name, err)
		}
		for i, o := range all {
			outcomes[i] = append(outcomes[i], o)
		}
		if o := all[0]; opts.verbose {
			fmt.Fprintf(w, "%s: %.0f points in %s, %.0f failed; error %s, reported %s, the grid's %s; %s\n", k.Name, o.points,
				units.Seconds(o.seconds), o.failed, units.Percent(o.error), units.Percent(o.reported),
				units.Percent(all[1].error), o.stopped)
		}
	}
	fmt.Fprintf(w, "%d %s, as median / mean\n", len(tasks), title)
	t := terminal.NewTable("method", "machine time", "points", "error", "on the slowest tenth", "failed runs",
		"unmeasured", "wrong side")
	for i, name := range methods {
		column := func(format func(float64) string, of func(o outcome) float64) string {
			values := list.Map(outcomes[i], of)
			return format(list.Median(values)) + " / " + format(mean(values))
		}
		count := func(x float64) string { return fmt.Sprintf("%.0f", x) }
		t.Add(name,
			column(units.Seconds, func(o outcome) float64 { return o.seconds }),
			column(count, func(o outcome) float64 { return o.points }),
			column(units.Percent, func(o outcome) float64 { return o.error }),
			column(units.Percent, func(o outcome) float64 { return o.slowError }),
			column(count, func(o outcome) float64 { return o.failed }),
			column(units.Percent, func(o outcome) float64 { return o.unmeasured }),
			column(units.Percent, func(o outcome) float64 { return o.wrongSide }))
	}
	if err := t.Write(w); err != nil {
		return err
	}
	honesty := list.Median(list.Map(outcomes[0], func(o outcome) float64 { return o.error / o.reported }))
	_, err := fmt.Fprintf(w, "The sampler's true error is a median %.2f times the reported one.\n\n", honesty)
	return err
}
