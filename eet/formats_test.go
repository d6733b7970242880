package eet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	_ "github.com/perfkit/perfkit/eet/parquet"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/pricing"
)

func readText(t testing.TB, text string) (*Matrix, error) {
	path := testkit.File(t, "in", text)
	return Read(path, ReadOptions{})
}

// written saves a matrix in a new folder and returns the text of its files.
func written(t *testing.T, m *Matrix, opts SaveOptions) (texts []string, saved Saved) {
	saved = testkit.Must(m.Save(filepath.Join(t.TempDir(), "out.x"), opts))
	for _, path := range saved.Files {
		texts = append(texts, string(testkit.Must(os.ReadFile(path))))
	}
	return texts, saved
}

func sample() *Matrix {
	return &Matrix{TaskTypes: []string{"blur", "fft"}, MachineTypes: []string{"cpu", "gpu"},
		Seconds: [][]float64{{0.5, 0.05}, {0.2, never}}}
}

func TestOwnFormatsHoldAnyName(t *testing.T) {
	t.Parallel()
	m := &Matrix{
		TaskTypes: []string{"=cmd()", `a,"b"`, "#1", " é\n"}, MachineTypes: []string{"z", "2", "x (ms)", "task_type", "a.b"},
		Seconds: [][]float64{{1e-9, 2, 3, 4, 5}, {never, 1. / 3, 1, 1, 1}, {never, never, never, never, never},
			{1, 1.234, 1e15, 1, 1}},
		Mix: Mix{0.25, 0.75, 0, 0},
	}
	for _, format := range []Format{CSV, JSON, Parquet} {
		_, saved := written(t, m, SaveOptions{Format: format})
		same(t, string(format), testkit.Must(Read(saved.Files[0], ReadOptions{})), m, 0)
	}
}

func TestDistributionsReadBackAsTheirMeans(t *testing.T) {
	t.Parallel()
	m := sample()
	m.Distributions = [][][]float64{{{0.25, 0.75}, {0.05}}, {{0.1, 0.1, 0.4}, nil}}
	for _, format := range []Format{CSV, JSON, Parquet} {
		_, saved := written(t, m, SaveOptions{Format: format})
		same(t, string(format), testkit.Must(Read(saved.Files[0], ReadOptions{})).Seconds, m.Seconds, 1e-12)
	}
	_, err := m.Save("unused", SaveOptions{Format: Gavel})
	testkit.WantBadInput(t, err, "not a distribution")
}

func TestVersion1StillReads(t *testing.T) {
	t.Parallel()
	want := sample()
	want.Mix, want.Quantile, want.ObjectiveSeconds = Mix{0.75, 0.25}, 0.95, []float64{1, 0}
	want.Extrapolated, want.Caveats = [][]bool{{false, true},
		{false, false}}, []string{"gpu is extrapolated, not measured, for blur"}
	same(t, "matrix", testkit.Must(Read("testdata/version1.json", ReadOptions{})), want, 0)
}

