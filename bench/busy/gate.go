package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

const threshold = 1.05

// verdict is what one rule makes of a comparison.
type verdict struct{ slower, faster, unclear bool }

// judge compares the program with one that does so many percent of its work, and gives each rule's verdict.
type judge func(trial, percent int) ([]verdict, error)

func (b bench) gate(judge judge, rules ...string) error {
	for _, percent := range []int{100, 115} {
		counts, seconds := make([][3]int, len(rules)), []float64(nil)
		for trial := range b.trials {
			err := b.underLoad(1000*percent+trial, func() error {
				began := time.Now()
				verdicts, err := judge(trial, percent)
				seconds = append(seconds, time.Since(began).Seconds())
				for rule, v := range verdicts {
					for kind, said := range []bool{v.slower, v.faster, v.unclear} {
						if said {
							counts[rule][kind]++
						}
					}
				}
				return err
			})
			if err != nil {
				return err
			}
		}
		slices.Sort(seconds)
		fmt.Printf("%d%% of the work, %d trials of %.1f s (median) to %.1f s\n", percent, b.trials,
			seconds[len(seconds)/2], slices.Max(seconds))
		for rule, c := range counts {
			fmt.Printf("  %-42s %3d slower %3d faster %3d unclear\n", rules[rule], c[0], c[1], c[2])
		}
	}
	return nil
}

func (b bench) compare(args ...string) ([]verdict, error) {
	out, err := output(b.perfkit, append([]string{"compare", "--json"}, args...)...)
	if err != nil {
		return nil, err
	}
	var result struct {
		Regression, Unclear bool
		Curves              []struct{ Changes []struct{ Kind string } }
	}
	if err := json.Unmarshal(out, &result); err != nil {
		return nil, err
	}
	faster := slices.Contains(result.Curves[0].Changes, struct{ Kind string }{"faster"})
	return []verdict{{result.Regression, faster, result.Unclear && !result.Regression}}, nil
}

func (b bench) pairs(trial, percent int) ([]verdict, error) {
	return b.compare("--sizes", b.sizes, "--old", b.command("{size}", 100), "--new", b.command("{size}", percent),
		"--budget", fmt.Sprint(b.budget.Seconds(), "s"), "--seed", strconv.Itoa(trial))
}

// profile measures the program with so many percent of its work into a file, whose path it returns.
func (b bench) profile(name, sizes, budget string, percent int) (string, error) {
	path := filepath.Join(b.dir, name+".parquet")
	_, err := output(b.perfkit, "profile", "--force", "--sizes", sizes, "--budget", budget, "-o", path, "--",
		b.command("{size}", percent))
	return path, err
}

func (b bench) apart(_, percent int) ([]verdict, error) {
	before, err := b.profile("old", b.sizes, "3s", 100)
	if err != nil {
		return nil, err
	}
	after, err := b.profile("new", b.sizes, "3s", percent)
	if err != nil {
		return nil, err
	}
	return b.compare(before, after)
}

// hyperfine gives no verdict, so these are the ways in which people read its summary, "1.15 ± 0.08 times faster".
var hyperfineRules = []string{"hyperfine, ratio past 5%", "hyperfine, and further from 1 than its ±"}

func (b bench) hyperfine(_, percent int) ([]verdict, error) {
	path := filepath.Join(b.dir, "hyperfine.json")
	_, err := output("hyperfine", "-N", "--style=none", "--export-json", path,
		b.command(oneSize, 100), b.command(oneSize, percent))
	if err != nil {
		return nil, err
	}
	var export struct {
		Results [2]struct{ Mean, Stddev float64 }
	}
	data, _ := os.ReadFile(path)
	if err := json.Unmarshal(data, &export); err != nil {
		return nil, err
	}
	before, after := export.Results[0], export.Results[1]
	ratio := max(after.Mean/before.Mean, before.Mean/after.Mean)
	spread := ratio * math.Hypot(before.Stddev/before.Mean, after.Stddev/after.Mean)
	plain := verdict{slower: after.Mean > threshold*before.Mean, faster: before.Mean > threshold*after.Mean}
	if ratio-spread > 1 {
		return []verdict{plain, plain}, nil
	}
	return []verdict{plain, {unclear: plain.slower || plain.faster}}, nil
}
