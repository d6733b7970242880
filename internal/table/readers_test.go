package table_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/schedule/cluster"
	"github.com/perfkit/perfkit/schedule/cluster/jobtrace"
	"github.com/perfkit/perfkit/schedule/mapping/workflow"
)

var twoByTwo = &eet.Matrix{
	TaskTypes: []string{"blur", "fft"}, MachineTypes: []string{"cpu", "gpu"}, Seconds: [][]float64{{4, 1}, {6, 2}},
}

// A reader prints all that it takes from a file.
type reader func(path string) (string, error)

func measurements(unit float64) reader {
	return func(path string) (string, error) {
		curves, _, err := formats.Read([]string{path}, formats.Options{Unit: unit})
		return fmt.Sprint(curves), err
	}
}

func matrix(path string) (string, error) {
	m, err := eet.Read(path, eet.ReadOptions{})
	if err != nil {
		return "", err
	}
	return fmt.Sprint(m.TaskTypes, m.MachineTypes, m.Seconds, m.Mix), nil
}

func prices(path string) (string, error) {
	list, err := pricing.Read(path, nil)
	return fmt.Sprint(list), err
}

func workload(path string) (string, error) {
	w, err := perfkit.ReadWorkload(path, nil, []*model.Model{{Function: "f"}}, nil)
	return fmt.Sprint(w), err
}

func runs(path string) (string, error) {
	list, err := eet.ReadRuns(path, nil, twoByTwo, twoByTwo.EvenMix())
	return fmt.Sprint(list), err
}

func clusters(path string) (string, error) {
	list, _, err := workflow.ReadClusters(path, nil, twoByTwo)
	return fmt.Sprint(list), err
}

func trace(path string) (tasks string, err error) {
	reader := jobtrace.Reader{Spec: cluster.FromMatrix(twoByTwo, twoByTwo.OneOfEach())}
	reader.Path = path
	err = reader.Read(func(task *cluster.JobSpec) error {
		tasks += fmt.Sprint(task.Arrival, task.Deadline, task.User, task.Stages[0].Profile.Type())
		return nil
	})
	return tasks, err
}

var cleanTables = []struct {
	read  reader
	rows  string
	times []string // what the titles of its times are about
}{
	{measurements(0), "size,seconds 10,0.5 10,0.6 20,1.5 20,1.4 40,2.5 40,2.6", []string{"time"}},
	{measurements(0), "kernel,device,n,time_ms a,x,1,2 a,x,2,4 a,y,1,1 a,y,2,2 b,x,1,7 b,x,2,9", []string{"time"}},
	{measurements(0), "n,cpu_ms,gpu_ms 10,4,1 20,8,2 40,16,3", []string{"cpu", "gpu"}},
	{measurements(0), "Bodies,Elapsed_ms 10,4 20,8 40,16", []string{"elapsed"}},
	{measurements(0), "bytes,MB/s 1000,4 2000,8 4000,9", nil},
	{measurements(1e-3), "n,heap,merge 10,4,1 20,8,2 40,16,3", []string{"heap", "merge"}},
	{measurements(1e-3), "algorithm,100,200,400 heap,2,5,11 merge,1,3,7", nil},
	{matrix, "task_type,cpu,gpu blur,4,1 fft,6,2 sort,3,3", []string{"cpu", "gpu"}},
	{matrix, "Job,cpu_ms,gpu_ms,share blur,4,1,0.7 fft,6,2,0.3", []string{"cpu", "gpu"}},
	{matrix, "instance,$/h,blur,fft cpu,0.1,4,6 gpu,0.9,1,2", []string{"blur", "fft"}},
	{matrix, "task_type,machine_type,seconds blur,cpu,4 blur,gpu,1 fft,cpu,6", []string{"time"}},
	{prices, "machine,$/h cpu,0.1 gpu,0.9", nil},
	{workload, "function,size,count f,10,7 f,20,1", nil},
	{workload, "function,size f,10 f,20 f,30", nil},
	{runs, "cpu,gpu,tasks,makespan_seconds 1,0,100,510 2,1,100,95", []string{"makespan"}},
	{clusters, "cluster,machines,speed cpu,4,1 gpu,2,1.5", nil},
	{trace, "task_type,arrival_time blur,0 fft,0.5 blur,2", nil},
}

