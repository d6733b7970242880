package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/needs"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/segment"
)

func (r *rig) plan(folder string) *segment.Function {
	r.Helper()
	plan, err := segment.Load(r.path(folder + "/plan.json"))
	r.must(err)
	return plan.Functions[0]
}

func TestSizesPastTheBudgetAreUnmeasuredUntilTheAdviceIsFollowed(t *testing.T) {
	notInShort(t)
	t.Parallel()
	r := newRig(t, asProcess)
	r.env = append(r.env, "PATH="+binDir+":"+os.Getenv("PATH"))
	r.write("perfkit.yaml", "sizes: 1..600\nobjective: 10s\nbudget: 400ms\naccuracy: 20%\n"+
		"command: sh -c 'sleep {size}e-3'\n")
	output := r.perfkit(exitAnswerNo, "run")
	segments := r.plan("out").Segments
	if last := segments[len(segments)-1]; !last.Unmeasured || last.Max != 600 || strings.Contains(output, "infeasible") {
		t.Fatalf("the last segment is %+v:\n%s", last, output)
	}
	page, _ := os.ReadFile(r.path("out/report.html"))
	r.expect(string(page), `to 600 are unmeasured`, `perfkit run --budget`)
	advice := regexp.MustCompile(`perfkit run --budget \d+s`).FindString(r.perfkit(exitAnswerNo, "segment",
		"out/models.json"))
	r.finish(r.startProgram("sh", "-c", advice), exitDone)
}

// firstCalls is a worker whose first call at each size takes longer by %s, given its usual time s and its size n.
const firstCalls = `import json, sys
seen: set[int] = set()
for line in sys.stdin:
    request = json.loads(line)
    n = request["size"]
    s = 0.004 + n * 2e-6
    s += 0 if n in seen else %s
    seen.add(n)
    print(json.dumps({"id": request["id"], "seconds": s}), flush=True)
`

func TestSlowFirstCallsLoseNoSizeAndSlowNoOther(t *testing.T) {
	notInShort(t)
	t.Parallel()
	needs.Program(t, "python3", "python3")
	for _, extra := range []string{"min(s, 0.1)", "(s if n <= 20000 else 0)"} {
		r := newRig(t, asProcess)
		r.write("w.py", fmt.Sprintf(firstCalls, extra))
		r.perfkit(exitDone, "run", "--worker", "--sizes", "1k..1M", "--objective", "3s", "--", "python3", "w.py")
		if last := r.plan("out").Segments[0]; last.Max != 1e6 || math.Abs(last.Seconds/2.004-1) > 0.06 {
			t.Errorf("with first calls longer by %s, the plan is %+v", extra, last)
		}
	}
}

func TestASlowStartOfTheMachineIsNotWarmup(t *testing.T) {
	t.Parallel()
	r := newRig(t, asProcess)
	r.write("f.sh", `echo >> calls; echo "perfkit: seconds=$(( (150 + $1) * ($(wc -l < calls) <= 17 ? 2 : 1) ))e-3"`)
	r.perfkit(exitDone, "run", "--sizes", "100..1000", "--objective", "5s", "-o", ".", "--", "sh", "f.sh", "{size}")
	if _, highest := r.plan(".").Domain(); highest != 1000 || len(withStatus(r.curves()[0], datasets.Warmup)) > 0 {
		t.Errorf("the plan ends at %d, and the warm-up is %v", highest, withStatus(r.curves()[0], datasets.Warmup))
	}
}

