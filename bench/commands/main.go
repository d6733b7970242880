// Commands times whole perfkit processes: the start beside that of "go version", and each command on made-up inputs
// of three scales. It prints Markdown tables.
//
//	go build ./cmd/perfkit && go run ./bench/commands ./perfkit
//
// Only the start of any further binary is timed.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
)

// suite is commands in an order in which each finds its input. {tasks} is 1,000 for each function.
type suite struct {
	name   string
	scales []int // numbers of functions
	write  func(dir string, functions int) error
	lines  []string
}

var suites = []suite{
	{"sizes", []int{2, 100, 1000}, writeCurves, []string{
		"import old.csv -o old.parquet --force",
		"fit old.parquet",
		"predict --size 1k",
		"predict --size 1k --function f1",
		"compare old.parquet new.csv",
		"segment --objective 50ms --prices prices.csv",
		"eet",
		"heet",
		"fleet --throughput 1000",
		"fleet --throughput 1000 --routing affinity",
		"schedule --algorithm min-min",
		"simulate plan.json --tasks {tasks}",
		"simulate eet.csv --policy fcfs,mect --tasks {tasks}",
		"report old.parquet models.json plan.json eet.csv",
	}},
	{"parameters", []int{1, 5, 25}, writeSurfaces, []string{
		"fit old.parquet",
		"predict --at a=8,b=8,c=8",
		"segment --objective 2s --prices prices.csv",
		"predict plan.json --input points.csv",
		"eet",
		"simulate plan.json --tasks {tasks}",
		"report old.parquet models.json plan.json eet.csv",
	}},
}

func main() {
	only := flag.String("only", "", "start, sizes or parameters")
	flag.Parse()
	if err := run(*only, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(only string, binaries []string) error {
	if len(binaries) == 0 {
		return errors.New("name a perfkit binary")
	}
	perfkit, err := filepath.Abs(binaries[0])
	if only == "" || only == "start" {
		err = cmp.Or(err, timeStarts(binaries))
	}
	for _, s := range suites {
		if err == nil && (only == "" || only == s.name) {
			err = s.time(perfkit)
		}
	}
	return err
}

// timeStarts has the programs take turns, so that a drift of the machine's speed reaches all alike.
func timeStarts(binaries []string) error {
	const runs = 200
	commands := [][]string{{"go", "version"}}
	for _, binary := range binaries {
		commands = append(commands, []string{binary, "--version"})
	}
	times := make([][]float64, len(commands))
	for run := range runs * len(commands) {
		i := run % len(commands)
		seconds, err := timeOnce("", commands[i])
		if err != nil {
			return err
		}
		times[i] = append(times[i], seconds)
	}
	fmt.Print("| Command | Time | Times that of `go version` |\n|---|---:|---:|\n")
	for i, words := range commands {
		median := list.Median(times[i])
		fmt.Printf("| `%s %s` | %s | %.2f |\n",
			filepath.Base(words[0]), words[1], units.Seconds(median), median/list.Median(times[0]))
	}
	fmt.Println()
	return nil
}

func (s suite) time(perfkit string) error {
	head, rows := "| Command | Functions: ", make([]string, len(s.lines))
	for _, functions := range s.scales {
		medians, err := s.timeAt(perfkit, functions)
		if err != nil {
			return err
		}
		head += fmt.Sprint(functions, " | ")
		for i, seconds := range medians {
			rows[i] += " " + units.Seconds(seconds) + " |"
		}
	}
	fmt.Printf("%s\n|---|%s\n", strings.TrimSpace(head), strings.Repeat("---:|", len(s.scales)))
	for i, line := range s.lines {
		fmt.Printf("| `%s` |%s\n", strings.ReplaceAll(line, "{tasks}", "N"), rows[i])
	}
	fmt.Println()
	return nil
}

// timeAt returns each command's median of five runs, or of three if it is slow.
func (s suite) timeAt(perfkit string, functions int) (medians []float64, err error) {
	dir, err := os.MkdirTemp("", "commands-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := cmp.Or(s.write(dir, functions), writePrices(dir)); err != nil {
		return nil, err
	}
	for _, line := range s.lines {
		words := strings.Fields(strings.ReplaceAll(line, "{tasks}", fmt.Sprint(1000*functions)))
		var times []float64
		for len(times) < 3 || len(times) < 5 && times[0] < 0.5 {
			seconds, err := timeOnce(dir, slices.Concat([]string{perfkit}, words))
			if err != nil {
				return nil, err
			}
			times = append(times, seconds)
		}
		medians = append(medians, list.Median(times))
	}
	return medians, nil
}

func timeOnce(dir string, words []string) (float64, error) {
	const answerIsNo = 3
	command := exec.Command(words[0], words[1:]...)
	command.Dir = dir
	began := time.Now()
	if output, err := command.CombinedOutput(); err != nil && command.ProcessState.ExitCode() != answerIsNo {
		return 0, fmt.Errorf("%s: %w\n%s", strings.Join(words, " "), err, output)
	}
	return time.Since(began).Seconds(), nil
}
