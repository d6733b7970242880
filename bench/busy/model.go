package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// fitted is a model's times at a few sizes, and what it says of the machine.
type fitted struct {
	seconds []float64
	waited  float64
	warned  bool
}

func (b bench) fit() (f fitted, err error) {
	results, err := b.profile("model", "1k..200k", "10s", 100)
	if err != nil {
		return f, err
	}
	path := filepath.Join(b.dir, "models.json")
	if _, err := output(b.perfkit, "fit", results, "-o", path); err != nil {
		return f, err
	}
	out, err := output(b.perfkit, "predict", path, "--json", "--size", "1k,3k,10k,30k,100k,200k")
	if err != nil {
		return f, err
	}
	var read struct {
		Predictions []struct{ Seconds float64 }
		Models      [1]struct {
			Disturbance struct{ Waited float64 }
			Warnings    []string
		}
	}
	models, _ := os.ReadFile(path)
	for _, document := range [][]byte{out, models} {
		if err := json.Unmarshal(document, &read); err != nil {
			return f, err
		}
	}
	for _, p := range read.Predictions {
		f.seconds = append(f.seconds, p.Seconds)
	}
	f.waited = read.Models[0].Disturbance.Waited
	f.warned = slices.ContainsFunc(read.Models[0].Warnings, func(w string) bool { return strings.Contains(w, "waited") })
	return f, nil
}

// model sets a quarter as many models under load as there are trials against an idle one, which is also set against
// a second idle one.
func (b bench) model() error {
	idle, err := b.fit()
	if err != nil {
		return err
	}
	report := func(name string) error {
		f, err := b.fit()
		var mean, worst float64
		for i, seconds := range f.seconds {
			off := math.Abs(seconds/idle.seconds[i] - 1)
			mean, worst = mean+off/float64(len(f.seconds)), max(worst, off)
		}
		fmt.Printf("  %-10s off by %4.1f%% on average and %4.1f%% at worst; waited %2.0f%%; warned: %t\n",
			name, 100*mean, 100*worst, 100*f.waited, f.warned)
		return err
	}
	fmt.Println("Models against an idle one")
	if err := report("idle again"); err != nil {
		return err
	}
	for trial := range (b.trials + 3) / 4 {
		if err := b.underLoad(trial, func() error { return report("under load") }); err != nil {
			return err
		}
	}
	return nil
}
