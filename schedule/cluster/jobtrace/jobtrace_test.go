package jobtrace_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/schedule/cluster"
	"github.com/perfkit/perfkit/schedule/cluster/clusterfile"
	"github.com/perfkit/perfkit/schedule/cluster/jobtrace"
)

const nodes = "machines: {node: {count: 2, resources: {cpu: 4, memory: 8Gi}}}\n"

var matrix = &eet.Matrix{TaskTypes: []string{"map", "sort"}, MachineTypes: []string{"a", "b"},
	Seconds: [][]float64{{4, 2}, {1, 1}}}

// read describes each job as name@arrival, and each stage as name=tasks×work, with the stages that it follows.
func read(t *testing.T, m *eet.Matrix, description, trace string) (string, error) {
	file, err := clusterfile.Read(testkit.File(t, "cluster.yaml", description), m, "")
	if err != nil {
		return "", err
	}
	r, words := jobtrace.Reader{Spec: file.Spec, MapReduce: file.MapReduce}, []string{}
	r.Path = testkit.File(t, "trace", trace)
	err = r.Read(func(job *cluster.JobSpec) error {
		words = append(words, fmt.Sprint(job.Name, "@", job.Arrival))
		for _, s := range job.Stages {
			word := fmt.Sprint(s.Name, "=", s.Tasks, "×", s.Work, s.Works, s.After)
			if memory := s.Profile.Demand()[1]; memory > 0 {
				word += fmt.Sprint(memory/(1<<30), "Gi")
			}
			words = append(words, strings.NewReplacer("[]", "", " ", "").Replace(strings.ReplaceAll(word, " ", "_")))
		}
		return nil
	})
	return strings.NewReplacer("__", "", "_[", "[", "_ ", " ").Replace(strings.Join(append(words, r.Users...), " ")), err
}

func zipped(text string) string {
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	fmt.Fprint(w, text)
	_ = w.Close()
	return data.String()
}

const swf = `; Version: 2.2
; MaxNodes: 2
; MaxProcs: 8
1  10 5 100  4 -1 -1  4 200 -1 1 7 1 -1 1 -1 -1 -1
2  20 -1 -1 -1 -1 -1  2 200 -1 5 7 1 -1 1 -1 -1 -1
3  25 0  50 -1 -1 -1  8 200 -1 0 9 1 -1 1 -1 -1 -1
3  25 0  20  8 -1 -1  8 200 -1 2 9 1 -1 1 -1 -1 -1
`

func TestReading(t *testing.T) {
	for _, c := range []struct {
		matrix               *eet.Matrix
		cluster, trace, want string
	}{
		{nil, nodes, "job,stage,tasks,duration,arrival\nA,reduce,1,9,5\nB,x,2,1min,6\nA,map,3,2,5\n",
			"A@0 map=3×2 reduce=1×9[0] B@1 x=2×60"},
		{nil, nodes, "Job ID;Stage;Run time (ms);Submit time\n7;10;500;0\n7;9;1500;0\n7;9;2500;0\n",
			"7@0 9=2×1.5[1.5_2.5] 10=1×0.5[0]"},
		{nil, nodes, "job,stage,after,duration\nA,z,\"x, y\",1\nA,x,,1\nA,y,x,1\n", "A@0 z=1×1[1_2] x=1×1 y=1×1[1]"},
		{nil, nodes, "job,stage,tasks,duration\nA,map,2,1\nA,sort,0,\nA,reduce,1,1\n", "A@0 map=2×1 reduce=1×1[0]"},
		{nil, nodes, "job,duration,memory (MiB),user\nA,1,512,web\nA,1,2Gi,\n", "A@0 =1×10.5Gi =1×12Gi web"},
		{nil, nodes + "tasks: {map: {duration: 10s}}", "job,stage,work\nA,map,3\n", "A@0 map=1×3"},
		{matrix, "", "job,stage,duration\nA,map,10\nA,sort,\n", "A@0 map=1×5 sort=1×1[0]"}, // on the fastest type
		{matrix, "", "job,arrival\nmap,0\nsort,1\n", "@0 =1×1 @1 =1×1"},                    // the job is the task type
		{nil, nodes + "mapreduce: {block: 100, reduce: 1k, throughput: 10, start: 2s}",
			"job0\t49\t49\t250\t1500\t500\r\njob1\t50\t1\t0\t0\t0\r\n",
			"job0@0 map=3×60.333333333333336 reduce=2×102[0] job1@1 map=1×2"},
		{nil, nodes, swf, "1@0 task=4×100 3@15 task=8×50 7 9"},
		{nil, nodes, zipped(swf), "1@0 task=4×100 3@15 task=8×50 7 9"},
	} {
		if got, err := read(t, c.matrix, c.cluster, c.trace); got != c.want || err != nil {
			t.Errorf("%q\n got %s %v\nwant %s", c.trace, got, err, c.want)
		}
	}
	if got := testkit.Must(jobtrace.Processors(testkit.File(t, "log.swf", swf))); got != 8 {
		t.Errorf("the log is from %d processors", got)
	}
}

