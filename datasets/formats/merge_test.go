package formats_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/internal/testkit"
)

func TestMerging(t *testing.T) {
	const header, three = "function,size,seconds\n", "f,1,1\nf,2,2\nf,3,3\n"
	goRuns := func(cpu string) string { return "cpu: " + cpu + "\nBenchmarkA/1 1 1 sec/op\nBenchmarkA/2 1 2 sec/op\n" }
	for name, c := range map[string]struct {
		a, b, want string
		opts       formats.Options
		warnings   []string
	}{
		"more runs": {a: header + "f,1,1\n", b: header + "f,1,1.1\ng,1,5\n",
			want: "f on local: 1=1 1=1.1\ng on local: 1=5\n"},
		"a size a file": {a: hyperfine("f 1|n=1"), b: hyperfine("f 2|n=2"), want: "f {n} on local: 1=1 2=1\n"},
		"no names": {a: "size,seconds\n1,1\n", b: "size,seconds\n1,2\n",
			want: "a/runs on local: 1=1\nb/runs on local: 1=2\n"},
		"a copy": {a: header + three, b: header + three, want: "f on local: 1=1 2=2 3=3\n",
			warnings: []string{"they count once"}},
		"a longer copy": {
			a: header + three, b: header + "f,5,5\n" + three + "f,4,4\n",
			want: "f on local: 1=1 2=2 3=3 5=5 4=4\n", warnings: []string{"they count once"},
		},
		"another speed": {a: header + "f,1,1\n", b: header + "f,1,3\n", want: "f on local: 1=1 1=3\n",
			warnings: []string{"3 times as long"}},
		"two machines": {a: goRuns("X"), b: goRuns("Y"), want: "A on X: 1=1 2=2\nA on Y: 1=1 2=2\n",
			warnings: []string{"means"}},
		"two machines called one": {
			a: goRuns("X"), b: goRuns("Y"), opts: formats.Options{Target: "ci"}, want: "A on ci: 1=1 2=2 1=1 2=2\n",
			warnings: []string{"means"},
		},
		"named machines with unlike cores": {
			a:    "BenchmarkA/n=1-2 1 1 sec/op\nBenchmarkA/n=2-2 1 2 sec/op\n",
			b:    "BenchmarkA/n=1-8 1 3 sec/op\nBenchmarkA/n=2-8 1 4 sec/op\n",
			opts: formats.Options{Targets: []string{"small", "large"}}, warnings: []string{"means"},
			want: "A on small: 1=1 2=2\nA on large: 1=3 2=4\n",
		},
		"a key for one file": {
			a: header + "f,1,1\n", b: "function,rows,cols,seconds\nf,2,7,2\n", opts: formats.Options{SizeKeys: []string{"rows"}},
			want: "f on local: 1=1 2=2\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			files := fstest.MapFS{"a/runs.txt": {Data: []byte(c.a)}, "b/runs.txt": {Data: []byte(c.b)}}
			if err := os.CopyFS(".", files); err != nil {
				t.Fatal(err)
			}
			curves, summary, err := formats.Read([]string{"a/runs.txt", "b/runs.txt"}, c.opts)
			if err != nil || describe(curves) != c.want {
				t.Errorf("%q, %v; want %q", describe(curves), err, c.want)
			}
			expectWarnings(t, summary, c.warnings...)
		})
	}
}

func TestAFileNamedTwiceCountsOnce(t *testing.T) {
	t.Parallel()
	path := testkit.File(t, "runs.csv", "size,seconds\n1,1\n")
	link := filepath.Join(t.TempDir(), "link.csv")
	if err := os.Symlink(path, link); err != nil {
		t.Fatal(err)
	}
	curves, summary, err := formats.Read([]string{path, link, "-", "-"},
		formats.Options{Stdin: strings.NewReader("size,seconds\n2,2\n")})
	if want := "runs on local: 1=1\nstdin on local: 2=2\n"; err != nil || describe(curves) != want {
		t.Errorf("%q, %v; want %q", describe(curves), err, want)
	}
	expectWarnings(t, summary, "link.csv is named twice", "- is named twice")
}

func mergeSetups(t *testing.T, a, b datasets.Setup) (datasets.Setup, error) {
	var paths []string
	for i, setup := range []datasets.Setup{a, b} {
		paths = append(paths, filepath.Join(t.TempDir(), "results.parquet"))
		curve := datasets.Curve{Function: "f", Target: "t", Setup: setup,
			Samples: []datasets.Sample{{Size: int64(8 + 4*i), Seconds: 1}}}
		if err := formats.Write(paths[i], []datasets.Curve{curve}); err != nil {
			t.Fatal(err)
		}
	}
	curves, _, err := formats.Read(paths, formats.Options{})
	if err != nil {
		return datasets.Setup{}, err
	}
	return curves[0].Setup, nil
}

func TestConflictingSetupsAreRefused(t *testing.T) {
	t.Parallel()
	known := everything()[0].Setup
	for cause, change := range map[string]func(*datasets.Setup){
		"price an hour (0 and 2)":        func(s *datasets.Setup) { s.USDPerHour = new(2.0) },
		"work (n^1.5 log n and n)":       func(s *datasets.Setup) { s.Work = datasets.Work{} },
		"step (64 and 2)":                func(s *datasets.Setup) { s.Step = 2 },
		"objective":                      func(s *datasets.Setup) { s.ObjectiveSeconds = 1 },
		"machine (8 cores and 2 cores)":  func(s *datasets.Setup) { s.Provenance.Machine = "2 cores" },
		"device (PoCL and real hardware": func(s *datasets.Setup) { s.Provenance.Simulated = "" },
		"version of the function":        func(s *datasets.Setup) { s.Provenance.Fingerprint = "f2" },
	} {
		other := known
		change(&other)
		_, err := mergeSetups(t, known, other)
		expectBadInput(t, err, cause)
	}
}

func TestSetupsFillEachOther(t *testing.T) {
	t.Parallel()
	want := everything()[0].Setup
	got, err := mergeSetups(t, datasets.Setup{}, want)
	want.Step = 0 // the sizes 8 and 12 are not multiples of 64
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}
