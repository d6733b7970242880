// Accuracy scores perfkit's models on densely measured curves, beside baselines.
//
//	go run ./bench/accuracy [-seed N] [FOLDER or FILE...]
//
// Each method sees a few geometrically spaced sizes of every curve and predicts the
// others. The files may be in any format that perfkit imports. With none, it scores
// synthetic curves.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
)

func main() {
	seed := flag.Uint64("seed", 1, "seed of the added noise and the synthetic curves")
	flag.Parse()
	if err := run(os.Stdout, flag.Args(), *seed); err != nil {
		fmt.Fprintln(os.Stderr, "accuracy:", err)
		os.Exit(1)
	}
}

func run(w io.Writer, paths []string, seed uint64) error {
	curves, err := read(paths, seed)
	if err != nil {
		return err
	}
	t := terminal.NewTable("trial", "curves", "method", "median error", "mean error", "inside interval")
	scored := false
	for _, trial := range trials {
		tasks := trial.tasks(curves, seed)
		if len(tasks) == 0 {
			continue
		}
		for _, m := range methods {
			errors, inside, err := score(m, tasks)
			if err != nil {
				return err
			}
			cells := []string{trial.name, strconv.Itoa(len(tasks)), m.name, units.Percent(list.Median(errors)),
				units.Percent(stat.Mean(errors, nil))}
			if m.hasInterval {
				cells = append(cells, units.Percent(stat.Mean(inside, nil)))
			}
			t.Add(cells...)
			scored = true
		}
	}
	if !scored {
		return fmt.Errorf("no curve has the %d sizes that the smallest trial needs", trials[0].sizes+fewestUnseen)
	}
	return t.Write(w)
}

// read takes the tables and JSON files of a folder, and any other path as it is.
func read(paths []string, seed uint64) ([]datasets.Curve, error) {
	const syntheticCurves = 160
	if len(paths) == 0 {
		return synthetic.Corpus(syntheticCurves, seed), nil
	}
	var files []string
	for _, path := range paths {
		entries, err := os.ReadDir(path)
		if err != nil {
			files = append(files, path)
		}
		for _, entry := range entries {
			if slices.Contains([]string{".csv", ".tsv", ".xlsx", ".parquet", ".json"}, filepath.Ext(entry.Name())) {
				files = append(files, filepath.Join(path, entry.Name()))
			}
		}
	}
	curves, _, err := formats.Read(files, formats.Options{})
	return curves, err
}
