package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
)

// Each target is four times as fast as the last, and has four times its overhead.
const (
	targets = 4
	runs    = 5
	noise   = 0.03
)

func speedOf(target int) float64 { return float64(int(1) << (2 * target)) }

func writePrices(dir string) error {
	const prices = "machine,usd_per_hour\nt0,0.1\nt1,0.5\nt2,2.3\nt3,11\n"
	return os.WriteFile(filepath.Join(dir, "prices.csv"), []byte(prices), 0o644)
}

// writeCurves writes two measurements of the same functions, each at 16 sizes.
func writeCurves(dir string, functions int) error {
	for seed, name := range []string{"old.csv", "new.csv"} {
		shapes, random := rand.New(rand.NewPCG(7, 7)), rand.New(rand.NewPCG(uint64(seed), 1))
		var curves []datasets.Curve
		for i := range functions * targets {
			speed := speedOf(i % targets)
			overhead, perItem := 1e-5*speed*(1+shapes.Float64()), 1e-7/speed*(1+9*shapes.Float64())
			seconds := synthetic.Noisy(random, noise, func(n float64) float64 { return overhead + perItem*n })
			curve := synthetic.Measure(synthetic.Sizes(100, 1e6, 16), runs, seconds)
			curve.Function, curve.Target = fmt.Sprint("f", i/targets), fmt.Sprint("t", i%targets)
			curves = append(curves, curve)
		}
		if err := formats.Write(filepath.Join(dir, name), curves); err != nil {
			return err
		}
	}
	return nil
}

// writeSurfaces writes functions of three parameters, each measured at 64 points, and 1,000 questions about each.
func writeSurfaces(dir string, functions int) error {
	var curves []datasets.Curve
	questions := []byte("function,a,b,c\n")
	for i, surface := range synthetic.Surfaces(3*functions, 7) {
		if len(surface.Params) != 3 {
			continue
		}
		for target := range targets {
			scaled, speed := surface, speedOf(target)
			scaled.Seconds = func(p datasets.Point) float64 { return 1e-3*speed + surface.Seconds(p)/speed }
			curves = append(curves, scaled.Curve(fmt.Sprint("t", target), 64, runs, noise, uint64(i*targets+target)))
		}
		for _, p := range surface.Params.Box().Fill(1000) {
			questions = fmt.Appendf(questions, "%s,%d,%d,%d\n", surface.Name, p[0], p[1], p[2])
		}
	}
	return cmp.Or(formats.Write(filepath.Join(dir, "old.parquet"), curves),
		os.WriteFile(filepath.Join(dir, "points.csv"), questions, 0o644))
}
