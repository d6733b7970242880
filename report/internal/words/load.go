package words

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/model/concurrency"
)

// Rate gives calls a second.
func Rate(perSecond float64) string { return units.Amount(perSecond) + "/s" }

// underLoad says, for each run of measured sizes that agree, where more calls in flight only add waiting.
func underLoad(m *model.Model, sizes Sizes) string {
	type stretch struct {
		from, to    int64
		first, last concurrency.Prediction
		saturated   bool
	}
	var all []stretch
	for _, size := range m.Load.Sizes() {
		p, saturated := m.FullLoad(size)
		if i := len(all) - 1; i >= 0 && all[i].saturated == saturated && all[i].last.Concurrency == p.Concurrency {
			all[i].to, all[i].last = size, p
		} else {
			all = append(all, stretch{size, size, p, p, saturated})
		}
	}
	return strings.Join(list.Map(all, func(s stretch) string {
		verdict, at, rates := "more than %d in flight only adds waiting", "size", Rate(s.first.Throughput)
		if !s.saturated {
			verdict = "throughput was still rising with %d in flight"
		}
		if s.from < s.to {
			at, rates = "sizes", rates+" to "+Rate(s.last.Throughput)
		}
		return fmt.Sprintf(verdict+" at %s %s (%s)", s.first.Concurrency, at, sizes(s.from, s.to), rates)
	}), "; ")
}

// overload names the lowest concurrency at which load made calls fail.
func overload(m *model.Model, sizes Sizes) string {
	var text string
	var lowest int
	for _, l := range m.Load.Ladders {
		if at := slices.IndexFunc(l.Rungs, l.Overloaded); at >= 0 && (text == "" || l.Rungs[at].Concurrency < lowest) {
			r := l.Rungs[at]
			lowest, text = r.Concurrency, fmt.Sprintf("%s of calls failed with %d in flight at size %s",
				units.Percent(float64(r.Failed)/float64(r.Calls)), r.Concurrency, sizes(l.Size, l.Size))
		}
	}
	return text
}

func loadNotes(m *model.Model, sizes Sizes) []Note {
	if m.Load == nil {
		return nil
	}
	notes := []Note{{"under load", underLoad(m, sizes)}, {"overload", overload(m, sizes)}}
	if busy := m.Load.Busy(); busy > datasets.NotablyBusy {
		notes = append(notes, Note{"machine", "under load other programs took " + units.Percent(busy) +
			" of its cores, so the intervals are wider and it may carry more"})
	}
	return notes
}
