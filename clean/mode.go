package clean

// SlowMode is a recurring kind of run that takes longer than the usual one. The zero value is none.
type SlowMode struct {
	Share  float64 // of all runs that finish
	Factor float64 // its mean time over the usual run's
	Spread float64 // standard deviation of the log of a slow run
}

// SlowModes are the slow kinds of run at one size. The second is for runs far slower than the first,
// such as a stall of a second among runs that often take twice their usual millisecond.
type SlowModes [2]SlowMode

// Share returns the share of runs that are slow.
func (s SlowModes) Share() float64 { return s[0].Share + s[1].Share }

// Lift returns the expected time over the usual run's time.
func (s SlowModes) Lift() float64 { return 1 + s[0].Share*(s[0].Factor-1) + s[1].Share*(s[1].Factor-1) }

// Variance returns the variance of one run's time over the square of its expected time: the noise,
// and by the law of total variance the spread within and between the kinds of run.
func (p Point) Variance() float64 {
	lift := p.Slow.Lift()
	sum := (1 - p.Slow.Share()) * (lift - 1) * (lift - 1)
	for _, mode := range p.Slow {
		off, spread := mode.Factor-lift, mode.Spread*mode.Factor
		sum += mode.Share * (off*off + spread*spread)
	}
	return p.Noise*p.Noise + sum/(lift*lift)
}
