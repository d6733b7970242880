// Ffmpeg profiles examples/ffmpeg, and judges its models and its plan on a separate measurement at points that the
// profile never ran. Run it from the repository's root, on an idle machine with two cores and ffmpeg.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/report/text"
	"github.com/perfkit/perfkit/segment"
)

func main() {
	function := flag.String("function", "examples/ffmpeg", "the spec, which needs params, prices and an objective")
	points := flag.Int("points", 16, "how many unseen points to measure")
	rounds := flag.Int("rounds", 3, "how often to run each on each target")
	seed := flag.Uint64("seed", 1, "chooses the points")
	results := flag.String("results", "", "keep the profile's runs in this Parquet file")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *function, *results, *points, *rounds, *seed)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, function, results string, points, rounds int, seed uint64) error {
	began := time.Now()
	spec, err := profile.Load(function)
	if err != nil {
		return err
	}
	if spec.Params == nil || spec.ObjectiveSeconds == 0 || spec.Targets[0].USDPerHour == nil {
		return fmt.Errorf("%s needs `params`, a `price` and an `objective`", function)
	}
	dir, err := os.MkdirTemp("", "perfkit-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	opts := perfkit.RunOptions{Warn: func(line string) { log.Print(line) }}
	results = cmp.Or(results, filepath.Join(dir, perfkit.ResultsFile))
	profiled, err := perfkit.Profile(ctx, results, []*profile.Spec{spec}, opts)
	if err != nil {
		return err
	}
	plan, err := segment.Make(profiled.Models.Models, segment.Options{})
	if err != nil {
		return err
	}
	err = errors.Join(text.Plan(os.Stdout, plan), text.Profile(os.Stdout, profiled.Curves, profiled.Models))
	if err != nil {
		return err
	}
	unseen, err := unseenPoints(results, spec.Params, points, seed)
	if err != nil {
		return err
	}
	seen, err := measure(ctx, spec, unseen, rounds)
	if err != nil {
		return err
	}
	fmt.Printf("\nAt %d unseen points, %d runs each on every target:\n", len(unseen), rounds)
	t := terminal.NewTable("target", "mean error", "worst", "runs in the 90% range")
	for _, m := range profiled.Models.Models {
		v := judgeModel(m, unseen, seen[m.Target])
		t.Add(m.Target, units.Percent(v.meanError), units.Percent(v.worstError), units.Percent(v.inside))
	}
	if err := t.Write(os.Stdout); err != nil {
		return err
	}
	v := judgePlan(plan.Functions[0].RouteAt, spec, unseen, seen)
	fmt.Printf("\nThe plan serves %d of the points, and refuses %d that some target served in time.\n",
		v.served, v.refused)
	fmt.Printf("Of their runs %s were late. They cost %s more than on the cheapest targets that were in time.\n",
		units.Percent(v.late), units.Percent(v.extraCost))
	fmt.Printf("All of this took %s.\n", units.Seconds(time.Since(began).Seconds()))
	return nil
}
