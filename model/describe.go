package model

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
)

// relativeError turns a point's log miss into the prediction's error relative to the point.
func relativeError(miss float64) float64 { return min(math.Abs(math.Expm1(-miss)), longestSeconds) }

func meanAndWorst(looResiduals []float64) (mean, worst float64) {
	for _, miss := range looResiduals {
		e := relativeError(miss)
		mean, worst = mean+e/float64(len(looResiduals)), max(worst, e)
	}
	return rounded(mean, spreadDigits), rounded(worst, spreadDigits)
}

// quartiles splits the points into four parts, or fewer if they are fewer.
func (s *series) quartiles(looResiduals []float64) []Quartile {
	var quartiles []Quartile
	for q := range 4 {
		if from, to := q*len(looResiduals)/4, (q+1)*len(looResiduals)/4; from < to {
			mean, worst := meanAndWorst(looResiduals[from:to])
			quartiles = append(quartiles, Quartile{s.points[from].Size, s.points[to-1].Size, mean, worst})
		}
	}
	return quartiles
}

// slopeFrom returns the least-squares slope of values against log size, over the points from first on.
func (s *series) slopeFrom(first int, values []float64) float64 {
	x := make([]float64, len(values)-first)
	for i := range x {
		x[i] = s.sites[first+i].x
	}
	_, slope := stat.LinearRegression(x, values[first:], nil, false)
	return slope
}

// saturation applies the paper's rule to the fitted times. It also asks that throughput has stayed
// level over a good stretch of sizes, because any curve looks level between two near ones.
func (s *series) saturation(smooth []float64) *Saturation {
	const shortestStretch, steepest = 3, 0.04
	throughputs, logs := make([]float64, len(smooth)), make([]float64, len(smooth))
	for i, y := range smooth {
		throughputs[i] = s.setup.Work.At(float64(s.points[i].Size)) / bounded(math.Exp(y))
		logs[i] = math.Log(throughputs[i])
	}
	first, level := plateau(throughputs, SlateSaturation)
	size := s.points[first].Size
	if s.points[len(s.points)-1].Size < shortestStretch*size || math.Abs(s.slopeFrom(first, logs)) > steepest {
		return nil
	}
	return &Saturation{size, rounded(level, spreadDigits+1)}
}

// growth says in words how the fitted times grow: "is flat up to about 4k, and at the largest sizes grows like n^2".
// limit is what a formula says that they come to grow like, or empty.
func (s *series) growth(smooth []float64, limit string, cliffs []Cliff) string {
	const level, turn = 0.15, 0.4 // in log time
	const shortestFlat, topStretch, shortestRange = 4, 8, 1.25
	last := len(smooth) - 1
	if last == 0 {
		return "is known at one size only"
	}
	if s.sites[last].x < math.Log(shortestRange) {
		return "is known over too narrow a range of sizes to say how it grows"
	}
	flat := 0
	for flat < last && math.Abs(smooth[flat+1]-smooth[0]) < level {
		flat++
	}
	if flat == last && math.Abs(s.slopeFrom(0, smooth)) < 0.05 {
		return "is flat"
	}
	top, lastCliff := last-1, int64(0)
	for _, c := range cliffs {
		lastCliff = c.To
	}
	for top > flat && s.points[top-1].Size*topStretch >= s.points[last].Size && s.points[top-1].Size >= lastCliff {
		top--
	}
	for top > 0 && s.sites[last].x-s.sites[top].x < math.Log(shortestRange) {
		top--
	}
	power := s.slopeFrom(top, smooth)
	words := growthAt(power, s.points[top].Size, s.points[last].Size, s.setup.Work)
	tending := ""
	if limit != "" && !strings.HasSuffix(words, " "+limit) {
		tending = ", tending to " + limit
	}
	near := func(i int) string { return units.Amount(float64(s.points[i].Size)) }
	switch highest, lowest := floats.MaxIdx(smooth), floats.MinIdx(smooth); {
	case smooth[highest]-max(smooth[0], smooth[last]) > turn:
		return fmt.Sprintf("peaks near %s, and at the largest sizes %s", near(highest), words+tending)
	case min(smooth[0], smooth[last])-smooth[lowest] > turn:
		return fmt.Sprintf("falls until about %s, and at the largest sizes %s", near(lowest), words+tending)
	case flat < last && s.points[flat].Size >= shortestFlat*s.points[0].Size:
		return fmt.Sprintf("is flat up to about %s, and at the largest sizes %s", near(flat), words+tending)
	case math.Abs(s.slopeFrom(0, smooth)-power) > 0.1:
		return words + " at the largest sizes" + tending
	}
	return words + tending
}

