package jobtrace

import (
	"cmp"
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/cluster"
)

// MapReduce turns the bytes of a SWIM trace, which has no times, into tasks. Each zero stands for the default.
type MapReduce struct {
	BlockBytes     float64  // the input of a map; 64 MiB
	ReduceBytes    float64  // the shuffle and output of a reduce; 1 GiB
	BytesPerSecond float64  // that a task reads and writes; 10 MB/s
	StartSeconds   *float64 // that each task takes besides; nil for 1 s
}

// A line of SWIM has a name, the submit time, the gap since the job before, and the bytes of input, shuffle and output.
// Some traces add paths.
const swimFields = 6

var swimName = lazy.Regexp(`^(?i)job\d+$`)

func isSWIM(start []string) bool {
	if len(start) == 0 {
		return false
	}
	first := swimCells(start[0])
	return len(first) >= swimFields && swimName().MatchString(first[0])
}

// swimCells splits at one kind of separator. A line may have any number of fields, so a number that was
// split at its thousands would pass unnoticed.
func swimCells(line string) []string {
	for _, separator := range "\t;," {
		if strings.ContainsRune(line, separator) {
			reader := csv.NewReader(strings.NewReader(line))
			reader.Comma, reader.LazyQuotes = separator, true
			cells, _ := reader.Read() // a fault leaves too few
			return list.Map(cells, strings.TrimSpace)
		}
	}
	return strings.Fields(line)
}

func (r *Reader) readSWIM(stream io.Reader, visit func(*cluster.JobSpec) error) error {
	if len(r.Users) > 0 {
		return input.At(r.Path, 0, "a SWIM trace names no users, so there can be no settings for %q", r.Users[0])
	}
	m := r.MapReduce
	block, share, rate := cmp.Or(m.BlockBytes, 64<<20), cmp.Or(m.ReduceBytes, 1<<30), cmp.Or(m.BytesPerSecond, 10e6)
	start := *cmp.Or(m.StartSeconds, new(1.0))
	r.notef("%s is a SWIM trace, which has bytes and no times. A map reads %sB and a reduce takes %sB, at %sB/s after "+
		"%s to start; mapreduce in a cluster's file changes that.",
		r.Path, units.Size(int64(block)), units.Size(int64(share)), units.Size(int64(rate)), units.Seconds(start))
	stage := func(name string, tasks, bytes float64) (cluster.StageSpec, error) {
		seconds := start + bytes/tasks/rate
		return r.timed(name, tasks, seconds, seconds)
	}
	afterMaps := []int{0}
	return r.readLines(stream, func(line string, job *cluster.JobSpec) error {
		cells := swimCells(line)
		switch {
		case cmp.Or(cells...) == "":
			return nil
		case len(cells) < swimFields:
			return input.Errorf("a line of SWIM has a name and five numbers, and this has %d fields", len(cells))
		case !swimName().MatchString(cells[0]):
			return input.Errorf("%.60q is not the name of a SWIM job, such as job12", cells[0])
		}
		var values [swimFields - 1]float64
		if err := numbers(cells[1:], values[:]); err != nil {
			return err
		} else if slices.Min(values[2:]) < 0 {
			return input.Errorf("a count of bytes is negative")
		}
		in, shuffle, out := values[2], values[3], values[4]
		job.Name, job.Arrival = strings.Clone(cells[0]), values[0]
		maps, err := stage("map", max(1, math.Ceil(in/block)), in+shuffle)
		job.Stages = []cluster.StageSpec{maps}
		if err != nil || shuffle+out == 0 {
			return err
		}
		// As in SWIM's own replay, reduces write the output even of a job with no shuffle.
		reduces, err := stage("reduce", max(1, math.Round((shuffle+out)/share)), shuffle+out)
		reduces.After = afterMaps
		job.Stages = append(job.Stages, reduces)
		return err
	}, visit)
}
