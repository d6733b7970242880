package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/tuning"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model/surface"
)

// Surface is the part of a [Model] that a function of several parameters has in place of a table by size.
type Surface struct {
	datasets.Box                // that holds the points that gave a time
	Points       int            `json:"points"`           // how many those are
	Sites        []Site         `json:"sites,omitempty"`  // at most MaxSites of them, evenly chosen, in order
	Border       *clean.Border  `json:"border,omitempty"` // where calls fail
	Bands        []Band         `json:"bands,omitempty"`  // by rising time
	Seconds      *surface.Model `json:"seconds,omitempty"`
	Calm         float64        `json:"calm,omitempty"` // the doubt at the calmer sites, which noise cannot exceed

	cloud cloud
}

// MaxSites is the most measured points that a model lists.
const MaxSites = 4096

// Site is the runs of one point that were kept.
type Site struct {
	At      datasets.Point
	Seconds float64 // expected
	Runs    int
}

// Band is how calls that take about so long vary and fail.
type Band struct {
	// Runs has for its size the count of points that are no slower, and for its doubt that of a busy machine.
	Runs     Knot           `json:"runs"`
	Failures clean.Failures `json:"failures,omitzero"`
}

// farBeyond is how many times as long as every measured run a call must be to count as unmeasured inside the box.
// The box's far corner is often one that nobody tried.
const farBeyond = 3

func (m *Model) onSurface(p datasets.Point) Estimate {
	s := m.Surface
	e := Estimate{Seconds: math.Inf(1), Extrapolated: !s.Holds(p), spikes: m.Spikes}
	if verdict := s.Border.At(p); verdict.Side != clean.Works {
		e.Reason, e.Extrapolated = verdict.String(), false
		if verdict.Side == clean.Fails {
			e.Evidence = Fails
		}
		return e
	}
	if s.Seconds == nil {
		e.Reason = noTime
		return e
	}
	seconds, doubt := s.Seconds.At(p)
	var k Knot
	k, e.Failures = s.band(bounded(seconds))
	if at, found := slices.BinarySearchFunc(s.Sites, p, Site.compare); found {
		k.Seconds, doubt = s.Sites[at].inform(k, doubt, s.Calm)
	}
	k.Doubt = math.Hypot(k.Doubt, max(doubt, tuning.SlopeChange/2*s.beyond(p)))
	e.run, e.Seconds = distribution{Knot: k}, k.Seconds
	e.Extrapolated = e.Extrapolated || !s.cloud.holds(p) || e.Seconds > farBeyond*m.Longest()
	if !e.Extrapolated {
		e.Evidence = Works
	}
	return e
}

// beyond returns the log of the largest factor by which a value is outside the box. Even a formula that was
// exact is in doubt there, since a cache may run out.
func (s *Surface) beyond(p datasets.Point) float64 {
	factor := 1.0
	for i, value := range p.Values() {
		factor = max(factor, float64(value)/float64(s.Max[i]), float64(s.Min[i])/float64(value))
	}
	return math.Log(factor)
}

// band returns the noise and the failures of calls that take so long. Between two bands the higher failure rate holds.
func (s *Surface) band(seconds float64) (Knot, clean.Failures) {
	i := sort.Search(len(s.Bands)-1, func(i int) bool { return s.Bands[i].Runs.Seconds >= seconds })
	a, b := &s.Bands[max(0, i-1)], &s.Bands[i]
	k, failures := b.Runs, b.Failures
	if a.Runs.Seconds < seconds && seconds < b.Runs.Seconds {
		t := math.Log(seconds/a.Runs.Seconds) / math.Log(b.Runs.Seconds/a.Runs.Seconds)
		k.Noise, k.Doubt = lerp(a.Runs.Noise, k.Noise, t), lerp(a.Runs.Doubt, k.Doubt, t)
		k.Slow = slowBetween(a.Runs.Slow, k.Slow, t)
		if a.Failures.Rate() > failures.Rate() {
			failures = a.Failures
		}
	}
	k.Seconds = seconds
	return k, failures
}