func TestReadsWhatOthersWrite(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"spreadsheet": "\ufeffTimes of May;;\r\n\r\n" +
			"task;cpu (ms);gpu (ms)\r\nblur;500;50,0\r\nfft;200;n/a\r\nTotal;700;50\r\n",
		"summaries":  "Times in ms\n\nJob,cpu,gpu\nblur,500,50\nfft,200,\nTotal,700,50\nAverage,350,50\n",
		"row units":  ",Job,cpu,gpu\n,blur (ms),500,50\n,fft (s),0.2,\n",
		"price row":  "Machine,cpu,gpu\nblur,0.5,0.05\nfft,0.2,\n\nPrice ($/h),0.1,0.9\nMax count,4,\nvCPUs,2,8\n",
		"sideways":   "Instance;Disk;$/hour;Max;blur (ms);fft (ms)\ncpu;80;0,1;4;500;200\ngpu;80;0,9;;50;\n",
		"last words": "task,cpu_ms,gpu （ms）\nblur,500,50\nfft,200,\n",
		"per task":   "task,cpu (ms/op),gpu (ms per task)\nblur,500,50\nfft,200,\nEC2 on demand ($/h),1,2\n",
		"units":      "task_type (ms),cpu,gpu\nblur,0.5 s,50\nfft,200,inf\n",
		"data frame": ",task_type,cpu,gpu\n0,blur,0.5,0.05\n1,fft,0.2,\n",
		"reordered":  "cpu,gpu,task_type,Notes\n0.5,0.05,blur,checked\n0.2,,fft,\n",
		"pasted":     "```csv\ntask_type,cpu,gpu\nblur,0.5,0.05\nfft,0.2,\n```\n",
		"long":       "task_type,machine_type,seconds\nblur,cpu,0.5\nblur,gpu,0.05\nfft,cpu,0.2\n",
		"gavel": `{"cpu": {"('blur', 1)": {"null": 2, "('fft', 1)": [1, 1]},
			"('fft', 1)": {"null": 5}, "('fft', 2)": {"null": 9}},
			"gpu": {"('blur', 1)": {"null": 20}, "('fft', 1)": {"null": 0.0}},
			"gpu_unconsolidated": {"('blur', 1)": {"null": 7}}}`,
	} {
		m := testkit.Must(readText(t, text))
		m.Caveats, m.BesidePrices = nil, false
		same(t, name, m, sample(), 1e-15)
	}
	same(t, "braun", testkit.Must(readText(t, "2 3 2\r\n1\r\n2\r\n3\r\n4\r\n5\r\n6\r\n")),
		matrixOf([]float64{1, 2, 3}, []float64{4, 5, 6}), 0)
	same(t, "classic braun", len(testkit.Must(readText(t, strings.Repeat("1.5\r\n", 8192))).TaskTypes), 512, 0)
	same(t, "a region", testkit.Must(readText(t, "task,east_us\nx,1\n")).Seconds, [][]float64{{1}}, 0)
	same(t, "shares", testkit.Must(readText(t, "task,a,Share\nx,1,75%\ny,1,0.25\nSum,2,100%\n")).Mix, Mix{0.75, 0.25}, 0)
	same(t, "a task called sum", testkit.Must(readText(t, "task_type,a\nfft,1\nsum,3\n")).TaskTypes,
		[]string{"fft", "sum"}, 0)
}

func TestNamesThatLookLikeAsidesComeBack(t *testing.T) {
	t.Parallel()
	m := sample()
	m.TaskTypes = []string{"total", "sleep (ms)"}
	for _, m.MachineTypes = range [][]string{
		{"cost", "gpu_ms"}, {"cpu", "cpu_std"}, {"std", "max"}, {"deadline", "id"}, {"speedup", "fps"},
	} {
		path := filepath.Join(t.TempDir(), "eet.csv")
		testkit.Must(m.Save(path, SaveOptions{}))
		same(t, "matrix", testkit.Must(Read(path, ReadOptions{})), m, 0)
	}
}

func TestTimesAndPricesOnTwoSheets(t *testing.T) {
	t.Parallel()
	book, path := excelize.NewFile(), filepath.Join(t.TempDir(), "fleet.xlsx")
	testkit.Must(book.NewSheet("Times"))
	for sheet, rows := range map[string][][]any{
		"Sheet1": {{"Instance", "$/h"}, {"cpu", 0.1}, {"gpu", 0.9}},
		"Times":  {{"Job", "cpu", "gpu"}, {"blur", 0.5, 0.05}, {"fft", 0.2}},
	} {
		for i, row := range rows {
			testkit.Must(0, book.SetSheetRow(sheet, testkit.Must(excelize.CoordinatesToCellName(2, i+2)), &row))
		}
	}
	testkit.Must(0, book.SaveAs(path))
	want := sample()
	want.BesidePrices = true
	same(t, "matrix", testkit.Must(Read(path, ReadOptions{})), want, 0)
	same(t, "price", testkit.Must(testkit.Must(pricing.Read(path, nil)).Of("gpu")).USDPerHour, 0.9, 0)
}

