package model

// Tuned holds the fit's constants by name while they are being chosen.
var Tuned = map[string]*float64{}

func tune(name string, v float64) *float64 {
	Tuned[name] = &v
	return &v
}
