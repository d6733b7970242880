package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
)

var updateTables = flag.Bool("update-tables", false, "rewrite the transcripts in testdata/tables, to be checked by eye")

var (
	tableCommand = regexp.MustCompile(`(?m)^\$ (.*)$`)
	adviceLine   = regexp.MustCompile(`(?m)^  (--.*?)   # (.*)$`)
)

// TestTables runs the "$" lines of each transcript in testdata/tables among its files. Where a command gives advice,
// it follows every piece, as printed, until none is left. The transcript holds what each one leads to.
func TestTables(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("runs the binary some hundred times")
	}
	paths, _ := filepath.Glob("testdata/tables/*.txtar")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			s := transcript{t: t, dir: t.TempDir()}
			s.must(err)
			s.must(os.CopyFS(s.dir, os.DirFS(filepath.Dir(path))))
			s.must(txtar.Write(archive, s.dir))
			for _, command := range tableCommand.FindAllStringSubmatch(string(archive.Comment), -1) {
				s.line(0, "$ "+command[1])
				s.run(0, command[1])
				s.line(0, "")
			}
			if *updateTables {
				archive.Comment = s.text.Bytes()
				s.must(os.WriteFile(path, txtar.Format(archive), 0o666))
			}
			if diff := cmp.Diff(string(archive.Comment), s.text.String()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

type transcript struct {
	t    *testing.T
	dir  string
	text bytes.Buffer
}

func (s *transcript) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *transcript) line(depth int, text string) {
	s.text.WriteString(strings.TrimRight(strings.Repeat("    ", depth)+text, " ") + "\n")
}

// aboutReading matches what a command says of its tables, once wrapped lines are joined.
var aboutReading = regexp.MustCompile(
	`(?m)^(Read .*|warning: .*(left out|not used|one curve|runs failed).*|perfkit: .*)$`)

func (s *transcript) run(depth int, words string) {
	const deepest = 3
	if depth > deepest {
		s.t.Fatalf("the advice does not end: %s", words)
	}
	name, _, _ := strings.Cut(words, " ")
	output := map[string]string{"import": " -o -", "eet": " -o out.json --json"}[name]
	if output == "" {
		output = " --json"
	}
	command := exec.Command("sh", "-c", `"$0" `+words+output, binary())
	var stderr strings.Builder
	command.Dir, command.Stderr = s.dir, &stderr
	stdout, _ := command.Output()
	joined := regexp.MustCompile(`\n(?:(Read|Add|Next|Wrote|Using|Uncal|Calib|Comparing|warning:|perfkit:|  )|$)`).
		ReplaceAllString(stderr.String(), "\x00$1")
	joined = strings.NewReplacer("\n", " ", "\x00", "\n").Replace(joined)
	for _, said := range aboutReading.FindAllString(joined, -1) {
		if depth == 0 || !strings.HasPrefix(said, "Read") {
			s.line(depth, said)
		}
	}
	if status := command.ProcessState.ExitCode(); status != exitDone {
		s.line(depth, fmt.Sprint("exit ", status))
	}
	if len(stdout) > 0 {
		for _, result := range s.results(name, stdout) {
			s.line(depth, "= "+result)
		}
	}
	for _, advice := range adviceLine.FindAllStringSubmatch(joined, -1) {
		s.line(depth, "> "+advice[1]+"   # "+advice[2])
		if !strings.Contains(advice[1], "=NUMBER") { // a pattern, which a later command fills in
			s.run(depth+1, words+" "+advice[1])
		}
	}
}

// results boils a command's output down to the numbers that rest on its tables.
func (s *transcript) results(command string, stdout []byte) (lines []string) {
	if command == "import" {
		return s.curves(stdout)
	}
	var document struct {
		TaskTypes    []string `json:"task_types"`
		MachineTypes []string `json:"machine_types"`
		Seconds      [][]float64
		Mix          json.RawMessage
		USDPerHour   float64 `json:"usd_per_hour"`
		Makespan     float64 `json:"makespan_seconds"`
		Throughput   float64
		Regression   bool
		Predictions  []struct{ Size int64 }
		Calibration  struct {
			Overhead float64 `json:"overhead_seconds"`
		}
		Policies []struct {
			Makespan float64 `json:"makespan_seconds"`
		}
	}
	s.must(json.Unmarshal(stdout, &document))
	mix := strings.Join(strings.Fields(string(document.Mix)), "")
	switch command {
	case "eet":
		for i, task := range document.TaskTypes {
			lines = append(lines, fmt.Sprintf("%s on %q: %.3g", task, document.MachineTypes, document.Seconds[i]))
		}
		if mix != "" {
			lines = append(lines, "mix "+mix)
		}
	case "fleet":
		lines = append(lines, fmt.Sprintf("$%.6g/h", document.USDPerHour))
	case "heet":
		overhead := document.Calibration.Overhead
		lines = append(lines, fmt.Sprintf("%.3g/s with an overhead of %.2g s", document.Throughput, overhead))
		lines = append(lines, "mix "+mix)
	case "schedule":
		lines = append(lines, fmt.Sprintf("ends at %.6g s", document.Makespan))
	case "simulate":
		lines = append(lines, fmt.Sprintf("ends at %.6g s", document.Policies[0].Makespan))
	case "predict":
		lines = append(lines, fmt.Sprint("sizes ", document.Predictions))
	case "compare":
		lines = append(lines, fmt.Sprint("regression: ", document.Regression))
	}
	return lines
}

func (s *transcript) curves(stdout []byte) (lines []string) {
	rows, err := csv.NewReader(bytes.NewReader(stdout)).ReadAll()
	s.must(err)
	time := slices.Index(rows[0], "seconds")
	for _, row := range rows[1:] {
		name, result := row[0]+" on "+row[1]+":", row[time+1]
		if seconds, _ := strconv.ParseFloat(row[time], 64); result == "ok" {
			result = fmt.Sprintf("%.6g", seconds)
		}
		if len(lines) == 0 || !strings.HasPrefix(lines[len(lines)-1], name) {
			lines = append(lines, name)
		}
		lines[len(lines)-1] += " " + strings.Join(row[2:time], ",") + "=" + result
	}
	return lines
}
