package profile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/input"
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
	added   bool // this profile has made a run
}

// history is a curve, with the journal's record of those samples that are in it.
type history struct {
	datasets.Curve
	journaled map[int64]*run // by start in microseconds, which no two runs of a curve share
	replaced  datasets.Curve // what it held before it was measured anew, if a call of that worked
}

// worked reports whether any call finished. A curve of failures alone is not worth protecting from a second try.
func worked(curve datasets.Curve) bool {
	return slices.ContainsFunc(curve.Samples, func(s datasets.Sample) bool { return !s.Status.Failed() })
}

// openResults locks path. With force, a file that cannot be read is void once there is something new to write.
func openResults(path string, version int, force bool) (*results, error) {
	if err := formats.CheckExtension(path); err != nil {
		return nil, err
	}
	journal, records, err := openJournal(path)
	if err != nil {
		return nil, err
	}
	r := &results{path: path, journal: journal}
	r.adopted = slices.ContainsFunc(records, func(r record) bool { return r.measured() })
	header := record{Version: version}
	var stored []datasets.Curve
	if !r.adopted || !records[0].Replace { // a journal with no runs must not void the file
		stored, err = readStored(path)
	}
	if err != nil && force {
		header.Replace, err = true, nil
	}
	if err == nil && !r.adopted {
		records, journal.end, journal.length = []record{header}, 0, 0
		err = errors.Join(journal.file.Truncate(0), journal.append(header))
	} else if err == nil && records[0].Version < version {
		err = journal.raiseVersion(version)
	}
	if err != nil {
		return nil, errors.Join(err, journal.close(r.adopted))
	}
	r.load(stored, records[1:])
	return r, nil
}

// readStored returns the curves of a results file, if there is one.
func readStored(path string) ([]datasets.Curve, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	curves, _, err := formats.Read([]string{path}, formats.Options{})
	if err != nil {
		return nil, input.Errorf("%w\n%w", err, ErrUnreadable)
	}
	if !slices.ContainsFunc(curves, worked) {
		return nil, nil // a failed attempt, perhaps at another function
	}
	return curves, nil
}

// watchPath is where the state of the functions' files is kept.
func (r *results) watchPath() string {
	return filepath.Join(filepath.Dir(r.path), "."+filepath.Base(r.path)+".files")
}

func (r *results) earlierFolder() string { return filepath.Join(filepath.Dir(r.path), EarlierFolder) }

// ownPaths lists all that a profile writes.
func (r *results) ownPaths() []string {
	return []string{r.path, r.path + JournalSuffix, r.watchPath(), r.earlierFolder()}
}

func (r *results) load(stored []datasets.Curve, records []record) {
	inFile := map[*history]map[int64]bool{}
	for _, curve := range stored {
		h := r.curve(curve.Key())
		h.Curve, inFile[h] = curve, map[int64]bool{}
		for _, sample := range curve.Samples {
			inFile[h][startOf(sample)] = true
		}
		for _, load := range curve.Loads {
			inFile[h][load.Start.UnixMicro()] = true
		}
	}
	for _, entry := range records {
		h := r.curve(datasets.Key{Function: entry.Function, Target: entry.Target})
		if entry.Replace {
			delete(inFile, h)
		}
		// The last profile may have died between writing the file and removing the journal.
		if !entry.measured() || !inFile[h][entry.start().UnixMicro()] {
			r.apply(h, entry)
		}
	}
}

func startOf(sample datasets.Sample) int64 {
	if sample.Detail == nil {
		return 0
	}
	return sample.Detail.Start.UnixMicro()
}

// curve returns the history of a curve, which is empty if it is new.
func (r *results) curve(key datasets.Key) *history {
	for _, h := range r.curves {
		if h.Key() == key {
			return h
		}
	}
	h := &history{Curve: datasets.Curve{Function: key.Function, Target: key.Target}, journaled: map[int64]*run{}}
	r.curves = append(r.curves, h)
	return h
}

func (r *results) apply(h *history, entry record) {
	r.changed = true
	if entry.Replace {
		if worked(h.Curve) {
			h.replaced = h.Curve
		}
		h.Samples, h.Loads = nil, nil
	}
	if entry.Setup != nil {
		h.Setup = *entry.Setup
	}
	if entry.Load != nil {
		h.Loads, r.unsaved = append(h.Loads, *entry.Load), true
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
	r.added = r.added || entry.measured()
	return r.journal.append(entry)
}

// drop voids every curve of a function.
func (r *results) drop(function string) error {
	for _, h := range r.curves {
		if h.Function == function && len(h.Samples) > 0 {
			if err := r.add(h, record{Replace: true}); err != nil {
				return err
			}
		}
	}
	return nil
}

// reserve fails if the next run could not be kept.
func (r *results) reserve() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.journal.reserve()
}

func (r *results) samples() (all []datasets.Sample) {
	for _, h := range r.curves {
		all = append(all, h.Samples...)
	}
	return all
}

func (r *results) anyWorked() bool { return worked(datasets.Curve{Samples: r.samples()}) }

// worthWriting is false when a function only ever crashed, or the profile ended before any
// run: the message says all there is to say, and an earlier file stays as it is.
func (r *results) worthWriting(complete bool) bool {
	if r.anyWorked() {
		return r.unsaved || r.changed && complete
	}
	hitLimit := func(s datasets.Sample) bool { return s.Status != datasets.Error }
	_, err := os.Stat(r.path)
	return err != nil && slices.ContainsFunc(r.samples(), hitLimit)
}

// restoreUnreplaced brings back the earlier runs of each function for which no new call has worked.
func (r *results) restoreUnreplaced() {
	works, worksBefore := map[string]bool{}, map[string]bool{}
	for _, h := range r.curves {
		works[h.Function] = works[h.Function] || worked(h.Curve)
		worksBefore[h.Function] = worksBefore[h.Function] || worked(h.replaced)
	}
	for _, h := range r.curves {
		if worksBefore[h.Function] && !works[h.Function] {
			h.Setup, h.Samples, h.Loads, r.added = h.replaced.Setup, h.replaced.Samples, h.replaced.Loads, false
		}
	}
}

// close writes the file and removes the journal. If writing fails, the journal stays.
func (r *results) close(complete bool) error {
	r.restoreUnreplaced()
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
