package model

import (
	"math"

	"github.com/perfkit/perfkit/internal/units"
)

// constantFormulas fits a time that does not depend on the size. One size cannot show that.
func constantFormulas(s *series, _ float64) []formula {
	if len(s.points) == 1 {
		return nil
	}
	var sum, weight float64
	for _, p := range s.points {
		w := math.Sqrt(float64(p.Runs)) // between equal weights and those that pure run noise would call for
		sum, weight = sum+w*p.Seconds, weight+w
	}
	seconds := sum / weight
	return []formula{{
		family: Constant, parameters: 1,
		seconds: func(int64) float64 { return seconds },
		text:    func() string { return "time = " + units.Seconds(seconds) },
	}}
}
