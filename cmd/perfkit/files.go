package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/segment"
)

// The files that one command writes and the next reads when none is named.
const (
	resultsFile = perfkit.ResultsFile
	modelsFile  = perfkit.ModelsFile
	planFile    = perfkit.PlanFile
	eetFile     = perfkit.MatrixFile
	reportFile  = perfkit.ReportFile
)

// inFolder lets the folder of a run stand for its file of the given name.
func inFolder(path, name string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, name)
	}
	return path
}

// startOf returns the first bytes of a regular file, and nothing of a pipe, which a look would consume.
func startOf(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 64<<10))
	return start
}

// counted returns "1 size" or "3 sizes".
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// candidateTypes lists the targets that a function's plan uses, each with its minimum instances.
func candidateTypes(f *segment.Function) (types []string) {
	for _, t := range f.Targets {
		if t.Candidate {
			types = append(types, fmt.Sprintf("%d × %s", t.MinInstances, t.Name))
		}
	}
	return types
}
