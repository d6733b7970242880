package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/rawjson"
	"github.com/perfkit/perfkit/internal/secret"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/internal/units"
)

// Version is the latest version of the models file, and of a plan that holds models.
const Version = 2

// VersionOf returns the version of a file that holds some models: 1, unless a function has several parameters.
func VersionOf(models []*Model) int {
	if slices.ContainsFunc(models, func(m *Model) bool { return m.Surface != nil }) {
		return Version
	}
	return 1
}

// Save replaces the file at path. The same models give the same bytes.
func (s *Set) Save(path string) error {
	return store.WriteList(path, Set{Version: s.Version}, "models", s.Models)
}

// Load reads a file that [Set.Save] wrote.
func Load(path string) (*Set, error) { return LoadFunction(path, "") }

// LoadFunction is [Load] for a caller that asks about one function. Where that is quicker, the models of the others
// are left out unchecked.
func LoadFunction(path, function string) (*Set, error) {
	data, err := store.ReadDocument(path, "models")
	if err != nil {
		return nil, err
	}
	if set := decodeFunction(path, data, function); set != nil {
		return set, nil
	}
	var set Set
	if err := store.DecodeList(path, data, &set, "models", &set.Models, Decode); err != nil {
		return nil, err
	}
	return set.restored(path)
}

// decodeFunction returns nil unless it finds the function's models sound. The whole file then says what is wrong.
func decodeFunction(path string, data []byte, function string) *Set {
	if function == "" || bytes.Contains(data, []byte(`\u`)) { // a name could be spelled in several ways
		return nil
	}
	var set Set
	name, _ := json.Marshal(function) // a string always has a form in JSON
	rest, items := rawjson.Split(data, "models", nil)
	if items == nil || bytes.ContainsAny(name, `\/`) || json.Unmarshal(rest, &set) != nil {
		return nil
	}
	for _, item := range items {
		if !bytes.Contains(item, name) {
			continue
		}
		m, err := Decode(item)
		if err != nil {
			return nil
		} else if m != nil && m.Function == function {
			set.Models = append(set.Models, m)
		}
	}
	restored, _ := set.restored(path)
	return restored
}

// Decode is [json.Unmarshal] for one stored model, and quicker. Call [Model.Restore] before its use.
func Decode(data []byte) (m *Model, err error) {
	data, table, tableErr := cutRows[Knot](data, "table")
	data, points, pointsErr := cutRows[pointRow](data, "points")
	if err := errors.Join(tableErr, pointsErr, json.Unmarshal(data, &m)); err != nil {
		return nil, err
	}
	if table != nil {
		m.Table = table
	}
	if points != nil {
		m.Points = pointsOf(points)
	}
	return m, nil
}

func (s *Set) restored(path string) (*Set, error) {
	if err := store.CheckVersion(path, "models", s.Version, Version); err != nil {
		return nil, err
	}
	if len(s.Models) == 0 {
		return nil, input.At(path, 0, "it holds no models: perfkit fit writes a models file")
	}
	seen := map[datasets.Key]bool{}
	for i, m := range s.Models {
		if err := m.Restore(); err != nil {
			return nil, input.At(path, 0, "model %d: %w", i+1, err)
		}
		name := m.Key()
		if seen[name] {
			return nil, input.At(path, 0, "%s on %s has two models", m.Function, m.Target)
		}
		seen[name] = true
	}
	return s, nil
}

// Restore checks a decoded model. One that was stored with only a count of failed runs gets a failure rate,
// and one whose command was stored unmasked loses its secrets.
func (m *Model) Restore() error {
	if err := m.validate(); err != nil {
		return err
	}
	params := len(m.Setup.Params.Names())
	if err := errors.Join(m.Memory.restore(params), m.Energy.restore(params)); err != nil {
		return fmt.Errorf("its model of memory or energy: %w", err)
	}
	m.Setup.Provenance.Command = secret.Mask(m.Setup.Provenance.Command)
	if m.FlakyRuns > 0 && m.Failures == nil && m.Surface == nil {
		f := clean.Failures{Min: m.MinSize, Max: m.MaxSize, Calls: m.FlakyRuns + max(0, m.DroppedRuns), Failed: m.FlakyRuns}
		for _, p := range m.Points {
			f.Calls += p.Runs
		}
		m.Failures = []clean.Failures{f}
	}
	return nil
}

// validate reports what would keep a model from predicting.
func (m *Model) validate() error {
	switch {
	case m == nil:
		return errors.New("it is null")
	case !(m.Spikes.Share >= 0 && m.Spikes.Share < 1 && m.Spikes.DelaySeconds >= 0):
		return errors.New("its spikes need a share below 1 and a delay")
	case m.Surface != nil:
		return m.Surface.restore(m.Setup.Params)
	case m.Setup.Params != nil:
		return errors.New("it has parameters and no surface")
	case !isSize(m.MinSize) || !isSize(m.MaxSize) || m.MinSize > m.MaxSize:
		return fmt.Errorf("%d..%d is not a range of sizes", m.MinSize, m.MaxSize)
	case len(m.Table) == 0 && m.Family != NeverWorked:
		return errors.New("it has no table")
	case m.Setup.Step < 0:
		return errors.New("its step is negative")
	case !rising(m.Table, func(k Knot) (int64, int64) { return k.Size, k.Size }):
		return errors.New("the sizes of its table do not rise")
	case !rising(m.Points, func(p clean.Point) (int64, int64) { return p.Size, p.Size }):
		return errors.New("the sizes of its points do not rise")
	case !rising(m.Limits, func(l clean.Limit) (int64, int64) { return l.Min, l.Max }):
		return errors.New("its limits are not separate, rising ranges of sizes")
	case !rising(m.Failures, func(f clean.Failures) (int64, int64) { return f.Min, f.Max }),
		slices.ContainsFunc(m.Failures, func(f clean.Failures) bool { return !areCounts(f) }):
		return errors.New("its failures are not counts of calls over separate, rising ranges of sizes")
	case !rising(m.Steps, func(c Cliff) (int64, int64) { return c.From + 1, c.To }),
		slices.ContainsFunc(m.Steps, func(c Cliff) bool { return c.From < 1 || !(c.Factor > 0) }):
		return errors.New("its steps are not positive factors over separate, rising ranges of sizes")
	case slices.ContainsFunc(m.Alignments, func(a Alignment) bool { return !a.isValid() }):
		return errors.New("an alignment needs a known kind, a unit above 1 and a modest strength")
	}
	return nil
}

func areCounts(f clean.Failures) bool {
	return f.TimedOut >= 0 && f.TimedOut <= f.Failed && f.Failed <= f.Calls && f.TimeoutSeconds >= 0
}

func isSize(size int64) bool { return size >= 1 && size <= units.MaxSize }

// rising reports whether the items span ranges of sizes that follow each other.
func rising[T any](items []T, span func(T) (from, to int64)) bool {
	var last int64
	for _, item := range items {
		from, to := span(item)
		if from <= last || to < from || !isSize(to) {
			return false
		}
		last = to
	}
	return true
}