func TestOneHangInFiveIsInfeasibleMissedAndARegression(t *testing.T) {
	notInShort(t)
	t.Parallel()
	r := newRig(t, asProcess)
	r.write("f.sh", `echo >> calls; [ $(($(wc -l < calls) % 5)) = 4 ] && [ "$2" = hang ] && sleep 30
echo "perfkit: seconds=$1e-5"`)
	run := func(status int, mode string) string {
		return r.perfkit(status, "run", "--sizes", "1..1000", "--timeout", "300ms", "--objective", "100ms", "--name", "f",
			"-o", mode, "--", "sh", "f.sh", "{size}", mode)
	}
	run(exitDone, "good")
	r.expect(run(exitAnswerNo, "hang"), `1 +1k +infeasible`, `local fails (1[7-9]|2[0-3])% of its calls`)
	r.expect(r.perfkit(exitDone, "simulate", "hang"), `local alone .* (1[7-9]|2[0-3])% `)
	r.expect(r.perfkit(exitAnswerNo, "compare", "good", "hang", "--markdown"), `\*\*Regression`, `fails more`)
	r.expect(r.perfkit(exitDone, "predict", "hang/models.json", "--size", "10", "--json"), `"failure_rate": 0\.[12]`)
	r.expect(r.perfkit(exitDone, "segment", "hang/models.json", "--percentile", "70"), `At least 70% of calls`)
}

func TestFiveThousandListedSizes(t *testing.T) {
	notInShort(t)
	t.Parallel()
	r := newRig(t, asProcess)
	var sizes []string
	for size := 1000; size <= 36000; size += 7 {
		sizes = append(sizes, fmt.Sprint(size))
	}
	r.write("w.py", fmt.Sprintf(firstCalls, "0"))
	r.expect(r.perfkit(exitDone, "profile", "--worker", "--sizes", strings.Join(sizes, ","), "--", "python3", "w.py"),
		`at sizes 1k to 36k .* 5001 `)
}

// javaWorker hashes and sorts, which the JVM first interprets and then compiles in two tiers.
const javaWorker = `import java.io.*;
import java.util.*;

public class W {
  public static void main(String[] args) throws IOException {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = in.readLine()) != null; ) {
      String[] numbers = line.replaceAll("[^0-9]+", " ").trim().split(" ");
      long start = System.nanoTime();
      Map<Integer, Integer> counts = new HashMap<>();
      int[] values = new Random(1).ints(Integer.parseInt(numbers[1])).toArray();
      Arrays.sort(values);
      for (int value : values) counts.merge(value & 255, 1, Integer::sum);
      double seconds = (System.nanoTime() - start) * 1e-9;
      System.out.println("{\"id\":" + numbers[0] + ",\"seconds\":" + seconds + ",\"output\":" + counts.size() + "}");
    }
  }
}
`

func TestARealJVMIsWarmBeforeItIsModelled(t *testing.T) {
	notInShort(t)
	r := newRig(t, asProcess)
	needs.Program(t, "javac", "default-jdk-headless")
	r.write("W.java", javaWorker)
	r.write("perfkit.yaml", "sizes: 10..10k\nworker: true\nbudget: 20s\nbuild: javac W.java\ncommand: java W\n")
	r.perfkit(exitDone, "run")
	set, err := model.Load(r.path("out/models.json"))
	r.must(err)

	// The truth is what the same program reports after 30,000 calls.
	sizes := []int64{15, 70, 300, 1500, 7000}
	var requests strings.Builder
	for i := range 32_000 {
		fmt.Fprintf(&requests, "{\"id\":%d,\"size\":%d}\n", i, sizes[i%len(sizes)])
	}
	r.write("requests", requests.String())
	replies := strings.Fields(r.finish(r.startProgram("sh", "-c", "java W < requests | tail -n 2000"), exitDone))
	var held float64
	for reply := range slices.Values(replies) {
		var run struct {
			ID      int
			Seconds float64
		}
		r.must(json.Unmarshal([]byte(reply), &run))
		// A cold model is ten times too slow or more. The margin is for a busy machine.
		if p := set.Models[0].Predict(sizes[run.ID%len(sizes)]); p.Low/3 < run.Seconds && run.Seconds < 3*p.High {
			held++
		}
	}
	// A cold model misses most sizes. On a busy machine a warm one can miss one of the five.
	share := held / float64(len(replies))
	t.Logf("the model is near %.0f%% of warm runs", 100*share)
	if share < 0.7 {
		t.Fail()
	}
}
