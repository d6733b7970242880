package segment

import (
	"math"
	"slices"
	"strconv"

	"github.com/perfkit/perfkit/model"
)

// Sweep is what one function costs under a series of objectives.
type Sweep struct {
	Function string       `json:"function"`
	Priced   bool         `json:"priced"`
	Points   []SweepPoint `json:"points"` // by ascending objective; none if no target runs at any size
}

// SweepPoint is the plan for one objective, in brief.
type SweepPoint struct {
	ObjectiveSeconds float64  `json:"objective_seconds"`
	Targets          []string `json:"targets"` // the candidate types, by the first size that uses each
	Summary
}

// SweepObjectives plans each function under objectives from the tightest that all its sizes can
// meet to the one past which nothing gets cheaper, and under its own objective if it has one.
func SweepObjectives(models []*model.Model, opts Options) ([]Sweep, error) {
	requests, err := opts.resolve(models)
	if err != nil {
		return nil, err
	}
	var sweeps []Sweep
	for _, r := range requests {
		sweep := Sweep{Function: r.Name, Priced: r.Priced}
		if r.Params != nil {
			sweep.Points = newSurvey(r.Function).sweep(r.ObjectiveSeconds)
		} else {
			sweep.Points = r.planner().sweep(r.ObjectiveSeconds)
		}
		sweeps = append(sweeps, sweep)
	}
	return sweeps, nil
}

func (p planner) sweep(own float64) (points []SweepPoint) {
	for _, objective := range objectivesToTry(p.slowest(p.domain, byUpperBound), p.slowest(p.domain, byCost), own) {
		c := p.at(objective)
		pieces := c.pieces()
		point := SweepPoint{ObjectiveSeconds: objective, Targets: []string{}, Summary: c.summarize(pieces)}
		point.BestSingle = nil // its net saving depends on the other functions' objectives
		for _, p := range pieces {
			if t := p.label.target; t != nil && !slices.Contains(point.Targets, t.Name) {
				point.Targets = append(point.Targets, t.Name)
			}
		}
		points = append(points, point)
	}
	return points
}

// objectivesToTry takes the hardest input on the fastest targets, and on the cheapest.
func objectivesToTry(fastest, cheapest *BestEffort, own float64) []float64 {
	if fastest == nil {
		return nil
	}
	tightest, loosest := fastest.High, cheapest.High
	const intervals = 8
	objectives := []float64{threeDigitsUp(tightest / 4), threeDigitsUp(tightest / 2)}
	for i := range intervals + 1 {
		objectives = append(objectives, threeDigitsUp(tightest*math.Pow(loosest/tightest, float64(i)/intervals)))
	}
	if own > 0 {
		objectives = append(objectives, own)
	}
	slices.Sort(objectives)
	return slices.Compact(objectives)
}

// threeDigitsUp rounds up, so that the objective as printed gives the plan as printed.
func threeDigitsUp(value float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(value))-2)
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(math.Ceil(value/unit)*unit, 'g', 3, 64), 64)
	return rounded
}
