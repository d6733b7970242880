package datasets

import "math"

// Box is the points from Min to Max in each parameter, both included.
type Box struct {
	Min Point `json:"min"`
	Max Point `json:"max"`
}

// Box returns the inputs that were asked for. Its values are 0 where that is not known.
func (s *Setup) Box() Box {
	box := Box{Point{s.MinSize}, Point{s.MaxSize}}
	for i, p := range s.Params {
		box.Min[i], box.Max[i] = p.Min, p.Max
	}
	return box
}

// Holds reports whether a point is in the box.
func (b Box) Holds(p Point) bool {
	for i, value := range p {
		if value < b.Min[i] || value > b.Max[i] {
			return false
		}
	}
	return true
}

// With returns the smallest box that also holds a point. The zero Box holds none.
func (b Box) With(p Point) Box {
	if b.Max == (Point{}) {
		return Box{p, p}
	}
	for i, value := range p {
		b.Min[i], b.Max[i] = min(b.Min[i], value), max(b.Max[i], value)
	}
	return b
}

// Along returns the point that lies a share of the way through each parameter's range, on a log scale on which
// every whole number has its width.
func (b Box) Along(shares [MaxParams]float64) (p Point) {
	for i, lowest := range b.Min.Values() {
		from, to := float64(lowest)-0.5, float64(b.Max[i])+0.5
		p[i] = min(max(int64(math.Round(from*math.Pow(to/from, shares[i]))), lowest), b.Max[i])
	}
	return p
}

// Fill returns points that fill the box evenly on a log scale, as does any run of them. They may repeat in a small box.
func (b Box) Fill(count int) []Point {
	points := make([]Point, count)
	for i := range points {
		points[i] = b.Along(Spread(i))
	}
	return points
}

// Corners returns the points at which every parameter is at one end of its range.
func (b Box) Corners() []Point {
	corners := make([]Point, 1<<len(b.Min.Values()))
	for i := range corners {
		for axis := range b.Min.Values() {
			corners[i][axis] = [...]int64{b.Min[axis], b.Max[axis]}[i>>axis&1]
		}
	}
	return corners
}

// Spread returns the ith point of a sequence that fills the unit cube evenly: the fractions of multiples of the
// square roots of the primes (Richtmyer, 1951).
func Spread(i int) (shares [MaxParams]float64) {
	for axis, prime := range [MaxParams]float64{2, 3, 5, 7, 11, 13} {
		_, shares[axis] = math.Modf(0.5 + float64(i)*math.Sqrt(prime))
	}
	return shares
}
