package pricing

import "errors"

// Rates price a target by what it takes, as serverless platforms do. Each is in dollars an hour.
type Rates struct {
	Base float64 // whatever it takes
	CPU  float64 // for a core
	GiB  float64 // of its memory limit
	GPU  float64 // for a card
}

// USDPerHour returns the price of a target with these resources. A rate for one that is not known (no cpus, no
// memory limit, or a negative count of cards) is an error, since leaving it out would make the target look cheap.
func (r Rates) USDPerHour(cpus int, memoryBytes int64, cards int) (float64, error) {
	switch {
	case r.CPU > 0 && cpus == 0:
		return 0, errors.New("its price is by `cpu`, so it needs `cpus`")
	case r.GiB > 0 && memoryBytes == 0:
		return 0, errors.New("its price is by `gib`, so it needs `memory`")
	case r.GPU > 0 && cards < 0:
		return 0, errors.New("its price is by `gpu`, so `gpus` must say how many")
	}
	return r.Base + r.CPU*float64(cpus) + r.GiB*float64(memoryBytes)/(1<<30) + r.GPU*float64(cards), nil
}
