package profile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/store"
)

// JournalSuffix follows the results file's name in that of the file which holds a profile's runs while it lasts.
const JournalSuffix = ".journal"

// A journal has the later version only if it needs it, so that earlier releases can still read the others.
const (
	oneSizeVersion = 1
	paramsVersion  = 2
)

func journalVersionFor(specs []*Spec) int {
	if slices.ContainsFunc(specs, func(spec *Spec) bool { return spec.Params != nil }) {
		return paramsVersion
	}
	return oneSizeVersion
}

// record is a line of the journal: its header, a curve's setup, a run, or a window of load.
type record struct {
	Version int  `json:"version,omitempty"`
	Replace bool `json:"replace,omitempty"` // what came before is void: all curves in a header, else this one

	Function string          `json:"function,omitempty"`
	Target   string          `json:"target,omitempty"`
	Setup    *datasets.Setup `json:"setup,omitempty"`
	Run      *run            `json:"run,omitempty"`
	Load     *datasets.Load  `json:"load,omitempty"`
}

func (r record) measured() bool { return r.Run != nil || r.Load != nil }

// start is when what was measured began.
func (r record) start() time.Time {
	if r.Load != nil {
		return r.Load.Start
	}
	return r.Run.Start
}

// run is a sample, and what the sampler needs besides to take it up again.
type run struct {
	Size         int64           `json:"size,omitempty"`
	At           *datasets.Point `json:"at,omitempty"`
	Seconds      float64         `json:"seconds,omitempty"`
	Status       datasets.Status `json:"status"`
	Start        time.Time       `json:"start"`
	WallSeconds  float64         `json:"wall_seconds,omitempty"`
	CPUSeconds   float64         `json:"cpu_seconds,omitempty"`
	PeakBytes    int64           `json:"peak_bytes,omitempty"`
	Timer        datasets.Timer  `json:"timer,omitempty"`
	Cause        string          `json:"cause,omitempty"`
	Cold         bool            `json:"cold,omitempty"`
	SpentSeconds float64         `json:"spent_seconds,omitempty"`

	WaitedSeconds    float64 `json:"waited_seconds,omitempty"`
	StolenSeconds    float64 `json:"stolen_seconds,omitempty"`
	FirstByteSeconds float64 `json:"first_byte_seconds,omitempty"`
	Joules           float64 `json:"joules,omitempty"`
}

func runOf(sample datasets.Sample, cold bool, spentSeconds float64) *run {
	d := sample.Detail
	return &run{sample.Size, sample.At, sample.Seconds, sample.Status,
		d.Start, d.WallSeconds, d.CPUSeconds, d.PeakBytes, d.Timer, d.Cause, cold, spentSeconds,
		d.WaitedSeconds, d.StolenSeconds, d.FirstByteSeconds, d.Joules}
}

func (r *run) sample() datasets.Sample {
	return datasets.Sample{Size: r.Size, At: r.At, Seconds: r.Seconds, Status: r.Status, Detail: &datasets.Detail{
		Start: r.Start, WallSeconds: r.WallSeconds, CPUSeconds: r.CPUSeconds, PeakBytes: r.PeakBytes,
		Timer: r.Timer, Cause: r.Cause, WaitedSeconds: r.WaitedSeconds, StolenSeconds: r.StolenSeconds,
		FirstByteSeconds: r.FirstByteSeconds, Joules: r.Joules,
	}}
}

// journal is a file of JSON lines, locked for as long as it is open. Blank lines at
// its end hold disk space for runs to come, so a full disk shows before a run, not after it.
type journal struct {
	file        *os.File
	end, length int64 // of the records, and of the blank lines after them
	synced      time.Time
}

// openJournal locks the journal of a results file, which it makes if needed, and returns its records.
func openJournal(results string) (*journal, []record, error) {
	path := results + JournalSuffix
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, nil, err
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	held, _ := file.Stat()
	current, _ := os.Stat(path)
	j, records := &journal{file: file}, []record(nil)
	switch {
	case errors.Is(err, syscall.EWOULDBLOCK):
		err = fmt.Errorf("%s: another profile is writing it: wait for that one, or choose another file", results)
	case err != nil:
		err = fmt.Errorf("locking %s: %w", path, err)
	case !os.SameFile(held, current): // the last holder removed it between the open and the lock
		_ = file.Close()
		return openJournal(results)
	default:
		records, err = j.read()
	}
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return j, records, nil
}

func (j *journal) read() (records []record, err error) {
	data, err := io.ReadAll(j.file)
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(data) {
		var r record
		if !bytes.HasSuffix(line, []byte("}\n")) || json.Unmarshal(line, &r) != nil {
			if len(bytes.Trim(data[int(j.end)+len(line):], "\n\x00")) > 0 {
				return nil, input.At(j.file.Name(), len(records)+1, "this line is damaged: delete it to keep the other runs")
			}
			break // the blank lines, or a last write that was cut short
		}
		records, j.end = append(records, r), j.end+int64(len(line))
	}
	j.length = j.end
	if len(records) > 0 {
		err = store.CheckVersion(j.file.Name(), "journal", records[0].Version, paramsVersion)
	}
	return records, err
}

// raiseVersion rewrites the one digit in the header, which is its version.
func (j *journal) raiseVersion(version int) error {
	header := make([]byte, min(j.end, 64))
	_, err := j.file.ReadAt(header, 0)
	if err == nil {
		_, err = j.file.WriteAt(fmt.Append(nil, version), int64(bytes.IndexAny(header, "0123456789")))
	}
	return err
}

// reserve makes sure that the next records have room.
func (j *journal) reserve() error {
	const room = 32 << 10
	if j.length-j.end >= room {
		return nil
	}
	j.length = max(j.length, j.end)
	written, err := j.file.WriteAt(bytes.Repeat([]byte("\n"), room), j.length)
	j.length += int64(written)
	return err
}

// append survives the death of the process at once, and a power cut within a second.
func (j *journal) append(r record) error {
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if _, err := j.file.WriteAt(append(line, '\n'), j.end); err != nil {
		return err
	}
	j.end += int64(len(line)) + 1
	if time.Since(j.synced) < time.Second {
		return nil
	}
	j.synced = time.Now()
	return j.file.Sync()
}

// close releases the lock, and first removes the file unless its runs are still needed.
func (j *journal) close(keep bool) error {
	if keep {
		return j.file.Close()
	}
	return errors.Join(os.Remove(j.file.Name()), j.file.Close())
}
