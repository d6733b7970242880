package drain

// sweep walks down from the longest time to 0, through the stretches on which no
// machine type has a task time. On each, every F_j is a straight line.
type sweep struct {
	low, high float64
	all       []*cursor
	begun     []*cursor // those with a task time of high or more
}

type cursor struct {
	count, mean float64
	below       []step // not yet passed
	above       step   // passed last
}

func newSweep[T int | float64](types []Times, counts []T) *sweep {
	s := &sweep{}
	for j, t := range types {
		if counts[j] > 0 && t.Mean > 0 {
			s.all = append(s.all, &cursor{count: float64(counts[j]), mean: t.Mean, below: t.steps})
			s.low = max(s.low, t.steps[len(t.steps)-1].seconds)
		}
	}
	return s
}

func (s *sweep) next() bool {
	s.high, s.low = s.low, 0
	for _, c := range s.all {
		for last := len(c.below) - 1; last >= 0; last-- {
			if c.below[last].seconds < s.high {
				s.low = max(s.low, c.below[last].seconds)
				break
			}
			if c.above.seconds == 0 {
				s.begun = append(s.begun, c)
			}
			c.above, c.below = c.below[last], c.below[:last]
		}
	}
	return s.high > 0
}

// allDone returns the chance that no machine has more than x left, and the slope of its logarithm.
func (s *sweep) allDone(x float64) (chance, slope float64) {
	chance = 1
	for _, c := range s.begun {
		done := c.mean - c.above.work + c.above.share*x
		chance *= power(min(done/c.mean, 1), int(c.count))
		slope += c.count * c.above.share / done
	}
	return chance, slope
}

// power is math.Pow for a whole exponent, at a fraction of its cost.
func power(base float64, exponent int) float64 {
	result := 1.0
	for ; exponent > 0; exponent, base = exponent/2, base*base {
		if exponent%2 == 1 {
			result *= base
		}
	}
	return result
}
