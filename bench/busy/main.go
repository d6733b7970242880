// Busy judges perfkit on a machine that three CPU-bound neighbours use on and off.
//
//	go build ./cmd/perfkit && taskset -c 0,1 go run ./bench/busy -perfkit ./perfkit
//
// It has these parts, which -only chooses among:
//
//	pairs      perfkit compare --old --new, on a program against itself and against 15% more work
//	hyperfine  hyperfine old new, on the same trials
//	apart      two separate profiles and perfkit compare, on the same trials
//	model      the model of that program under the load, against the idle one
//	cost       what it adds to a run to watch its waits; run this part from the repository's root
//
// A trial takes about 5 s for pairs, 13 s for hyperfine and 6 s for apart. Run nothing else meanwhile.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"
)

// bench is one run of the program.
type bench struct {
	perfkit, self, dir string
	trials, neighbours int
	sizes              string
	budget             time.Duration
}

func main() {
	if playRole(os.Args[1:]) {
		return
	}
	var b bench
	flag.StringVar(&b.perfkit, "perfkit", "perfkit", "the perfkit binary")
	flag.IntVar(&b.trials, "trials", 20, "how many times to compare each way")
	flag.IntVar(&b.neighbours, "neighbours", 3, "how many neighbours come and go")
	flag.StringVar(&b.sizes, "sizes", oneSize, "the sizes for perfkit compare; a size is about a microsecond of work")
	flag.DurationVar(&b.budget, "budget", 5500*time.Millisecond, "the budget of a comparison in pairs")
	only := flag.String("only", "pairs,hyperfine,apart,model,cost", "the parts to run")
	flag.Parse()
	if err := b.run(strings.Split(*only, ",")); err != nil {
		log.Fatal(err)
	}
}

func (b bench) run(parts []string) (err error) {
	b.self, err = os.Executable()
	if err != nil {
		return err
	}
	b.dir, err = os.MkdirTemp("", "busy")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	all := map[string]func() error{
		"pairs":     func() error { return b.gate(b.pairs, "perfkit compare --old --new") },
		"hyperfine": func() error { return b.gate(b.hyperfine, hyperfineRules...) },
		"apart":     func() error { return b.gate(b.apart, "perfkit compare, two profiles") },
		"model":     b.model,
		"cost":      cost,
	}
	if at := slices.IndexFunc(parts, func(part string) bool { return all[part] == nil }); at >= 0 || b.trials < 1 {
		return errors.New("-only takes pairs, hyperfine, apart, model and cost, and -trials a count above 0")
	}
	fmt.Printf("%d neighbours on %d cores\n", b.neighbours, runtime.NumCPU())
	for _, part := range parts {
		fmt.Println()
		if err := all[part](); err != nil {
			return fmt.Errorf("%s: %w", part, err)
		}
	}
	return nil
}

// output runs a program and returns its stdout. perfkit's status for a regression is no error.
func output(program string, args ...string) ([]byte, error) {
	const regression = 3
	out, err := exec.Command(program, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() != regression {
		return nil, fmt.Errorf("%s: %w\n%s%s", program, err, out, exit.Stderr)
	} else if !ok && err != nil {
		return nil, err
	}
	return out, nil
}

// cost runs the timer's benchmarks, since only the timer can tell its watching from the rest of a run.
func cost() error {
	out, err := output("go", "test", "-run=^$", "-bench=Watching", "./harness/internal/timer")
	for line := range strings.Lines(string(out)) {
		if strings.HasPrefix(line, "Benchmark") {
			fmt.Print(line)
		}
	}
	return err
}
