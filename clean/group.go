package clean

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/perfkit/perfkit/datasets"
)

// MaxSizes is the most distinct sizes that a curve keeps apart.
const MaxSizes = 4096

// The leading bits by which sizes are told apart: all, or enough for 1%.
const exactBits, binnedBits = 63, 8

// group is the calls of one size, or of one narrow bin of sizes.
type group struct {
	size              int64 // midway between the two below
	smallest, largest int64
	seconds           []float64 // of the timed runs in the order made, or else of the fastest warm-up run
	timed             int
	calls, failed     int
	failure           datasets.Status // of the last failed call
	timedOut          int             // failed calls that waited for a known time
	waited            float64         // that time in all
	warmest           float64         // the shortest warm-up run; 0 with none
	waits             []float64       // the [Wait] of each of seconds; nil if none waited
	byWall            int             // those of them whose time is about that of the whole call
	doubt             float64         // as in a [Point]
}

func (g *group) works() bool { return len(g.seconds) > 0 }

func hasTime(s *datasets.Sample) bool { return s.Seconds > 0 && !math.IsInf(s.Seconds, 0) }

func isTimed(s *datasets.Sample) bool { return s.Status == datasets.OK && hasTime(s) }

// bySize groups samples in order of size. It copies only their seconds, into one array.
func bySize(samples []datasets.Sample) []group {
	index := &sizeIndex{bits: exactBits}
	if !index.count(samples, MaxSizes) {
		index = &sizeIndex{bits: binnedBits}
		index.count(samples, math.MaxInt)
	}
	return index.collect(samples)
}

// collect gives each group its seconds, and returns the groups in order of size.
func (x *sizeIndex) collect(samples []datasets.Sample) []group {
	seconds := make([]float64, len(samples))
	for i := range x.groups {
		g := &x.groups[i]
		g.size = g.smallest + (g.largest-g.smallest)/2
		g.seconds, seconds = seconds[:0:g.timed], seconds[g.timed:]
		if g.timed == 0 && g.warmest > 0 { // a cold run says more than none
			g.seconds = []float64{g.warmest}
		}
	}
	for i := range samples {
		if s := &samples[i]; isTimed(s) {
			g := x.find(s.Size)
			if s.Detail != nil {
				g.noteWait(s)
			}
			g.seconds = append(g.seconds, s.Seconds)
		}
	}
	slices.SortFunc(x.groups, func(a, b group) int { return cmp.Compare(a.size, b.size) })
	return x.groups
}

// noteWait precedes the adding of a run to seconds.
func (g *group) noteWait(s *datasets.Sample) {
	wait := Wait(*s)
	if wait == 0 {
		return
	}
	if g.waits == nil {
		g.waits = make([]float64, g.timed)
	}
	g.waits[len(g.seconds)] = wait
	if isWholeCall(s) {
		g.byWall++
	}
}

// sizeIndex finds the group of a size by its leading bits.
type sizeIndex struct {
	bits     int
	groups   []group
	places   map[int64]int
	last     *group
	lastSize int64
}

// count makes the groups. It gives up, and returns false, at more than so many.
func (x *sizeIndex) count(samples []datasets.Sample, most int) bool {
	usual := min(len(samples), 24)
	x.groups, x.places = make([]group, 0, usual), make(map[int64]int, usual)
	for i := range samples {
		x.find(samples[i].Size).count(&samples[i])
		if len(x.groups) > most {
			return false
		}
	}
	return true
}

func (x *sizeIndex) find(size int64) *group {
	if x.last != nil && x.lastSize == size {
		return x.last
	}
	shift := max(0, bits.Len64(uint64(size))-x.bits)
	key := size >> shift << shift
	place, known := x.places[key]
	if !known {
		place = len(x.groups)
		x.places[key], x.groups = place, append(x.groups, group{smallest: size, largest: size})
	}
	x.last, x.lastSize = &x.groups[place], size
	return x.last
}

func (g *group) count(s *datasets.Sample) {
	g.smallest, g.largest = min(g.smallest, s.Size), max(g.largest, s.Size)
	g.calls++
	switch {
	case isTimed(s):
		g.timed++
	case s.Status == datasets.Warmup && hasTime(s):
		g.warmest = min(cmp.Or(g.warmest, s.Seconds), s.Seconds)
	case s.Status.Failed():
		g.failed, g.failure = g.failed+1, s.Status
		if s.Status == datasets.Timeout && s.Detail != nil && s.Detail.WallSeconds > 0 {
			g.timedOut, g.waited = g.timedOut+1, g.waited+s.Detail.WallSeconds
		}
	}
}
