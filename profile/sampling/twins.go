package sampling

import "math"

// twinSize returns a size that a twin has lately run more often than c has.
//
// Drift matters most between targets that are about as fast, because it can reverse their order.
// Such twins copy each other's runs, so both see every size at the same moments and stop together.
func (s *Sampler) twinSize(c *curve) (size int64, ok bool) {
	const lately = 16 // runs
	const tolerance = 0.25
	for _, other := range s.curves {
		var shared, alike int
		var owed int64
		for _, sample := range other.samples[max(0, len(other.samples)-lately):] {
			theirs, ours := other.calls[sample.Size], c.calls[sample.Size]
			if ours != nil && ours.fastest > 0 && theirs.fastest > 0 {
				shared++
				if math.Abs(math.Log(ours.fastest/theirs.fastest)) < tolerance {
					alike++
				}
			}
			if owed == 0 && theirs.failures == 0 && c.tries(sample.Size) < theirs.tries && c.canRun(sample.Size) {
				owed = sample.Size
			}
		}
		if 2*alike <= shared || other == c {
			continue
		}
		if owed == 0 && c.stage == settled {
			owed = c.joinTwin(other)
		}
		if owed != 0 {
			return owed, true
		}
	}
	return 0, false
}

// joinTwin returns the size that a twin will run next, or 0, so that c does not stop before it.
func (c *curve) joinTwin(twin *curve) int64 {
	twin.refresh()
	size, ok := twin.queued()
	if !ok || !c.canRun(size) || c.tries(size) > twin.tries(size) {
		return 0
	}
	return size
}

func (c *curve) tries(size int64) int {
	if of := c.calls[size]; of != nil {
		return of.tries
	}
	return 0
}

// canRun reports whether a size is within the budget, and known or expected to work.
func (c *curve) canRun(size int64) bool {
	at, found := find(c.points, size)
	if !found && (at == 0 || at == len(c.points) || !c.points[at-1].works) {
		return false
	}
	return c.points[at].works && c.affords(size)
}