// unrelatedColumns have "{}" in a title for the name of some times.
var unrelatedColumns = []struct {
	titles string
	cell   func(r *rand.Rand, row int) string
}{
	{"MB/s|GB/s|GiB/s|ops_per_sec|items/s|req/s|Throughput|throughput (img/s)|bandwidth|GFLOPS|qps|fps|tokens_s|" +
		"itemsPerSecond|{} (MB/s)|{}_gflops|{}_throughput|Mops/s|rate|Gbps", fraction},
	{"std|sd|stddev|StdDev (ms)|stdev_ms|variance|stderr|ci95|cv|error|± ms|IQR|{}_std|{}_std_ms|{} stddev|" +
		"{} sd (ms)|std_{}|{}_err|{}_ci|standard deviation|jitter_ms", fraction},
	{"{}_max|max_ms|{}_p99|p95 (ms)|{} max (ms)|worst", func(r *rand.Rand, _ int) string {
		return fmt.Sprint(1000 + r.IntN(1000))
	}},
	{"speedup|Speedup (x)|ratio|efficiency|{}_speedup|% of peak|utilization (%)|accuracy|" +
		"{} vs baseline|speed-up", fraction},
	{"id|ID|run|run_id|index|#|seed|trial|Row|job_id|Unnamed: 0|" +
		"__index_level_0__|rep|run no", func(_ *rand.Rand, row int) string {
		return fmt.Sprint(row)
	}},
	{"uuid|commit|request_id|log", func(r *rand.Rand, _ int) string { return fmt.Sprintf("z%x", r.Uint32()) }},
	{"notes|Comment|description|remarks", func(r *rand.Rand, _ int) string {
		return []string{"", "cold", "again", "2", "see above"}[r.IntN(5)]
	}},
	{"date|measured|created_at", func(_ *rand.Rand, row int) string { return fmt.Sprintf("2024-05-%02d", row) }},
	{"SLO (ms)|timeout_s|memory (MB)|max_rss|power (W)|temperature|energy|{}_mem|{}_cost|" +
		"cache_misses|samples", func(r *rand.Rand, _ int) string {
		return fmt.Sprint(1 + r.IntN(500))
	}},
}

func fraction(r *rand.Rand, _ int) string { return fmt.Sprintf("%.2f", 0.01+100*r.Float64()) }

// addUnrelated puts a column of another quantity anywhere among the others.
func addUnrelated(r *rand.Rand, rows [][]string, times []string) {
	kind := unrelatedColumns[r.IntN(len(unrelatedColumns))]
	titles := strings.Split(kind.titles, "|")
	title := titles[r.IntN(len(titles))]
	if len(times) > 0 {
		title = strings.ReplaceAll(title, "{}", times[r.IntN(len(times))])
	}
	if strings.Contains(title, "{}") || slices.Contains(rows[0], title) {
		return
	}
	at := r.IntN(len(rows[0]) + 1)
	rows[0] = slices.Insert(rows[0], at, title)
	for i := 1; i < len(rows); i++ {
		rows[i] = slices.Insert(rows[i], at, kind.cell(r, i))
	}
}

func TestUnrelatedColumnsNeverChangeTheResult(t *testing.T) {
	t.Parallel()
	trials := 300
	if testing.Short() {
		trials = 20
	}
	r, path, refused := rand.New(rand.NewPCG(16, 1)), filepath.Join(t.TempDir(), "t.csv"), 0
	for _, clean := range cleanTables {
		read := func(added int) (text, result string, err error) {
			var rows [][]string
			for row := range strings.FieldsSeq(clean.rows) {
				rows = append(rows, strings.Split(row, ","))
			}
			for range added {
				addUnrelated(r, rows, clean.times)
			}
			for _, row := range rows {
				text += strings.Join(row, ",") + "\n"
			}
			if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
			result, err = clean.read(path)
			return text, result, err
		}
		_, want, err := read(0)
		if err != nil {
			t.Fatal(err)
		}
		for range trials {
			text, got, err := read(1 + r.IntN(3))
			if input.Is(err) {
				refused++
			} else if err != nil || got != want {
				t.Errorf("%sgives %s, %v; want %s", text, got, err, want)
			}
		}
	}
	all := trials * len(cleanTables)
	t.Logf("%d of %d tables were refused", refused, all)
	if refused > all/5 {
		t.Errorf("too many: refusing every table would pass this test")
	}
}