func TestBadTraces(t *testing.T) {
	for _, bad := range []struct{ want, trace string }{
		{`:2: job "A": its stages wait for each other in a circle: x after y after x`,
			"job,stage,after,duration\nA,x,y,1\nA,y,x,1"},
		{`:2: job "A": unknown stage "mop": did you mean "map"?`, "job,stage,after,duration\nA,map,,1\nA,y,mop,1"},
		{`:3: a task of type task that needs cpu 5 fits no machine`, "job,duration,cpu\nA,1,4\nB,1,5"},
		{`:2: a task of type task that needs cpu 9 fits no machine`, "arrival,duration,cpu\n0,1,9"},
		{`:2: 4 of memory is under a millionth`, "job,duration,memory\nA,1,4"},
		{`:2: nothing says how long this task takes`, "job,tasks\nA,1"},
		{`:2: job "A" has another user, priority or deadline on line 3`, "job,duration,user\nA,1,x\nA,1,y"},
		{`:3: job "A" has arrived before, with the stage "map"`, "job,stage,duration,arrival\nA,map,1,0\nA,reduce,1,5"},
		{`:2: the time "-1" must be`, "job,duration\nA,-1"},
		{`:2: a row has from 1 to`, "job,tasks,duration\nA,99999999,1"},
		{`:2: the priority "0.5"`, "job,priority,duration\nA,0.5,1"},
		{`:1: no column is called "job"`, "stage,tasks,duration\nmap,1,1"},
		{`:2: a line of SWIM has a name and five numbers`, "job0\t1\t1\t1\t1\t1\njob1\t1"},
		{`:1: "627,471" is not a number`, "job0\t1\t1\t627,471\t1\t1"},
		{`:2: "Total" is not the name of a SWIM job`, "job0,1,1,1,1,1\nTotal,1,1,1,1,1"},
		{`:8: a line of the Standard Workload Format has 18 fields`, swf + "4 30 0"},
		{`:8: job "4": its 9 tasks must run at once, and the cluster has room for 8`,
			swf + "4 30 0 1 9" + strings.Repeat(" -1", 13)},
		{`the file cannot be read from here on`, zipped(swf)[:len(zipped(swf))-6]},
	} {
		_, err := read(t, nil, nodes, bad.trace)
		testkit.WantBadInput(t, err, bad.want)
	}
}

func TestBadClusters(t *testing.T) {
	for want, description := range map[string]string{
		`:1: unknown key "machine": did you mean "machines"?`: "machine: {m: 1}",
		`there are no machines`:                               "racks: 2",
		`:2: count: "-1" is not a whole number`:               "machines:\n  m: {count: -1}",
		`:2: shared: unknown resource "cpus"`:                 nodes + "shared: [cpus]",
		`:2: unknown resource "disk"`:                         nodes + "tasks: {map: {needs: {disk: 1}}}",
		`has a speed for disk, and none of it`:                "machines: {m: {speeds: {disk: 2}}}",
		`:2: the user web has a min above their max`:          nodes + "users: {web: {min: 100%, max: 1}}",
		`:2: remote_factor: "0.5" is not a factor`:            nodes + "storage: {remote_factor: 0.5}",
		`above the limit of 10000000`:                         "machines: {m: {count: 100k, slots: 1000}}",
	} {
		_, err := read(t, nil, description, "")
		testkit.WantBadInput(t, err, want)
	}
	_, err := read(t, matrix, "machines: {c: 1}", "")
	testkit.WantBadInput(t, err, `:1: unknown machine type of the matrix "c"`)
}
