package simulation

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/arrival"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/schedule/cluster"
	"github.com/perfkit/perfkit/schedule/cluster/jobtrace"
)

func traceOf(t testing.TB, text string) Trace {
	path := testkit.File(t, "trace.csv", text)
	return Trace{Path: path}
}

func collect(w Stream) (tasks []Task, err error) {
	err = w(func(t Task) error { tasks = append(tasks, t); return nil })
	return tasks, err
}

// tasks reads a trace as a fleet's simulation does.
func (t Trace) tasks() Stream {
	return func(visit func(Task) error) error {
		reader := jobtrace.Reader{Trace: arrival.Trace(t), Spec: cluster.FromMatrix(twoTypes.Matrix, twoTypes.Fleet)}
		return reader.Read(func(j *cluster.JobSpec) error {
			return visit(Task{Arrival: j.Arrival, Deadline: j.Deadline, Type: int32(j.Stages[0].Profile.Type()), User: j.User})
		})
	}
}

var twoTypes = systemOf(eet.Fleet{4}, []float64{0.002}, []float64{0.004})

func TestTraces(t *testing.T) {
	t.Parallel()
	for text, want := range map[string][]Task{
		"task_type,data_size,arrival_time,deadline\nt1,1,0.5,10.5\nt0,1,0.75,inf\n": {
			{Type: 1, User: 1, Deadline: 10}, {Arrival: 0.25, Deadline: never},
		},
		"task_type,arrival_time,distribution,data_size\nt0,3,uniform,9\nt1,1,uniform,9": {
			{Type: 1, User: 1, Deadline: never}, {Arrival: 2, Deadline: never},
		},
		"User;Arrival (ms);Task type\r\nweb;0,5;t1\r\nbatch;250,5;t1\r\n": {
			{Type: 1, Deadline: never}, {Arrival: 0.25, Type: 1, User: 1, Deadline: never},
		},
		"start,type\n2024-05-03T14:00:00Z,t0\n2024-05-03 16:00:01.5+02:00,t0\n": {
			{Deadline: never}, {Arrival: 1.5, Deadline: never},
		},
	} {
		got, err := collect(traceOf(t, text).tasks())
		if diff := cmp.Diff(
			want,
			got,
			cmpopts.IgnoreUnexported(Task{}),
			cmpopts.EquateApprox(1e-12, 0),
		); diff != "" ||
			err != nil {
			t.Errorf("%q: %v %s", text, err, diff)
		}
	}
}

func TestRequestsOfOneFunctionFromALog(t *testing.T) {
	t.Parallel()
	log := traceOf(
		t,
		"function,size,start\nother,1,2024-05-03 14:00:00\nf,1Ki,2024-05-03T14:00:03+0000\nf,7,2024-05-03T14:00:01Z\n",
	)
	got, err := collect(log.Requests(papersPlan(), "f"))
	want := []Task{{Size: 7, Deadline: never}, {Arrival: 2, Size: 1024, Deadline: never}}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Task{})); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

func TestBadTraces(t *testing.T) {
	t.Parallel()
	const header = "task_type,arrival_time,deadline\n"
	for want, text := range map[string]string{
		`:2: unknown task type "t00": did you mean "t0"?`: header + "t00,1",
		`:3: "soon" in column "arrival_time"`:             header + "t0,1\nt0,soon",
		`:2: the deadline is before the arrival`:          header + "t0,5,1",
		`:3: "1e300" is more than`:                        header + "t0,1\nt0,1e300",
		`:1: there are no tasks`:                          header,
		`:1: no column is called "arrival_time"`:          "task_type\nt0",
		`sort the trace`:                                  header + strings.Repeat("t0,5\n", 2*arrival.MaxDisorder) + "t0,1",
	} {
		if _, err := collect(
			traceOf(t, text).tasks(),
		); !input.Is(err) ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want bad input with %q", err, want)
		}
	}
}

func BenchmarkTrace(b *testing.B) {
	for _, tasks := range []int64{10_000, 500_000, 5_000_000} {
		var text strings.Builder
		text.WriteString("task_type,arrival_time\n")
		for i := range tasks {
			fmt.Fprintf(&text, "t%d,%d.%03d0\n", i%2, i/1000, i%1000)
		}
		w := traceOf(b, text.String()).tasks()
		text.Reset()
		b.Run(fmt.Sprint("tasks=", tasks), func(b *testing.B) {
			benchmarkTasks(b, tasks, w, func(w Stream) { run(b, twoTypes, w, "fcfs", FleetOptions{}) })
		})
	}
}
