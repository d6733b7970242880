package profile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/internal/input"
)

// results is the results file and its journal, read as one set of curves.
type results struct {
	path    string
	mu      sync.Mutex
	journal *journal
	curves  []*history
	changed bool // the file is behind
	unsaved bool // the journal has runs that the file lacks
	adopted bool // some of them are an earlier profile's
}

// history is a curve, with the journal's record of those samples that are in it.
type history struct {
	datasets.Curve
	journaled map[int64]*run // by start in microseconds, which no two runs of a curve share
}

// worked reports whether any call finished. A curve of failures alone is not worth protecting from a second try.
func worked(curve datasets.Curve) bool {
	return slices.ContainsFunc(curve.Samples, func(s datasets.Sample) bool { return !s.Status.Failed() })
}

// openResults locks path. With replace, what it held is void once there is something new to write.
func openResults(path string, replace bool) (*results, error) {
	if err := formats.CheckExtension(path); err != nil {
		return nil, err
	}
	journal, records, err := openJournal(path + JournalSuffix)
	if errors.Is(err, errLocked) {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if err != nil {
		return nil, err
	}
	r := &results{path: path, journal: journal}
	r.adopted = slices.ContainsFunc(records, func(r record) bool { return r.Run != nil })
	header := record{Version: journalVersion, Replace: replace}
	if !r.adopted || replace { // a journal with no runs must not void the file
		records, r.adopted, journal.end, journal.length = []record{header}, false, 0, 0
		if err = journal.file.Truncate(0); err == nil {
			err = journal.append(header)
		}
	}
	if err == nil {
		err = r.load(records)
	}
	if err != nil {
		return nil, errors.Join(err, journal.close(r.adopted))
	}
	return r, nil
}

func (r *results) load(records []record) error {
	inFile := map[*history]map[int64]bool{}
	if _, err := os.Stat(r.path); !records[0].Replace && !errors.Is(err, fs.ErrNotExist) {
		curves, _, err := formats.Read([]string{r.path}, formats.Options{})
		if err != nil {
			return input.Errorf("%w\nchoose another file with -o, or replace this one with --force", err)
		}
		if !slices.ContainsFunc(curves, worked) {
			curves = nil // a failed attempt, perhaps at another function
		}
		for _, curve := range curves {
			h := r.curve(curve.Function, curve.Target)
			h.Curve, inFile[h] = curve, map[int64]bool{}
			for _, sample := range curve.Samples {
				inFile[h][startOf(sample)] = true
			}
		}
	}
	for _, entry := range records[1:] {
		h := r.curve(entry.Function, entry.Target)
		if entry.Replace {
			delete(inFile, h)
		}
		// The last profile may have died between writing the file and removing the journal.
		if entry.Run == nil || !inFile[h][entry.Run.Start.UnixMicro()] {
			r.apply(h, entry)
		}
	}
	return nil
}

func startOf(sample datasets.Sample) int64 {
	if sample.Detail == nil {
		return 0
	}
	return sample.Detail.Start.UnixMicro()
}

// curve returns the history of a curve, which is empty if it is new.
func (r *results) curve(function, target string) *history {
	for _, h := range r.curves {
		if h.Function == function && h.Target == target {
			return h
		}
	}
	h := &history{Curve: datasets.Curve{Function: function, Target: target}, journaled: map[int64]*run{}}
	r.curves = append(r.curves, h)
	return h
}

func (r *results) apply(h *history, entry record) {
	r.changed = true
	if entry.Replace {
		h.Samples = nil
	}
	if entry.Setup != nil {
		h.Setup = *entry.Setup
	}
	if entry.Run != nil {
		h.Samples, r.unsaved = append(h.Samples, entry.Run.sample()), true
		h.journaled[entry.Run.Start.UnixMicro()] = entry.Run
	}
}

// add applies a record to a curve and puts it in the journal.
func (r *results) add(h *history, entry record) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	entry.Function, entry.Target = h.Function, h.Target
	r.apply(h, entry)
	return r.journal.append(entry)
}

// reserve fails if the next run could not be kept.
func (r *results) reserve() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.journal.reserve()
}

func (r *results) runs() (count int) {
	for _, h := range r.curves {
		count += len(h.Samples)
	}
	return count
}

func (r *results) anyWorked() bool {
	return slices.ContainsFunc(r.curves, func(h *history) bool { return worked(h.Curve) })
}

// worthWriting is false when a function only ever crashed, or the profile ended before any
// run: the message says all there is to say, and an earlier file stays as it is.
func (r *results) worthWriting(complete bool) bool {
	if r.anyWorked() {
		return r.unsaved || r.changed && complete
	}
	hitLimit := func(s datasets.Sample) bool { return s.Status != datasets.Error }
	_, err := os.Stat(r.path)
	return err != nil && slices.ContainsFunc(r.curves, func(h *history) bool { return slices.ContainsFunc(h.Samples, hitLimit) })
}

// close writes the file and removes the journal. If writing fails, the journal stays.
func (r *results) close(complete bool) error {
	if !r.worthWriting(complete) {
		return r.journal.close(false)
	}
	var curves []datasets.Curve
	for _, h := range r.curves {
		if len(h.Samples) > 0 {
			curves = append(curves, h.Curve)
		}
	}
	err := formats.Write(r.path, curves)
	// CSV has no place for the fingerprints that resuming needs.
	return errors.Join(err, r.journal.close(err != nil || !complete && formats.IsCSV(r.path)))
}
