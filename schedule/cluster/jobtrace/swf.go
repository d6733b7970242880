package jobtrace

import (
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/schedule/cluster"
)

// The fields of the Standard Workload Format 2.2 that are used, from 0. Any field is -1 where the log lacks it.
const (
	swfSubmit              = 1
	swfRunTime             = 3
	swfProcessors          = 4
	swfRequestedProcessors = 7
	swfRequestedTime       = 8
	swfStatus              = 10
	swfUser                = 11
	swfPrecedingJob        = 16
	swfFields              = 18
)

func isComment(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, " \t\""), ";") }

func isSWF(path string, start []string) bool {
	if strings.HasSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), ".swf") {
		return true
	}
	first := slices.IndexFunc(start, func(line string) bool { return !isComment(line) })
	return first >= 0 && len(fields(start[first])) == swfFields &&
		numbers(fields(start[first]), make([]float64, swfFields)) == nil
}

var swfSize = lazy.Regexp(`^\s*;\s*Max(Procs|Nodes):\s*(\d{1,9})\b`)

// Processors returns the size of the machine that a log in the Standard Workload Format is from,
// or 0 if the file is something else or does not say.
func Processors(path string) (count int, err error) {
	err = open(path, func(_ io.Reader, start []string) error {
		for _, line := range start {
			if match := swfSize().FindStringSubmatch(line); match != nil && (match[1] == "Procs" || count == 0) {
				count, _ = strconv.Atoi(match[2])
			}
		}
		return nil
	})
	return count, err
}

// readSWF makes each job a gang with a task for each processor.
func (r *Reader) readSWF(stream io.Reader, visit func(*cluster.JobSpec) error) error {
	unrun, dependent := 0, 0
	err := r.readLines(stream, func(line string, job *cluster.JobSpec) error {
		cells := fields(line)
		if len(cells) == 0 || isComment(line) {
			return nil
		} else if len(cells) != swfFields {
			return input.Errorf("a line of the Standard Workload Format has %d fields, and this has %d", swfFields, len(cells))
		}
		var values [swfFields]float64
		if err := numbers(cells, values[:]); err != nil {
			return err
		}
		processors := values[swfProcessors]
		if processors <= 0 {
			processors = values[swfRequestedProcessors]
		}
		if status := values[swfStatus]; status >= 2 && status <= 4 { // a part of a job, which another line sums up
			return nil
		} else if processors <= 0 || values[swfRunTime] < 0 || values[swfSubmit] < 0 {
			unrun++
			return nil
		}
		if values[swfPrecedingJob] > 0 {
			dependent++
		}
		stage, err := r.timed(AnyTask, math.Ceil(processors), values[swfRunTime], max(0, values[swfRequestedTime]))
		if err != nil {
			return err
		}
		stage.Gang = true
		job.Name, job.Arrival, job.Stages = strings.Clone(cells[0]), values[swfSubmit], []cluster.StageSpec{stage}
		job.User, err = r.user(cells[swfUser])
		return err
	}, visit)
	r.notef("%s is in the Standard Workload Format: each job takes all its processors at once, a slot each.", r.Path)
	if unrun > 0 {
		r.warnf("jobs with no submit time, run time or processors are left out: there are %d", unrun)
	}
	if dependent > 0 {
		r.warnf("jobs that name a preceding job arrive at their submit time, and do not wait for it: there are %d", dependent)
	}
	return err
}
