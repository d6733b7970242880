package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
)

// read returns the curves of the files that a pattern matches.
func (r *rig) read(pattern string) []datasets.Curve {
	r.Helper()
	paths, err := filepath.Glob(r.path(pattern))
	r.must(err)
	curves, _, err := formats.Read(paths, formats.Options{})
	r.must(err)
	return curves
}

func (r *rig) expectSeconds(pattern string, want ...float64) {
	r.Helper()
	var got []float64
	for _, curve := range r.read(pattern) {
		got = append(got, curve.Samples[0].Seconds)
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.Errorf("%s has curves of %v seconds, want %v", pattern, got, want)
	}
}

func TestRunMeasuresAnewAfterAnyEditAndKeepsTheOldRuns(t *testing.T) {
	notInShort(t)
	t.Parallel()
	const one, two = "echo perfkit: seconds=1\n", "echo perfkit: seconds=2\n"
	for name, test := range map[string]struct{ keys, edited string }{
		"an imported module":   {"command: sh main.sh", "fn/lib/cost.sh"},
		"a file never named":   {`command: [sh, -c, 'sh Make*']`, "fn/Makefile"},
		"data elsewhere":       {`command: [sh, -c, 'cat ../data/a.txt | sh']`, "data/a.txt"},
		"data for each size":   {`command: [sh, -c, 'sh <../data/{size}.txt']`, "data/1.txt"},
		"a folder in a flag":   {`command: [sh, -c, 'sh ${0#*=}/a.txt', --in=../data]`, "data/a.txt"},
		"a folder in env":      {"env: {IN: ../data}\ncommand: [sh, -c, 'sh $IN/a.txt']", "data/a.txt"},
		"an inherited folder":  {`command: [sh, -c, 'sh ${INHERITED}/a.txt']`, "data/a.txt"},
		"a script's neighbour": {"command: sh ../app/main.sh", "app/cost"},
		"a linked folder":      {`command: [sh, -c, 'sh link/*']`, "data/a.txt"},
		"a build's source":     {"build: cp source built\ncommand: sh built", "fn/source"},
		"what prepare reads":   {"prepare: cp ../data/a.txt {dir}\ncommand: sh {dir}/a.txt", "data/a.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, asProcess)
			r.write("fn/perfkit.yaml", "sizes: [1]\nobjective: 1500ms\n"+test.keys)
			r.env = append(r.env, "INHERITED=../data")
			r.write("fn/main.sh", ". lib/cost.sh")
			r.write("app/main.sh", ". ../app/cost")
			r.write(test.edited, one)
			if name == "a linked folder" {
				r.must(os.Symlink("../data", r.path("fn/link")))
				r.must(os.Symlink(".", r.path("fn/loop")))
			}
			r.perfkit(0, "run", "fn")
			r.write(test.edited, one) // as a new checkout does
			r.expect(r.perfkit(0, "run", "fn"), `Reused \d+ runs .*no change in .* files \(\d+ checked, in `)

			before, err := os.Stat(r.path(test.edited))
			r.must(err)
			r.write(test.edited, two)
			r.must(os.Chtimes(r.path(test.edited), before.ModTime(), before.ModTime()))
			r.expect(r.perfkit(3, "run", "fn"),
				"anew, because .*"+filepath.Base(test.edited)+" has changed.*kept in out/earlier-runs/")
			r.expectSeconds("out/results.parquet", 2)
			r.expectSeconds("out/earlier-runs/*", 1)
			r.expect(r.perfkit(3, "run", "fn"), "Reused")
		})
	}
}

