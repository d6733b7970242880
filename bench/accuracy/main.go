// Accuracy scores perfkit's models, plans and sampling on densely measured curves, beside baselines.
//
//	go run ./bench/accuracy [-seed N] [-tune] [FOLDER or FILE...]
//
// Each method sees a few sizes of every curve, and is judged at the others. The files may be in any format that
// perfkit imports, and each is one source of curves. With none, it scores synthetic curves.
//
// With -tune it chooses the variables of package tuning anew: once without each source, to score that source, and
// then on all of them, to print the values.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
)

type options struct {
	seed uint64
	tune bool
}

func main() {
	var opts options
	flag.Uint64Var(&opts.seed, "seed", 1, "seed of the added noise and the synthetic curves")
	flag.BoolVar(&opts.tune, "tune", false, "choose the constants, leaving out one source at a time")
	flag.Parse()
	if err := run(os.Stdout, flag.Args(), opts); err != nil {
		fmt.Fprintln(os.Stderr, "accuracy:", err)
		os.Exit(1)
	}
}

// source is the curves of one file.
type source []datasets.Curve

func run(w io.Writer, paths []string, opts options) error {
	sources, err := read(paths, opts.seed)
	if err != nil {
		return err
	}
	var t *tuner
	if opts.tune {
		t = newTuner(sources, opts.seed)
	}
	all := newResults()
	for i, s := range sources {
		if t != nil {
			t.choose(i)
		}
		if err := all.add(s, opts.seed); err != nil {
			return err
		}
	}
	if err := all.write(w); err != nil || t == nil {
		return err
	}
	t.choose(-1)
	return writeConstants(w)
}

// read takes the tables and JSON files of a folder, and any other path as it is.
func read(paths []string, seed uint64) (sources []source, err error) {
	const syntheticCurves = 160
	if len(paths) == 0 {
		return []source{synthetic.Corpus(syntheticCurves, seed)}, nil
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
	for _, file := range files {
		curves, _, err := formats.Read([]string{file}, formats.Options{})
		if err != nil {
			return nil, err
		}
		sources = append(sources, curves)
	}
	return sources, nil
}