func TestReadsADataFrameFromParquet(t *testing.T) {
	t.Parallel()
	type row struct {
		CPU   int32    `parquet:"cpu,decimal(2:9)"`
		GPU   *float32 `parquet:"gpu"`
		Index string   `parquet:"__index_level_0__"`
	}
	path := filepath.Join(t.TempDir(), "frame.parquet")
	if err := parquet.WriteFile(path, []row{{50, new(float32(0.05)), "blur"}, {20, nil, "fft"}}); err != nil {
		t.Fatal(err)
	}
	same(t, "matrix", testkit.Must(Read(path, ReadOptions{})), sample(), 0)
}

var badFiles = map[string]string{
	"task_type,a\nx,0\n":                                      `in:2: "a": the time 0 is not positive`,
	"task_type,a\nx,1\ny,-2\n":                                "in:3:",
	"task_type,a\nx,fast\n":                                   `in:2: "fast"`,
	"task_type,a\nx,1\nx,2\n":                                 "already on line 2",
	"cpu,gpu\n0.5,0.05\n":                                     "looks like a time",
	"task,a (req/s)\nx,5\n":                                   "holds rates",
	"task,a (ms),Disk\nx,5,2\n":                               `"Disk" states no unit`,
	"task,a,,machine,$/h\nx,1,,a,2\n":                         "column 3 has no title",
	"task_type,a\n":                                           "no task types",
	"task_type,a\nx,1e300\n":                                  "outside the limits",
	"function,target,size,seconds\nf,a,1,1\n":                 "measurements, not a matrix",
	"task_type,machine_type,probability,seconds\nx,a,0.5,1\n": "add up to 0.5",
	"2 2 0\n1\n2\n3\n":                                        "need 4",
	"1\n2\n":                                                  "no known shape",
	"99999999 99 0\n1\n":                                      "above the limit",
	"PAR1 and no more":                                        "damaged",
	`{"version": 2, "seconds": "new"}`:                        "upgrade perfkit",
	`{"version": 1, "models": []}`:                            "not a matrix",
	`{"k80": {"('a', 1)": {"null": null}}}`:                   "Gavel's entries",
	`{"task_types":["x"],"machine_types":["a"],"seconds":[[1,2]]}`: "2 times for 1 machine types",
}

func TestBadFilesAreRefused(t *testing.T) {
	t.Parallel()
	for text, cause := range badFiles {
		_, err := readText(t, text)
		testkit.WantBadInput(t, err, cause)
	}
}

func FuzzDecode(f *testing.F) {
	for text := range badFiles {
		f.Add([]byte(text))
	}
	for _, format := range []Format{CSV, JSON, Parquet, Gavel} {
		saved := testkit.Must(sample().Save(filepath.Join(f.TempDir(), "seed"), SaveOptions{Format: format}))
		f.Add(testkit.Must(os.ReadFile(saved.Files[0])))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := decode("fuzz", data, ReadOptions{Unit: 1})
		if err != nil || m.Check() != nil {
			return
		}
		s := System{m, m.OneOfEach(), m.DefaultMix()}
		if _, err := s.Route(); err != nil || !(s.ExpectedMakespanSeconds(100) > 0) {
			t.Fatal(err, s.ExpectedMakespanSeconds(100))
		}
	})
}

