package formats_test

import (
	"encoding/csv"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/internal/units"
)

// optionsOf reads options as the messages spell them.
func optionsOf(t *testing.T, line string) (opts formats.Options) {
	flags := flag.NewFlagSet("import", flag.ContinueOnError)
	flags.Int64Var(&opts.SizeBase, "SizeBase", 0, "")
	flags.StringVar(&opts.TargetKey, "TargetKey", "", "")
	flags.StringVar(&opts.Metric, "Metric", "", "")
	flags.Func("SizeKeys", "", func(key string) error { opts.SizeKeys = []string{key}; return nil })
	flags.Func("Params", "", func(names string) error { opts.Params = strings.Split(names, ","); return nil })
	flags.Func("By", "", func(key string) error { opts.By = []string{key}; return nil })
	flags.Func("Unit", "", func(name string) (err error) { opts.Unit, err = units.ParseTimeUnit(name); return err })
	flags.Func("SuccessCodes", "", func(list string) error {
		for word := range strings.SplitSeq(list, ",") {
			code, err := strconv.Atoi(word)
			if err != nil {
				return err
			}
			opts.SuccessCodes = append(opts.SuccessCodes, code)
		}
		return nil
	})
	splitter := csv.NewReader(strings.NewReader("import" + strings.ReplaceAll(line, "Options.", "-")))
	splitter.Comma = ' '
	words, err := splitter.Read()
	if err == nil {
		err = flags.Parse(words[1:])
	}
	if err != nil {
		t.Fatal(err)
	}
	return opts
}

var (
	equalRuns   = regexp.MustCompile(`( \d+=[^ *\n]+)\*(\d)`)
	advisedFlag = regexp.MustCompile(`Options\.(SizeKeys|SizeBase)=[\w.]+`)
)

func TestToolCases(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile("testdata/cases.txtar")
	dir := t.TempDir()
	if err == nil {
		err = txtar.Write(archive, dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		name, isWant := strings.CutSuffix(file.Name, ".want")
		if !isWant {
			continue
		}
		for _, block := range strings.Split(string(file.Data), "$")[1:] {
			flags, want, _ := strings.Cut(block, "\n")
			t.Run(name+flags, func(t *testing.T) {
				curves, summary, err := formats.Read([]string{filepath.Join(dir, name)}, optionsOf(t, flags))
				if cause, refused := strings.CutPrefix(want, "refused: "); refused {
					expectBadInput(t, err, strings.TrimSpace(cause))
					for _, advice := range advisedFlag.FindAllString(fmt.Sprint(err), -1) {
						if !strings.Contains(string(file.Data), "$ "+advice+"\n") {
							t.Errorf("no case follows the advice %s", advice)
						}
					}
					return
				}
				if err != nil {
					t.Fatal(err)
				}
				want, warning, _ := strings.Cut(want, "warns: ")
				want = equalRuns.ReplaceAllStringFunc(want, func(runs string) string {
					return strings.Repeat(runs[:len(runs)-2], int(runs[len(runs)-1]-'0'))
				})
				if diff := cmp.Diff(want, describe(curves)); diff != "" {
					t.Errorf("(-want +got):\n%s", diff)
				}
				if !strings.Contains(strings.Join(summary.Warnings, "\n"), strings.TrimSpace(warning)) {
					t.Errorf("no warning says %q: %q", warning, summary.Warnings)
				}
			})
		}
	}
}

// A file that is cut short, or has lost or changed a part, is refused as bad input or gives sound samples.
func TestDamagedToolFiles(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("testdata/cases.txtar")
	if err != nil {
		t.Fatal(err)
	}
	random, trials := rand.New(rand.NewPCG(1, 2)), 20
	if testing.Short() {
		trials = 2
	}
	for _, file := range txtar.Parse(data).Files {
		for i := 0; i < trials && !strings.HasSuffix(file.Name, ".want"); i++ {
			from := random.IntN(len(file.Data))
			to := min(len(file.Data), from+random.IntN(20))
			checkDecode(t, file.Data[:from])
			checkDecode(t, slices.Concat(file.Data[:from], file.Data[to:]))
			checkDecode(t, slices.Concat(file.Data[:to], file.Data[random.IntN(len(file.Data)):]))
		}
	}
}
