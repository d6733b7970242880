// Package jobtrace reads a workload for package cluster from a file: a table of tasks or of jobs' stages,
// a SWIM trace of MapReduce jobs, or a log in the Standard Workload Format. It tells them apart by content,
// takes any of them compressed with gzip, and streams them.
package jobtrace

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/arrival"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/schedule/cluster"
)

// AnyTask is the name of the task type that takes all tasks whose own type the cluster does not describe.
const AnyTask = "task"

// Reader reads a trace for one cluster, and keeps what it learns on the way.
type Reader struct {
	arrival.Trace
	Spec      *cluster.Spec
	MapReduce MapReduce
	// Users are those known beforehand, which makes a table's column of users a must. Reading adds the others.
	// If there are none, each task type of lone tasks is a user, and all jobs have one.
	Users []string

	Notes, Warnings []string
	OfJobs          bool // and not of lone tasks

	users    map[string]int32
	types    map[string]int
	profiles map[profileKey]*cluster.Profile
}

// Read is a [cluster.Workload].
func (r *Reader) Read(visit func(*cluster.JobSpec) error) error {
	r.users, r.types, r.profiles = map[string]int32{}, map[string]int{}, map[profileKey]*cluster.Profile{}
	for i, name := range r.Users {
		r.users[name] = int32(i)
	}
	for i, t := range r.Spec.Tasks {
		r.types[t.Name] = i
	}
	return open(r.Path, func(stream io.Reader, start []string) error {
		described := r.Guide != nil && slices.ContainsFunc(r.Guide.Choices, func(c table.Choice) bool {
			return c.Role == table.Arrival.Name
		})
		switch {
		case !described && isSWF(r.Path, start):
			return r.readSWF(stream, visit)
		case !described && isSWIM(start):
			return r.readSWIM(stream, visit)
		}
		return r.readTable(stream, visit)
	})
}

// open passes on a file's content and its first lines that are not empty.
func open(path string, read func(stream io.Reader, start []string) error) error {
	const peekBytes = 64 << 10
	file, err := input.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	stream := bufio.NewReaderSize(file, peekBytes)
	if magic, _ := stream.Peek(2); string(magic) == "\x1f\x8b" {
		unpacked, err := gzip.NewReader(stream)
		if err != nil {
			return input.Unreadable(path, err)
		}
		stream = bufio.NewReaderSize(unpacked, peekBytes)
	}
	head, _ := stream.Peek(peekBytes) // the read that follows meets any error again
	text, _ := io.ReadAll(table.Decode(bytes.NewReader(head)))
	start := strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' || c == '\r' })
	return read(stream, slices.DeleteFunc(start, func(line string) bool { return len(fields(line)) == 0 }))
}

// fields splits a line of SWF, also as a spreadsheet saves it again.
func fields(line string) []string {
	return strings.FieldsFunc(line, func(c rune) bool { return c <= ' ' || c == ',' || c == ';' || c == '"' })
}

// numbers reads fields that must all be finite numbers.
func numbers(fields []string, into []float64) error {
	for i := range into {
		value, err := strconv.ParseFloat(fields[i], 64)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return input.Errorf("%.60q is not a number", fields[i])
		}
		into[i] = value
	}
	return nil
}