func TestMixNeverOutlivesItsMatrix(t *testing.T) {
	t.Parallel()
	path, m := filepath.Join(t.TempDir(), "eet.csv"), sample()
	m.Mix = Mix{0.9, 0.1}
	testkit.Must(m.Save(path, SaveOptions{}))
	if err := os.WriteFile(path, []byte("task_type,cpu\nblur,1\nfft,1\nnew,1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Read(path, ReadOptions{})
	testkit.WantBadInput(t, err, `"new" has no share`)
	testkit.Must(sample().Save(path, SaveOptions{}))
	same(t, "mix", testkit.Must(Read(path, ReadOptions{})).Mix, nil, 0)
}

func TestGavelLayout(t *testing.T) {
	t.Parallel()
	texts, saved := written(t, sample(), SaveOptions{Format: Gavel})
	same(t, "file", strings.Join(strings.Fields(texts[0]), ""), `{"k80":{"('blur',1)":{"null":0},"('fft',1)":{"null":0}},`+
		`"p100":{"('blur',1)":{"null":20},"('fft',1)":{"null":0}},`+
		`"v100":{"('blur',1)":{"null":2},"('fft',1)":{"null":5}}}`, 0)
	same(t, "remarks", saved.Remarks, []string{`gavel knows only its own worker types: "cpu" is written as v100, ` +
		`"gpu" is written as p100, k80 can run nothing`}, 0)
	same(t, "read back", testkit.Must(Read(saved.Files[0], ReadOptions{})).Seconds,
		[][]float64{{0.05, 0.5}, {never, 0.2}}, 0)

	_, err := matrixOf([]float64{1, 2, 3, 4}).Save("unused", SaveOptions{Format: Gavel})
	testkit.WantBadInput(t, err, "only three worker types")
}

func TestBraunLayout(t *testing.T) {
	t.Parallel()
	texts, _ := written(t, sample(), SaveOptions{Format: Braun, Fleet: Fleet{2, 0}, OutputUnit: 1e-3})
	same(t, "file", texts, []string{"2 2 0\n500\n500\n200\n200\n"}, 0)
	_, err := sample().Save("unused", SaveOptions{Format: Braun})
	testkit.WantBadInput(t, err, `no mark for a cell that cannot run, such as "fft" on "gpu"`)
}

func TestHEFTLayout(t *testing.T) {
	t.Parallel()
	texts, _ := written(t, sample(), SaveOptions{Format: HEFT})
	same(t, "files", texts, []string{
		"TP,cpu,gpu\nstart,1e-8,1e-8\nblur,0.5,0.05\nfft,0.2,inf\nend,1e-8,1e-8\n",
		"T,start,blur,fft,end\nstart,0,1e-8,1e-8,0\nblur,0,0,0,1e-8\nfft,0,0,0,1e-8\nend,0,0,0,0\n",
		"P,cpu,gpu\ncpu,0,1\ngpu,1,0\n",
	}, 0)
}

func TestE2CLayout(t *testing.T) {
	t.Parallel()
	m := sample()
	m.TaskTypes[0], m.MachineTypes[1], m.Mix, m.ObjectiveSeconds = "=a,b", "big_gpu", Mix{0.7, 0.3}, []float64{2, 0}
	texts, saved := written(t, m, SaveOptions{Format: E2C, Fleet: Fleet{4, 1}, ArrivalRate: 10})
	same(t, "table", texts[0], "task_type,cpu,big-gpu\na-b,0.5,0.05\nfft,0.2,1e+09\n", 0)
	if remarks := strings.Join(saved.Remarks, "\n"); !strings.Contains(remarks, `"big_gpu" is written as "big-gpu"`) ||
		!strings.Contains(remarks, "1e+09") {
		t.Errorf("the remarks are %s", remarks)
	}

	var config map[string]json.RawMessage
	if err := json.Unmarshal([]byte(strings.Join(strings.Fields(texts[1]), "")), &config); err != nil || len(config) != 6 {
		t.Fatalf("the configuration has %d parts: %v", len(config), err)
	}
	same(t, "task types", string(config["task_types"]),
		`[{"id":1,"name":"a-b","urgency":"BestEffort","deadline":2},`+
			`{"id":2,"name":"fft","urgency":"BestEffort","deadline":"inf"}]`, 0)
	same(t, "machines", string(config["machines"]),
		`[{"name":"cpu","power":1,"idle_power":0,"replicas":4},{"name":"big-gpu","power":1,"idle_power":0,"replicas":1}]`, 0)

	same(t, "tasks", []int{strings.Count(texts[2], "\na-b,"), strings.Count(texts[2], "\nfft,")}, []int{700, 300}, 0)
	var arrival, deadline float64
	testkit.Must(fmt.Sscanf(texts[2][strings.LastIndex(texts[2], "a-b"):], "a-b,1,%f,%f", &arrival, &deadline))
	same(t, "the last arrival", arrival, 100, 0.1)
	same(t, "its deadline, which is absolute", deadline, arrival+2, 1e-7)

	_, err := matrixOf([]float64{0.0004}).Save("unused", SaveOptions{Format: E2C})
	testkit.WantBadInput(t, err, "OutputUnit=ms")
	m.MachineTypes[0] = "big-gpu"
	_, err = m.Save("unused", SaveOptions{Format: E2C})
	testkit.WantBadInput(t, err, "cannot tell")
}

func BenchmarkRead(b *testing.B) {
	for _, suffix := range []string{".csv", ".json", ".parquet", ".etc"} {
		for _, tasks := range []int{20, 500, 5000} {
			b.Run(fmt.Sprintf("%s/%dx30", suffix, tasks), func(b *testing.B) {
				path := filepath.Join(b.TempDir(), "m"+suffix)
				testkit.Must(randomSystem(rand.New(rand.NewPCG(1, 2)), "similar", tasks, 30).Matrix.Save(path, SaveOptions{}))
				for b.Loop() {
					testkit.Must(Read(path, ReadOptions{}))
				}
			})
		}
	}
}

func TestReleasedCSVKeepsEveryColumn(t *testing.T) {
	t.Parallel()
	got, want := testkit.Must(Read("testdata/version1.csv", ReadOptions{})), strings.Fields(
		"cpu cpu_max cpu_std timeout speedup rate bw fps id time server median cad cost count")
	same(t, "machine types", got.MachineTypes, want, 0)
	same(t, "a time under fps", got.Seconds[1][7], 17, 0)
	same(t, "holds prices", got.BesidePrices, false, 0)

	edited := testkit.Must(readText(t, "task_type,fps,count,SLO (ms),share\nf@1,1,5,10,1\nf@2,2,6,10,3\n"))
	same(t, "without the user's columns", edited.MachineTypes, []string{"fps"}, 0)
	same(t, "mix", edited.Mix, Mix{0.25, 0.75}, 0)
	long := testkit.Must(readText(t, "task_type,machine,seconds\nf@1,cpu,1\nf@2,cpu,2\n"))
	same(t, "a row for each cell", long.MachineTypes, []string{"cpu"}, 0)
}

func TestFileTooLargeForAMatrixIsRefusedUnread(t *testing.T) {
	t.Parallel()
	padded := func(start string) string {
		path := filepath.Join(t.TempDir(), "large.csv")
		if err := cmp.Or(os.WriteFile(path, []byte(start), 0o600), os.Truncate(path, maxFileBytes+1)); err != nil {
			t.Fatal(err)
		}
		return path
	}
	_, err := Read(padded("when,who\n"), ReadOptions{})
	testkit.WantBadInput(t, err, "large.csv: it is larger than the limit of 512 MiB for a matrix")

	m := &Matrix{TaskTypes: []string{"é"}, MachineTypes: []string{"cpu"}, Seconds: [][]float64{{1}}}
	m.Distributions = [][][]float64{{{0.5, 1.5}}}
	for _, format := range []Format{CSV, JSON} {
		texts, _ := written(t, m, SaveOptions{Format: format})
		if err := checkSize(padded(texts[0])); err != nil {
			t.Errorf("perfkit's own %s: %v", format, err)
		}
	}
}
