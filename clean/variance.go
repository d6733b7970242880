package clean

// Variance returns the variance of one run's time over the square of its expected time.
// A slow mode adds to the noise as a toss between the usual time and the slow one does.
func (p Point) Variance() float64 {
	jump := (p.Slow.Factor - 1) / p.Slow.Lift()
	spread := p.Slow.Spread * p.Slow.Factor / p.Slow.Lift()
	return p.Noise*p.Noise + p.Slow.Share*((1-p.Slow.Share)*jump*jump+spread*spread)
}
