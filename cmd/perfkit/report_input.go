package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/report"
	"github.com/perfkit/perfkit/segment"
)

// fileKind is what one of report's arguments holds.
type fileKind string

const (
	kindResults fileKind = "results"
	kindModels  fileKind = "models"
	kindPlan    fileKind = "plan"
	kindMatrix  fileKind = "matrix"
	kindPrices  fileKind = "prices"
)

// runFiles returns those of a run's files that a folder holds.
func runFiles(dir string) (paths []string) {
	for _, name := range []string{resultsFile, modelsFile, planFile, eetFile} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// kindOf judges a file by its start. Whatever is not perfkit's own is left to the importers, errors included.
func kindOf(path string) fileKind {
	start := startOf(path)
	if key := regexp.MustCompile(`^\W*(?:version"\s*:\s*\d+\W*)?(models|functions)"\s*:`).FindSubmatch(start); key != nil {
		if string(key[1]) == "models" {
			return kindModels
		}
		return kindPlan
	}
	switch t, err := table.Read(path, start, "task_type", "usd_per_hour", "size"); {
	case err != nil || t.Find("size", "seconds") != nil:
	case t.Find("task_type") != nil:
		return kindMatrix
	case t.Find("usd_per_hour") != nil:
		return kindPrices
	}
	return kindResults
}

// reportFiles sorts the arguments, the files of their folders and the flags' files by kind.
func reportFiles(c *cli.Context) (byKind map[fileKind][]string, err error) {
	args := arguments(c)
	if len(args) == 0 && c.String("eet") == "" {
		if args = runFiles("."); len(args) == 0 {
			return nil, input.Errorf("there is no %s, %s, %s or %s here: name a run's folder or its files", resultsFile, modelsFile, planFile, eetFile)
		}
	}
	byKind = map[fileKind][]string{}
	for _, arg := range args {
		paths := runFiles(arg)
		if len(paths) == 0 {
			paths = []string{arg}
		}
		for _, path := range paths {
			kind := kindOf(path)
			byKind[kind] = append(byKind[kind], path)
		}
	}
	for kind, flag := range map[fileKind]string{kindMatrix: "eet", kindPrices: "prices"} {
		if c.String(flag) != "" {
			byKind[kind] = []string{c.String(flag)}
		}
	}
	for _, kind := range []fileKind{kindModels, kindPlan, kindMatrix, kindPrices} {
		if len(byKind[kind]) > 1 {
			return nil, input.Errorf("a report takes one %s file, and got %s", kind, strings.Join(byKind[kind], " and "))
		}
	}
	return byKind, nil
}

// readReportInput also returns the paths that it read.
func readReportInput(c *cli.Context) (in report.Input, read []string, err error) {
	files, err := reportFiles(c)
	if err != nil {
		return in, nil, err
	}
	if files[kindMatrix] == nil && (c.IsSet("fleet") || c.IsSet("mix")) {
		return in, nil, input.Errorf("--fleet and --mix need an EET matrix: perfkit eet makes one")
	}
	in = report.Input{Title: c.String("title"), Only: c.StringSlice("function")}
	for _, kind := range []fileKind{kindResults, kindModels, kindPlan, kindMatrix, kindPrices} {
		if paths := files[kind]; paths != nil {
			if err := readInto(&in, c, kind, paths); err != nil {
				return in, nil, err
			}
			read = slices.Concat(read, paths)
		}
	}
	return in, read, checkColumns(c)
}

func readInto(in *report.Input, c *cli.Context, kind fileKind, paths []string) (err error) {
	switch kind {
	case kindResults:
		in.Curves, err = readCurves(c, paths)
	case kindModels:
		set, err := model.Load(paths[0])
		if err != nil {
			return err
		}
		in.Models = set.Models
	case kindPlan:
		in.Plan, err = segment.Load(paths[0])
	case kindMatrix:
		system, err := systemOf(c, paths[0])
		in.Matrix, in.Fleet, in.Mix = system.Matrix, system.Fleet, system.Mix
		return err
	case kindPrices:
		in.Prices, err = pricing.Read(paths[0], guideOf(c))
	}
	return err
}
