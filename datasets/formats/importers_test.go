package formats_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/input"
)

// describe prints a line a curve: its names, then size=seconds or size=status for each sample.
func describe(curves []datasets.Curve) string {
	var out strings.Builder
	for _, curve := range curves {
		fmt.Fprintf(&out, "%s on %s:", curve.Function, curve.Target)
		for _, sample := range curve.Samples {
			at := strings.ReplaceAll(strings.Trim(fmt.Sprint(sample.Point().Values()), "[]"), " ", ",")
			if sample.Status == datasets.OK {
				fmt.Fprintf(&out, " %s=%.9g", at, sample.Seconds)
			} else {
				fmt.Fprintf(&out, " %s=%s", at, sample.Status)
			}
		}
		out.WriteString("\n")
	}
	return out.String()
}

// samples are small files in each tool's layout. NAME.want lists the curves of NAME,
// and after "warns:" a phrase of each warning that it must cause.
func samples(t testing.TB) (files, wants map[string]string) {
	archive, err := txtar.ParseFile("testdata/tools.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files, wants = map[string]string{}, map[string]string{}
	for _, file := range archive.Files {
		if name, ok := strings.CutSuffix(file.Name, ".want"); ok {
			wants[name] = string(file.Data)
		} else {
			files[file.Name] = string(file.Data)
		}
	}
	return files, wants
}

func TestImporters(t *testing.T) {
	t.Parallel()
	files, wants := samples(t)
	for form, resave := range map[string]func(string) string{
		"as written":    func(text string) string { return text },
		"saved on a PC": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"UTF-16": func(text string) string {
			return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"
		},
	} {
		dir := t.TempDir()
		for name, content := range files {
			if !strings.Contains(name, "/") { // nobody saves the files inside a Criterion folder
				content = resave(content)
			}
			path := filepath.Join(dir, name)
			err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666))
			if err != nil {
				t.Fatal(err)
			}
		}
		for name, want := range wants {
			t.Run(name+" "+form, func(t *testing.T) {
				curves, summary, err := formats.Read([]string{filepath.Join(dir, name)}, formats.Options{})
				if err != nil {
					t.Fatal(err)
				}
				want, phrases, _ := strings.Cut(want, "warns:\n")
				if diff := cmp.Diff(want, describe(curves)); diff != "" {
					t.Errorf("(-want +got):\n%s", diff)
				}
				expectWarnings(t, summary, slices.Collect(strings.Lines(phrases))...)
			})
		}
	}
}

func expectWarnings(t *testing.T, summary formats.Summary, phrases ...string) {
	t.Helper()
	if len(summary.Warnings) != len(phrases) {
		t.Fatalf("warnings %q, want %q", summary.Warnings, phrases)
	}
	for i, phrase := range phrases {
		if !strings.Contains(summary.Warnings[i], strings.TrimSpace(phrase)) {
			t.Errorf("warning %q, want one that says %q", summary.Warnings[i], phrase)
		}
	}
}

// hyperfine lists one run of a second for each "command|key=value|key=value".
func hyperfine(entries ...string) string {
	var results []string
	for _, entry := range entries {
		command, parameters, _ := strings.Cut(entry, "|")
		parameters = strings.NewReplacer("=", `": "`, "|", `", "`).Replace(parameters)
		results = append(results, fmt.Sprintf(`{"command": %q, "times": [1], "parameters": {"%s"}}`, command, parameters))
	}
	return `{"results": [` + strings.Join(results, ",") + "]}"
}