func TestWhatIsWrittenAsideOrOnlyPlansDoesNotCount(t *testing.T) {
	notInShort(t)
	t.Parallel()
	r := newRig(t, asProcess)
	const spec = `sizes: [1, 2, 3]
build: sh -c 'echo $$ > built'
prepare: sh -c 'echo $$ > prepared-{size}'
command: [sh, -c, 'echo >> log; echo $$ > result-{size}; echo perfkit: seconds={size}']
`
	r.write("log", "from a run by hand")
	r.write("built", "by hand")
	r.write("perfkit.yaml", spec)
	r.perfkit(0, "run")
	for _, step := range []func(){
		func() { r.write("perfkit.yaml", spec+"price: 2/h\nobjective: 5s\n") },
		func() { r.perfkit(0, "fit", "out/results.parquet", "-o", "mine.json") },
		func() { r.perfkit(0, "eet", "mine.json", "--format", "e2c") },
		func() { r.must(os.Remove(r.path("log"))) },
		func() { r.write(".git/index", "x") },
		func() { r.finish(r.startProgram("sh", "-c", binary()+" run --json > answer.json"), 0) },
	} {
		step()
		r.expect(r.perfkit(0, "run"), "Reused")
	}
	r.expect(fmt.Sprint(len(r.read("out/earlier-runs/*"))), "^0$")
	r.write("perfkit.yaml", strings.Replace(spec, "> built", ">> built", 1))
	r.expect(r.perfkit(0, "run"), "anew, because its files, its build or its environment have changed")
}

func TestAnInheritedVariableCountsIfItIsKnownToBeRead(t *testing.T) {
	notInShort(t)
	t.Parallel()
	r := newRig(t, asProcess)
	r.write("perfkit.yaml", "sizes: [1]\ncommand: [sh, -c, 'echo perfkit: seconds=${LEVEL:-1}']")
	r.perfkit(0, "run")
	for _, step := range [][2]string{
		{"UNRELATED=1", "Reused"}, {"LEVEL=2", "anew"}, {"LEVEL=2", "Reused"}, {"OMP_NUM_THREADS=77", "anew"},
	} {
		r.env = append(r.env, step[0])
		r.expect(r.perfkit(0, "run"), step[1])
	}
	r.expectSeconds("out/results.parquet", 2)
}

func TestAnEditDuringAProfileIsNotTakenForTheFunctionsOwn(t *testing.T) {
	t.Parallel()
	r := newRig(t, asProcess)
	r.write("perfkit.yaml", "sizes: [1, 2]\ncommand: sh f.sh")
	// From its second call on, the function waits for the edit.
	r.write("f.sh", `echo '{}' >> calls
test $(wc -l < calls) = 1 || until grep -q 2 data; do sleep 0.01; done
echo perfkit: seconds=$(cat data)`)
	r.write("data", "1")
	s := r.start("run")
	r.awaitCalls(2)
	r.write("data", "2")
	r.expect(r.finish(s, 0), "data changed while it was measured")
	r.expect(r.perfkit(0, "run"), "anew, because .*data has changed")
	r.expectSeconds("out/results.parquet", 2)
}

func TestEachTargetIsHeldToTheFilesThatItRanWith(t *testing.T) {
	t.Parallel()
	r := newRig(t, asProcess)
	r.write("perfkit.yaml", "sizes: [1]\ncommand: [sh, -c, 'echo perfkit: seconds=$(cat d*)']\ntargets: {a: , b: }")
	r.write("data", "1")
	r.perfkit(0, "run")
	r.write("data", "2")
	r.perfkit(0, "run", "--target", "a")
	r.expect(r.perfkit(0, "run"), "on b anew", `Reused \d+ runs of \S+ on a`)
	r.expectSeconds("out/results.parquet", 2, 2)
	r.expectSeconds("out/earlier-runs/*", 1, 1)
}

