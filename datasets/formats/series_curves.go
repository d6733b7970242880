package formats

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
)

// This file puts series whose inputs are known into curves, and names those.

// inFile is a name that holds only within one file.
type inFile[T comparable] struct {
	file *reading
	name T
}

type curveBuilder struct {
	opts         *Options
	varies       map[[2]string]bool // by benchmark and setting
	nameMachines bool
	at           map[inFile[datasets.Key]]int
}

// findVaryingSettings finds the settings that have several values among the sized benchmarks of one name.
// Where machines are the targets, each one's number of processors is a part of it, and no setting.
func (b *curveBuilder) findVaryingSettings(members []*member) {
	b.varies = map[[2]string]bool{}
	first := map[[4]string]string{}
	for _, m := range members {
		target := m.find(b.opts.isTarget).value
		for _, p := range m.parameters {
			if p.kind != setting || !m.hasInput() {
				continue
			}
			which := [4]string{m.name, p.key, target}
			if b.nameMachines && p.key == goProcs {
				which[3] = m.machine
			} else if p.key == goProcs {
				which[3] = m.file.target
			}
			if value, seen := first[which]; !seen {
				first[which] = p.value
			} else if value != p.value {
				b.varies[[2]string{m.name, p.key}] = true
			}
		}
	}
}

func (o *Options) isTarget(key string) bool { return strings.EqualFold(key, o.TargetKey) }

// input returns a sample that has only the member's size or point. It has neither if a value is missing or 0.
func (m *member) input(base int64) (at datasets.Sample, err error) {
	if m.params != nil {
		point, err := m.readPoint(base)
		if point[0] != 0 {
			at.At = &point
		}
		return at, err
	}
	if m.size != "" && !isZero(m.size) {
		at.Size, err = units.ParseSizeBase(m.size, base)
	}
	if err != nil {
		return at, m.errorf("%s of %q: %w", m.sizeKey, m.name, err)
	}
	return at, nil
}

func (b *curveBuilder) add(m *member) error {
	at, err := m.input(cmp.Or(b.opts.SizeBase, m.sizeBase))
	if err != nil {
		return err
	} else if at.Point()[0] == 0 {
		failed := len(m.failures())
		m.file.Failed += failed
		m.file.NoSize += len(m.samples) - failed
		return nil
	}
	kept := m.samples[:0]
	for _, sample := range m.samples {
		switch {
		case !(sample.Seconds >= 0) || math.IsInf(sample.Seconds, 0):
			return m.errorf("%q at %s: a time of %g s is not possible",
				m.name, units.Point(m.params.Names(), at.Point().Values()), sample.Seconds)
		case sample.Seconds == 0 && sample.Status == datasets.OK:
			m.file.NoTime++
		default:
			sample.Size, sample.At = at.Size, at.At
			kept = append(kept, sample)
		}
	}
	if len(kept) == 0 {
		return nil
	}
	place := inFile[datasets.Key]{m.file, b.name(m)}
	if index, known := b.at[place]; known {
		curve := &m.file.curves[index]
		if first := curve.Setup.Params; len(first)+len(m.params) > 0 && !slices.Equal(first.Names(), m.params.Names()) {
			return m.errorf("%w", mixedInputs(place.name, first, m.params))
		}
		curve.Samples = append(curve.Samples, kept...)
		return nil
	}
	curve := datasets.Curve{Function: place.name.Function, Target: place.name.Target, Samples: kept}
	curve.Setup.Provenance.Machine, curve.Setup.Params = m.machine, slices.Clone(m.params)
	b.at[place], m.file.curves = len(m.file.curves), append(m.file.curves, curve)
	return nil
}

func (s *series) failures() []datasets.Sample {
	return list.Where(s.samples, func(run datasets.Sample) bool { return run.Status.Failed() })
}

// name puts the parameters that are left beside the size into the function's or the target's name.
func (b *curveBuilder) name(m *member) datasets.Key {
	function, target := m.name, m.target
	for _, p := range m.parameters {
		placeholder := "{" + p.key + "}"
		switch {
		case b.opts.isTarget(p.key):
			target = targetName(p.key, p.value)
		case strings.Contains(m.name, placeholder):
			function = strings.ReplaceAll(function, placeholder, p.value)
		case p.kind == bare:
			function += "/" + p.value
		case p.kind == named || b.varies[[2]string{m.name, p.key}]:
			function += "/" + p.key + "=" + p.value
		}
	}
	if b.nameMachines && m.machine != "" {
		target = strings.TrimSuffix(m.machine+"/"+target, "/")
	}
	return datasets.Key{Function: cmp.Or(function, m.file.unnamed), Target: cmp.Or(target, DefaultTarget)}
}

// targetName names a target after a parameter: "gpu", but "threads=4", as a 4 alone says nothing.
func targetName(key, value string) string {
	if isNumeric(value) {
		return key + "=" + value
	}
	return value
}
