package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/model"
)

// recorded makes a task of each curve in the files, and in the CSV files of the folders.
func recorded(paths []string) (tasks []task, err error) {
	for _, path := range paths {
		files, _ := filepath.Glob(filepath.Join(path, "*.csv"))
		if files == nil {
			files = []string{path}
		}
		for _, file := range files {
			names, err := paramsOf(file)
			if err != nil {
				return nil, err
			}
			curves, _, err := formats.Read([]string{file}, formats.Options{Params: names})
			if err != nil {
				return nil, err
			}
			for _, curve := range curves {
				k, err := replay(curve)
				if err != nil {
					return nil, err
				}
				tasks = append(tasks, k)
			}
		}
	}
	return tasks, nil
}

// paramsOf returns the columns of a table other than function, target and seconds.
func paramsOf(path string) ([]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	header, err := csv.NewReader(file).Read()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return list.Where(header, func(title string) bool {
		return !slices.Contains([]string{"function", "target", "seconds"}, title)
	}), nil
}

// replay makes a function that can be called anywhere in a curve's box, scaled so that its slowest recorded point takes
// 10 s. It is judged at the recorded points, where it takes the recorded time. Elsewhere it follows a fit of them all,
// and is off that fit by as much as the nearest recorded point is, so that it stays as ragged as the real one.
func replay(curve datasets.Curve) (task, error) {
	const longest, fewValues = 10, 12
	set, err := model.Fit([]datasets.Curve{curve}, model.Options{})
	if err != nil {
		return task{}, err
	}
	dense, scale := set.Models[0].Surface, longest/set.Models[0].Longest()
	k := task{Surface: synthetic.Surface{Name: curve.Key().String(), Params: slices.Clone(curve.Setup.Params)}}
	k.judged = list.Map(dense.Sites, func(s model.Site) datasets.Point { return s.At })
	for i := range k.Params {
		values := list.Map(k.judged, func(p datasets.Point) int64 { return p[i] })
		values = slices.Compact(slices.Sorted(slices.Values(values)))
		k.Params[i] = datasets.Param{Name: k.Params[i].Name, Min: values[0], Max: values[len(values)-1]}
		if len(values) <= fewValues {
			k.Params[i].Values = values
		}
	}
	k.Seconds = func(p datasets.Point) float64 {
		nearest, least := dense.Sites[0], math.Inf(1)
		for _, site := range dense.Sites {
			distance := 1.0
			for i, value := range site.At.Values() {
				distance *= float64(max(value, p[i])) / float64(min(value, p[i]))
			}
			if distance < least {
				nearest, least = site, distance
			}
		}
		return scale * nearest.Seconds * dense.Seconds.Value(p) / dense.Seconds.Value(nearest.At)
	}
	return k, nil
}
