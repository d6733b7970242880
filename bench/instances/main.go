// Instances says how far the schedules of independent tasks are from the best known.
//
//	go run ./bench/instances SOLUTION...
//
// A solution is named after its matrix, as u_c_hihi.0.sol is after u_c_hihi.0. It holds each task's machine,
// counted from 0.
package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/schedule/mapping"
)

var algorithms = []mapping.Algorithm{mapping.MinMin, mapping.Sufferage, mapping.Search}

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: instances SOLUTION...")
	}
	if err := run(os.Stdout, os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(w io.Writer, solutions []string) error {
	table := terminal.NewTable("instance", "size", "min-min", "sufferage", "search")
	for _, path := range solutions {
		row, err := score(path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		table.Add(row...)
	}
	return table.Write(w)
}

func score(solution string) ([]string, error) {
	path := strings.TrimSuffix(solution, ".sol")
	m, err := eet.Read(path, eet.ReadOptions{})
	if err != nil {
		return nil, err
	}
	best, err := makespanOf(solution, m)
	if err != nil {
		return nil, err
	}
	oneEach := func(types []string) []int { return slices.Repeat([]int{1}, len(types)) }
	tasks, err := mapping.Bag(m.TaskTypes, oneEach(m.TaskTypes))
	if err != nil {
		return nil, err
	}
	machines := mapping.Fleet(m.MachineTypes, oneEach(m.MachineTypes))
	problem := &mapping.Problem{Seconds: m.Seconds, Tasks: tasks, Clusters: machines}
	row := []string{filepath.Base(path), fmt.Sprintf("%d × %d", len(tasks), len(machines))}
	for _, algorithm := range algorithms {
		result, err := mapping.Solve(problem, mapping.Options{Algorithm: algorithm, Seed: 1, Repeatable: true})
		if err != nil {
			return nil, err
		}
		row = append(row, fmt.Sprintf("%+.2f%%", 100*(result.Makespan/best-1)))
	}
	return row, nil
}

func makespanOf(solution string, m *eet.Matrix) (float64, error) {
	text, err := os.ReadFile(solution)
	if err != nil {
		return 0, err
	}
	words, busy := strings.Fields(string(text)), make([]float64, len(m.MachineTypes))
	if len(words) != len(m.Seconds) {
		return 0, fmt.Errorf("it places %d tasks, and the matrix has %d", len(words), len(m.Seconds))
	}
	for task, word := range words {
		machine, err := strconv.Atoi(word)
		if err != nil || machine < 0 || machine >= len(busy) {
			return 0, fmt.Errorf("%q is no machine from 0 to %d", word, len(busy)-1)
		}
		busy[machine] += m.Seconds[task][machine]
	}
	return slices.Max(busy), nil
}