func TestOptionsSettleWhatAFileLeavesOpen(t *testing.T) {
	t.Parallel()
	type options = formats.Options
	for _, c := range []struct {
		data    string
		refusal string // without options; "" if the file is read, but otherwise
		opts    options
		want    string
	}{
		{hyperfine("f 64K|n=64K", "f 1M|n=1M"), "Options.SizeBase", options{SizeBase: 1024},
			"f {n} on local: 65536=1 1048576=1\n"},
		{hyperfine("f 5|n=5"), "name one of n with Options.SizeKeys", options{SizeKeys: []string{"N"}},
			"f {n} on local: 5=1\n"},
		{hyperfine("f 1|threads=1", "f 2|threads=2"), "no benchmark has a number", options{SizeKeys: []string{"threads"}},
			"f {threads} on local: 1=1 2=1\n"},
		{
			hyperfine("f 1 7|n=1|k=7", "f 2 8|n=2|k=8"), "pass Options.SizeKeys=k or Options.SizeKeys=n",
			options{SizeKeys: []string{"n"}}, "f {n} 7 on local: 1=1\nf {n} 8 on local: 2=1\n",
		},
		{
			hyperfine("f 1 7|n=1|k=7", "f 2 8|n=2|k=8"), "Options.SizeKeys",
			options{TargetKey: "k", Function: "g"}, "g on k=7: 1=1\ng on k=8: 2=1\n",
		},
		{"BenchmarkA/1K 1 2 ns/op\nBenchmarkA/2K 1 3 ns/op\n", "", options{SizeBase: 1024, Target: "x"},
			"A on x: 1024=2e-09 2048=3e-09\n"},
		{"PARAMETER n\nPOINTS 1 2\nDATA 3\nDATA 4\n", "", options{Unit: 1e-3}, "runs on local: 1=0.003 2=0.004\n"},
		{"PARAMETER n\nPOINTS 1 2\nMETRIC cost\nDATA 3\nDATA 4\n", `of "cost", with Options.Metric`,
			options{Metric: "cost"}, "runs on local: 1=3 2=4\n"},
		{"size,time\n1,2\n", "states no unit", options{Unit: 1e-3}, "runs on local: 1=0.002\n"},
		{"size,time (s)\n1,2\n", "", options{Unit: 1e-3}, "runs on local: 1=2\n"},
		{"rows,cols,seconds\n1,2,3\n", `called "size"`,
			options{SizeKeys: []string{"cols"}}, "runs on local: 2=3\n"},
		{"threads,seconds\n1,2\n", `called "size"`,
			options{SizeKeys: []string{"threads"}}, "runs on local: 1=2\n"},
		{"size,cpu,gpu\n1,2,3\n", "states no unit", options{Unit: 1}, "runs on cpu: 1=2\nruns on gpu: 1=3\n"},
		{"size,seconds,cpu_ms\n1,2,3\n", "", options{Metric: "cpu"}, "runs on local: 1=0.003\n"},
		{"size,seconds,tile\n1,2,8\n1,3,16\n", "", options{By: []string{"tile"}},
			"runs/tile=8 on local: 1=2\nruns/tile=16 on local: 1=3\n"},
		{"size,seconds,threads\n1,2,8\n1,3,16\n", "", options{TargetKey: "threads"},
			"runs on threads=8: 1=2\nruns on threads=16: 1=3\n"},
	} {
		if _, _, err := formats.Decode("runs.txt", []byte(c.data), options{}); c.refusal != "" {
			expectBadInput(t, err, c.refusal)
		} else if err != nil {
			t.Errorf("%s: %v", c.data, err)
		}
		if curves, _, err := formats.Decode("runs.txt", []byte(c.data), c.opts); err != nil || describe(curves) != c.want {
			t.Errorf("%s with %+v: %q, %v; want %q", c.data, c.opts, describe(curves), err, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	files, _ := samples(t)
	for _, c := range []struct {
		data, want string
		opts       formats.Options
	}{
		{data: hyperfine("f 0.5|n=0.5", "f 1|n=1"), want: "size 0.5 is not a whole number"},
		{data: hyperfine("f -1|n=-1", "f 1|n=1"), want: "size -1 is not positive"},
		{data: hyperfine("f 1|size=1"), want: `did you mean "size"?`, opts: formats.Options{SizeKeys: []string{"szie"}}},
		{data: hyperfine("f a|n=a"), want: `"a" is not a number`, opts: formats.Options{SizeKeys: []string{"n"}}},
		{data: hyperfine("f 1|n=1", "f 2|n=2", "g 1|n=1", "g 2|n=2"), want: "would join the functions",
			opts: formats.Options{Function: "h"}},
		{data: "target,size,seconds\na,1,1\nb,1,1\n", want: "would join the targets", opts: formats.Options{Target: "c"}},
		{data: "size,seconds\n1,1\n", want: `no column is called "gpu", to be the target`,
			opts: formats.Options{TargetKey: "gpu"}},
		{data: `{"results": [{"command": "f", "times": [1, 2], "exit_codes": [0]}]}`, want: "not as many as its exit codes"},
		{data: "{\"results\": [\n{\"command\": \"f\", \"times\": [1,", want: "runs.txt:2: not valid JSON"},
		{data: "{\"date\": 1,\n\"host\": tru", want: "runs.txt:2: not valid JSON"},
		{data: `{"version": 1, "models": []}`, want: "this JSON is not the results of"},
		{data: `[{"size": 1}]`, want: "this JSON is not the results of"},
		{data: "{\"results\": [{\"command\": \"gr\xf6\xdfe\"}]}", want: "runs.txt:1: the line is not UTF-8"},
		{data: "{\"params\": {\"n\": 1}, \"value\": 1}\n{\"params\": {\"n\": 2}, \"value\": -1}\n", want: "runs.txt:2: "},
		{data: "{\"params\": {\"n\": 1}, \"value\": 1}\n\n{\"params\": {", want: "runs.txt:3: not valid JSON"},
		{data: "PARAMETER n\nPOINTS 1 2\nDATA 1\nREGION b\n", want: "runs.txt:4: only 1 DATA lines came for the 2 POINTS"},
		{data: "PARAMETER n\nPOINTS 1\nDATA 1\nDATA 2\n", want: "runs.txt:4: more DATA lines"},
		{data: "PARAMETER n\nPOINTS 1 2\nDATA 0,5\n", want: "runs.txt:3: 0,5 is not a number"},
		{data: "PARAMETER n p\nPOINTS (1 2) (3)\n", want: "a point has 1 values, but there are 2 parameters"},
		{data: strings.Replace(files["scale.node1"], "45", "44", 1), want: "version 44"},
		{data: strings.Join(strings.SplitAfter(files["scale.node1"], "\n")[:14], ""), want: "cut short"},
		{data: "size,seconds\n1,-2\n", want: "runs.txt:2: a time of -2 s is not possible"},
		{data: "function,size,seconds\nf,1,2\n,2,3\n", want: `runs.txt:3: the cell in column "function" is empty`},
		{data: "size,seconds,status\n1,2,ok\n2,0.00", want: "runs.txt:3: the row ends before its status"},
		{data: "size,seconds,status\n1,2,running\n", want: `status "running" is not one of`},
		{data: `{"context": {}, "benchmarks": [{"name": ` + strings.Repeat("[", 1<<22), want: "exceeded max depth"},
		{data: "command,mean,stddev,median,user,system\nf,1,0,1,1,0\n", want: "--export-json"},
		{data: "Benchmark 1: f\n\n{\"results\": []}", want: "runs.txt:3: JSON begins here"},
		{data: "n,bytes,seconds\n5,1024,1\n", want: `the size could be "n" or "bytes"`},
		{data: "Dear diary\n", want: "not a format that perfkit reads"},
		{data: "\x1f\x8b\x08", want: "compressed"},
	} {
		_, _, err := formats.Decode("runs.txt", []byte(c.data), c.opts)
		expectBadInput(t, err, c.want)
	}
}

func TestLargeJMHHistogramKeepsItsShape(t *testing.T) {
	t.Parallel()
	const result = `{"benchmark": "b", "mode": "sample", "params": {"n": "%d"},
		"primaryMetric": {"scoreUnit": "s/op", "rawDataHistogram": [[[[9, 1e9], [1, 3e9]]]]}}`
	curves, _, err := formats.Decode("jmh.json", fmt.Appendf(nil, "["+result+","+result+"]", 1, 2), formats.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if text := describe(curves); strings.Count(text, " 1=1") != 7500 || strings.Count(text, " 1=9") != 2500 {
		t.Errorf("%d fast and %d slow runs", strings.Count(text, " 1=1"), strings.Count(text, " 1=9"))
	}
}

// checkDecode holds for any bytes at all: they are refused as bad input, or give sound samples.
func checkDecode(t *testing.T, data []byte) {
	curves, _, err := formats.Decode("any.host", data, formats.Options{})
	if err != nil && !input.Is(err) {
		t.Fatalf("%v is not marked as bad input", err)
	}
	for _, curve := range curves {
		for _, s := range curve.Samples {
			values := s.Point().Values()
			if len(values) != len(curve.Setup.Params.Names()) || slices.Min(values) < 1 || slices.Max(values) > 1<<53 ||
				!(s.Seconds >= 0 && s.Seconds <= math.MaxFloat64) ||
				s.Seconds == 0 && s.Status == datasets.OK ||
				curve.Function == "" || curve.Target == "" || !utf8.ValidString(curve.Function+curve.Target) {
				t.Fatalf("%q on %q has the sample %+v", curve.Function, curve.Target, s)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	files, _ := samples(f)
	for _, content := range files {
		f.Add([]byte(content))
	}
	f.Fuzz(checkDecode)
}

func TestANullInGoogleBenchmarkIsNoValue(t *testing.T) {
	t.Parallel()
	const row = `{"name": "a/%d", "real_time": %s, "time_unit": "s", "bytes": null}`
	data := fmt.Appendf(nil, `{"context": {}, "benchmarks": [`+row+","+row+","+row+"]}", 1, "1", 2, "null", 4, "4")
	curves, summary, err := formats.Decode("b.json", data, formats.Options{})
	if err != nil || describe(curves) != "a on local: 1=1 4=4\n" || summary.Files[0].NoTime != 1 {
		t.Errorf("got %q, %+v, %v", describe(curves), summary, err)
	}
}
