package surface

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
)

// Formula is a short sum of terms that follows a model's trend. It is for people: predictions do not use it.
type Formula struct {
	Terms []Term  `json:"terms"`
	Error float64 `json:"error"` // the mean relative error at the measured points
}

// Text writes the formula as in "4 µs + 2.6 fs × m·n·k", with amount printing the coefficients.
func (f Formula) Text(names []string, amount func(float64) string) string {
	return strings.Join(list.Map(f.Terms, func(t Term) string {
		if len(t.Factors) == 0 {
			return amount(math.Exp(t.LogCoefficient))
		}
		return amount(math.Exp(t.LogCoefficient)) + " × " + t.product(names)
	}), " + ")
}

// Powers returns the power of each parameter in a term.
func (t Term) Powers() (powers [datasets.MaxParams]float64) {
	for _, f := range t.Factors {
		powers[f.Param] = f.Power
	}
	return powers
}

func (t Term) product(names []string) string {
	names, powers := slices.Clone(names), t.Powers()
	for _, f := range t.Factors {
		if f.Log {
			names[f.Param] += "·log₂(2·" + names[f.Param] + ")"
		}
	}
	return units.Product(names, powers[:])
}

// Dominance says which term is the largest where, among some points that fill a box:
// "the constant dominates where m and n are small; m·n·k where m, n and k are large".
func (f Formula) Dominance(names []string, box datasets.Box, points []datasets.Point) string {
	const rare, offCentre = 0.03, 0.1
	counts, sums := make([]float64, len(f.Terms)), make([]coordinates, len(f.Terms))
	from, to := placeOf(box.Min).logs, placeOf(box.Max).logs
	for _, p := range points {
		at, largest := placeOf(p), 0
		for j := range f.Terms {
			if f.Terms[j].logAt(&at) > f.Terms[largest].logAt(&at) {
				largest = j
			}
		}
		counts[largest]++
		for i := range names {
			sums[largest][i] += (at.logs[i]-from[i])/(to[i]-from[i]) - 0.5
		}
	}
	var parts []string
	for j, t := range f.Terms {
		share, name := counts[j]/float64(len(points)), t.product(names)
		if !(share >= rare) {
			continue
		}
		if len(t.Factors) == 0 {
			name = "the constant"
		}
		if share > 1-rare {
			return name + " dominates everywhere"
		}
		var small, large []string
		for i, param := range names {
			// The more of the box a term holds, the nearer its mean is to the centre.
			if offset := sums[j][i] / counts[j] / (1 - share); offset < -offCentre {
				small = append(small, param)
			} else if offset > offCentre {
				large = append(large, param)
			}
		}
		where := list.Where([]string{being(small, "small"), being(large, "large")}, func(s string) bool { return s != "" })
		if parts == nil {
			name += " dominates"
		}
		if where == nil {
			parts = append(parts, name+" in between")
		} else {
			parts = append(parts, name+" where "+strings.Join(where, " and "))
		}
	}
	return strings.Join(parts, "; ")
}

func being(names []string, what string) string {
	switch last := len(names) - 1; last {
	case -1:
		return ""
	case 0:
		return names[0] + " is " + what
	default:
		return fmt.Sprintf("%s and %s are %s", strings.Join(names[:last], ", "), names[last], what)
	}
}