// growthAt names a slope measured between two sizes, by the nearest usual complexity if one is near.
func growthAt(power float64, from, to int64, declared datasets.Work) string {
	const flat, near = 0.05, 0.05
	switch {
	case math.Abs(power) < flat:
		return "is flat"
	case power < 0:
		return fmt.Sprintf("falls like n^%.2g", power)
	}
	name, distance := datasets.Work{Power: rounded(power, 2)}, near*max(1, power)
	for _, work := range append([]datasets.Work{declared}, commonWork...) {
		slope := math.Log(work.At(float64(to))/work.At(float64(from))) / units.LogRatio(to, from)
		d := math.Abs(slope - power)
		if work.Log && work != declared {
			d *= 3 // a slope a little above 1 is more often a cache than a logarithm
		}
		if d < distance {
			name, distance = work, d
		}
	}
	return "grows like " + name.String()
}

// String says where the cliff is and how high: "time rises 2.4-fold between sizes 4Ki and 4500".
func (c Cliff) String() string {
	change := fmt.Sprintf("rises %s-fold", units.Amount(rounded(c.Factor, 2)))
	if c.Factor < 1 {
		change = fmt.Sprintf("falls %s-fold", units.Amount(rounded(1/c.Factor, 2)))
	}
	return fmt.Sprintf("time %s between sizes %s and %s", change, units.Size(c.From), units.Size(c.To))
}

// AlignmentText names the alignment that matters most, or is empty if none changes a time by a tenth.
func (m *Model) AlignmentText() string {
	text, most := "", math.Log(1.1)
	for _, a := range m.Alignments {
		switch {
		case a.Kind == Tile && a.Strength*math.Ln2 > max(most, 0.3):
			text, most = fmt.Sprintf("time goes up in steps, as if sizes were rounded up to multiples of %s",
				units.Size(a.Unit)), a.Strength*math.Ln2
		case a.Kind == Remainder && math.Abs(a.Strength) > most:
			text, most = fmt.Sprintf("sizes that are not multiples of %s take up to %.2f times as long",
				units.Size(a.Unit), math.Exp(a.Strength)), math.Abs(a.Strength)
		}
	}
	return text
}

// SlowText describes the recurring slow runs, or is empty if there are none.
func (m *Model) SlowText() string {
	var parts []string
	points := m.Points
	if m.Surface != nil {
		points = m.Surface.asPoints()
	}
	for kind := range len(clean.SlowModes{}) {
		var runs, slowRuns float64
		var sizes []int64
		var factors, delays []float64
		for _, p := range points {
			if mode := p.Slow[kind]; mode.Share > 0 {
				runs, slowRuns, sizes = runs+float64(p.Runs), slowRuns+float64(p.Runs)*mode.Share, append(sizes, p.Size)
				factors, delays = append(factors, mode.Factor), append(delays, (mode.Factor-1)*p.Seconds/p.Slow.Lift())
			}
		}
		if sizes == nil {
			continue
		}
		where := ""
		if len(sizes) < len(points) && m.Surface != nil {
			where = " at some points"
		} else if len(sizes) < len(points) {
			where = " at " + sizesText(sizes[0], sizes[len(sizes)-1])
		}
		parts = append(parts, fmt.Sprintf("%s of runs%s take %s", units.Percent(slowRuns/runs),
			where, slowness(factors, delays)))
	}
	if parts == nil {
		return ""
	}
	return strings.Join(parts, "; ") + ", and count in the expected time"
}

// slowness gives slow runs as factors or as delays in seconds, whichever varies less from size to size.
func slowness(factors, delays []float64) string {
	span := func(values []float64, format func(float64) string) string {
		least, most := format(rounded(slices.Min(values), 2)), format(rounded(slices.Max(values), 2))
		return strings.Join(slices.Compact([]string{least, most}), " to ")
	}
	if slices.Max(delays)/slices.Min(delays) < (slices.Max(factors)-1)/(slices.Min(factors)-1) {
		return span(delays, units.Seconds) + " longer"
	}
	return span(factors, units.Amount) + " times as long"
}