// asPoints returns a point for each band, with the points that it stands for in place of its runs.
func (s *Surface) asPoints() (points []clean.Point) {
	var before int64
	for _, b := range s.Bands {
		points = append(points, clean.Point{Seconds: b.Runs.Seconds, Runs: int(b.Runs.Size - before), Slow: b.Runs.Slow})
		before = b.Runs.Size
	}
	return points
}

func (s Site) compare(p datasets.Point) int { return s.At.Compare(p) }

// inform moves a smooth prediction at a site towards what was measured there, since part of the time is particular to
// each point. Noise that no repeats have shown is taken to be calm, and stays in the doubt.
func (s Site) inform(smooth Knot, doubt, calm float64) (seconds, left float64) {
	miss, noise := math.Log(s.Seconds/smooth.Seconds), clean.Point{Noise: smooth.Noise, Slow: smooth.Slow}.Variance()
	var unheard float64
	if noise == 0 {
		unheard = square(calm)
	}
	noise = noise/float64(s.Runs) + unheard
	own := max(0, square(doubt)-unheard, square(miss)-noise)
	taken := own / max(own+noise, math.SmallestNonzeroFloat64)
	return smooth.Seconds * math.Exp(miss*taken), math.Sqrt(taken*noise + unheard)
}

// Text prints a point of the model's function: "size 4Ki", or "m=64,n=4Ki".
func (m *Model) Text(p datasets.Point) string { return units.Point(m.Setup.Params.Names(), p[:]) }

// MarshalText writes the point's values, the seconds and the runs.
func (s Site) MarshalText() (text []byte, err error) {
	for _, value := range s.At.Values() {
		text = append(strconv.AppendInt(text, value, 10), ' ')
	}
	return fmt.Appendf(text, "%g %d", s.Seconds, s.Runs), nil
}

// UnmarshalText reads what MarshalText wrote.
func (s *Site) UnmarshalText(text []byte) error {
	words, faults := strings.Fields(string(text)), [datasets.MaxParams + 2]error{}
	*s = Site{}
	if n := len(words) - 2; n > 0 && n <= datasets.MaxParams {
		for i, word := range words[:n] {
			s.At[i], faults[i] = strconv.ParseInt(word, 10, 64)
		}
		s.Seconds, faults[n] = strconv.ParseFloat(words[n], 64)
		s.Runs, faults[n+1] = strconv.Atoi(words[n+1])
	}
	if errors.Join(faults[:]...) != nil || s.Runs < 1 || s.Seconds != bounded(s.Seconds) {
		return fmt.Errorf("the site %.80q is not a point, a positive time and a count of runs", text)
	}
	return nil
}

// restore checks a decoded surface, and makes it ready to predict.
func (s *Surface) restore(params datasets.Params) error {
	if err := errors.Join(params.Check(), s.Border.Check(params)); err != nil {
		return err
	}
	switch {
	case params == nil:
		return errors.New("it has a surface and no parameters")
	case s.Seconds == nil:
		return nil
	case !isPoint(s.Min, len(params)) || !isPoint(s.Max, len(params)) || !s.Holds(s.Min):
		return errors.New("min and max are not the corners of a box of its parameters")
	case len(s.Bands) == 0 || slices.ContainsFunc(s.Bands, func(b Band) bool { return !areCounts(b.Failures) }):
		return errors.New("it needs bands, whose failures are counts of calls")
	case len(s.Sites) == 0 || slices.ContainsFunc(s.Sites, func(site Site) bool { return !s.Holds(site.At) }):
		return errors.New("it needs sites within its box")
	case !slices.IsSortedFunc(s.Sites, func(a, b Site) int { return a.compare(b.At) }):
		return errors.New("its sites are not in order")
	}
	s.cloud = newCloud(s.Sites, len(params))
	return s.Seconds.Restore(len(params))
}

// isPoint reports whether p has a size for each of so many parameters, and no more.
func isPoint(p datasets.Point, params int) bool {
	for i, value := range p {
		if isSize(value) != (i < params) || value < 0 {
			return false
		}
	}
	return true
}