// readLines reads a format with a job on each line. Parse leaves the job without stages to skip the line.
func (r *Reader) readLines(
	stream io.Reader, parse func(line string, job *cluster.JobSpec) error, visit func(*cluster.JobSpec) error,
) error {
	if err := r.Check(); err != nil {
		return err
	}
	r.OfJobs = true
	sorter := arrival.Sorter[cluster.JobSpec]{Name: r.Path, Visit: func(at, _ float64, job *cluster.JobSpec) error {
		job.Arrival = at
		if r.Speed > 0 {
			job.Arrival /= r.Speed
		}
		return visit(job)
	}}
	lines, number := bufio.NewScanner(table.Decode(stream)), 0
	lines.Split(scanLines)
	for lines.Scan() {
		number++
		job := cluster.JobSpec{Deadline: math.Inf(1)}
		err := parse(lines.Text(), &job)
		if err == nil && job.Stages == nil {
			continue
		}
		if err == nil && (job.Arrival < 0 || job.Arrival > arrival.MaxSeconds) {
			err = input.Errorf("the submit time must be from 0 to %g s", arrival.MaxSeconds)
		}
		if err == nil {
			err = job.Check(r.Spec)
		}
		if err != nil {
			return input.At(r.Path, number, "%w", err)
		}
		if err := sorter.Add(number, job.Arrival, &job); err != nil {
			return err
		}
	}
	if lines.Err() != nil {
		return input.At(r.Path, number+1, "the file cannot be read from here on: %w", lines.Err())
	} else if sorter.Empty() {
		return input.At(r.Path, 0, "there is no job that ran")
	}
	return sorter.Flush()
}

// scanLines is [bufio.ScanLines], with a lone carriage return as an end of line too.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func (r *Reader) notef(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Reader) warnf(format string, args ...any) {
	r.Warnings = append(r.Warnings, r.Path+": "+fmt.Sprintf(format, args...))
}

func (r *Reader) user(name string) (int32, error) {
	if i, ok := r.users[name]; ok {
		return i, nil
	}
	if len(r.Users) >= cluster.MaxUsers {
		return 0, input.Errorf("there are more users than the limit of %d", cluster.MaxUsers)
	}
	name = strings.Clone(name)
	r.users[name], r.Users = int32(len(r.Users)), append(r.Users, name)
	return r.users[name], nil
}

func (r *Reader) typeNames() (names []string) {
	for _, t := range r.Spec.Tasks {
		names = append(names, t.Name)
	}
	return names
}

// typeOf returns the task type of a stage that states none: the one of its name, the only one, or [AnyTask].
func (r *Reader) typeOf(stage string) (int, error) {
	for _, name := range []string{stage, strings.ToLower(stage), AnyTask} {
		if i, ok := r.types[name]; ok {
			return i, nil
		}
	}
	if len(r.Spec.Tasks) == 1 {
		return 0, nil
	}
	return 0, input.Errorf("the trace names no task type, and the matrix has several: "+
		"give it a column task_type, or give the matrix one row or a row called %q", strings.ToLower(stage))
}

type profileKey struct {
	taskType int
	demand   cluster.Amounts // -1 where the type's own holds
}

// profile works each task type and demand out once, while there are not too many.
func (r *Reader) profile(key profileKey) *cluster.Profile {
	const mostKept = 1 << 14
	if p := r.profiles[key]; p != nil {
		return p
	}
	if len(r.profiles) >= mostKept+len(r.Spec.Tasks) {
		clear(r.profiles)
	}
	r.profiles[key] = r.Spec.Profile(key.taskType, &key.demand)
	return r.profiles[key]
}

func ownDemand(taskType int) profileKey {
	key := profileKey{taskType: taskType}
	for i := range key.demand {
		key.demand[i] = -1
	}
	return key
}

// unitSeconds is the time of a unit of work on the machine type to which a trace's durations refer:
// the matrix's fastest for the task type, or one of speed 1.
func (r *Reader) unitSeconds(taskType int) float64 {
	if seconds := r.Spec.Tasks[taskType].Seconds; seconds != nil && !math.IsInf(slices.Min(seconds), 1) {
		return slices.Min(seconds)
	}
	return 1
}

// timed returns a stage whose tasks each take so many seconds, of which policies are told an estimate.
func (r *Reader) timed(name string, tasks, seconds, estimate float64) (cluster.StageSpec, error) {
	taskType, err := r.typeOf(name)
	if err != nil {
		return cluster.StageSpec{}, err
	}
	unit := r.unitSeconds(taskType)
	return cluster.StageSpec{
		Name: name, Profile: r.profile(ownDemand(taskType)), Tasks: int(min(tasks, cluster.MaxTasks+1)),
		Work: seconds / unit, Estimate: estimate / unit,
	}, nil
}