func TestAnEditThatBreaksTheFunctionLosesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, asProcess)
	r.write("perfkit.yaml", "sizes: [1]\ncommand: sh benchmark")
	r.write("benchmark", "echo perfkit: seconds=1")
	r.perfkit(0, "run")
	r.write("benchmark", "exit 1")
	r.perfkit(1, "run")
	r.expectSeconds("out/results.parquet", 1)
	r.write("benchmark", "echo perfkit: seconds=1")
	r.expect(r.perfkit(0, "run"), "Reused")
	r.write("benchmark", "echo perfkit: seconds=2")
	r.perfkit(0, "run")
	r.expectSeconds("out/earlier-runs/*", 1)
	r.expect(r.perfkit(0, "run"), "Reused")
}

func TestForceReplacesOnlyTheFunctionsGiven(t *testing.T) {
	notInShort(t)
	t.Parallel()
	r := newRig(t, asProcess)
	spec := func(name, script, keys string) {
		r.write(name+"/perfkit.yaml", "sizes: [1]\ncommand: sh f.sh\n"+keys)
		r.write(name+"/f.sh", script)
	}
	spec("a", "echo perfkit: seconds=1", "")
	spec("b", "echo perfkit: seconds=2", "targets: {x: {}, y: {}}")
	r.perfkit(0, "run", "a", "b")
	spec("b", "exit 1", "")
	r.perfkit(1, "run", "b", "--force")
	r.expectSeconds("out/results.parquet", 1, 2, 2)
	spec("b", "echo perfkit: seconds=3", "")
	r.perfkit(0, "run", "b", "--force")
	r.expectSeconds("out/results.parquet", 1, 3)
	r.expect(r.perfkit(0, "run", "a"), "Reused")

	r.write("out/results.parquet", "PAR1 damaged")
	r.expect(r.perfkit(2, "run", "a"), "--force")
	r.perfkit(0, "run", "a", "--force")
}

func TestRunsAreNotReusedUnlessTheFilesCanBeChecked(t *testing.T) {
	notInShort(t)
	t.Parallel()
	r := newRig(t, asProcess)
	run := []string{"run", "--sizes", "1", "--", "echo", "perfkit: seconds={size}"}
	r.perfkit(0, run...)
	r.must(os.Remove(r.path("out/.results.parquet.files")))
	r.expect(r.perfkit(0, run...), "anew, because nothing records what its files were")

	r.write("many/0", "")
	for i := range 50_000 {
		r.must(os.Link(r.path("many/0"), r.path(fmt.Sprint("many/", i+1))))
	}
	r.expect(r.perfkit(0, run...), "anew, because its files cannot be checked: .* the limit of")
	resume := append([]string{"run", "--resume"}, run[1:]...)
	r.expect(r.perfkit(0, resume...), "Reused", "warning: .* although its files cannot be checked")
	r.write(".perfkitignore", "many")
	r.perfkit(0, run...)
	r.expect(r.perfkit(0, run...), "Reused")
}

func TestALargerBudgetOrTighterAccuracyInTheSpecMeasuresOn(t *testing.T) {
	notInShort(t)
	t.Parallel()
	for _, test := range [][2]string{
		{"budget: 100ms\naccuracy: 0.01%", "budget: 3s\naccuracy: 0.01%"},
		{"budget: 3s\naccuracy: 50%", "budget: 3s\naccuracy: 0.01%"},
	} {
		t.Run(test[0], func(t *testing.T) {
			t.Parallel()
			r := newRig(t, asProcess)
			runsWith := func(keys string) int {
				r.write("perfkit.yaml", "sizes: [1]\ncommand: [sh, -c, 'echo perfkit: seconds=1.0$(($$ % 10))']\n"+keys)
				r.perfkit(0, "run")
				r.expectSeconds("out/earlier-runs/*")
				return len(r.read("out/results.parquet")[0].Samples)
			}
			runs := []int{runsWith(test[0]), runsWith(test[0]), runsWith(test[1]), runsWith(test[1]), runsWith(test[0])}
			if runs[1] != runs[0] || runs[2] <= runs[0] || runs[3] != runs[2] || runs[4] != runs[2] {
				t.Errorf("the counts of runs were %v, and only the third should be higher", runs)
			}
		})
	}
}
