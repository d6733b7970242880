// Concurrency prints how well latency under load is predicted at sizes and concurrencies that were not measured:
// on simulated servers, and on a real one with a known number of slots. Run it from the repository's root.
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/signal"

	"github.com/perfkit/perfkit/bench/queueing"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := cmp.Or(simulated(os.Stdout), measured(ctx, os.Stdout))
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func simulated(w io.Writer) error {
	const seeds = 10
	t := terminal.NewTable("simulated server", "latency error", "worst", "throughput error", "in the 90% range")
	for _, s := range queueing.Servers() {
		var all queueing.Verdict
		for seed := range uint64(seeds) {
			v := s.Judge(s.Model(seed), seed)
			all.Mean, all.Worst = all.Mean+v.Mean/seeds, max(all.Worst, v.Worst)
			all.Throughput, all.Inside = all.Throughput+v.Throughput/seeds, all.Inside+v.Inside/seeds
		}
		t.Add(s.Name, units.Percent(all.Mean), units.Percent(all.Worst), units.Percent(all.Throughput),
			units.Percent(all.Inside))
	}
	return t.Write(w)
}

func measured(ctx context.Context, w io.Writer) error {
	for _, slots := range []int{4, 6} {
		points, err := trial{Root: ".", Slots: slots, Base: "5ms", Unit: "5us", Budget: "40s", Calls: 60}.run(ctx)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "\nA real server with %d slots\n", slots)
		t := terminal.NewTable("size", "in flight", "predicted", "seen", "error", "p95", "seen", "throughput", "seen")
		var mean, worst float64
		for _, p := range points {
			mean, worst = mean+math.Abs(p.miss())/float64(len(points)), max(worst, math.Abs(p.miss()))
			t.Add(units.Size(p.Seen.Size), fmt.Sprint(p.Concurrency), units.Seconds(p.Seconds),
				units.Seconds(p.Seen.Latency.Mean), fmt.Sprintf("%+.1f%%", 100*p.miss()), units.Seconds(p.Quantile(0.95)),
				units.Seconds(p.Seen.Latency.P95), units.Rate(p.Throughput), units.Rate(p.Seen.Throughput()))
		}
		if err := t.Write(w); err != nil {
			return err
		}
		fmt.Fprintf(w, "Mean error %s, worst %s\n", units.Percent(mean), units.Percent(worst))
	}
	return nil
}
