package clean

import (
	"math"
	"slices"
)

func (r *Result) summarise(groups []group) {
	var squares, freedom float64
	for _, g := range groups {
		limit := 1.5 * slices.Min(g.seconds)
		var n, sum, logs, logSquares float64
		for _, s := range g.seconds {
			if s > limit {
				r.drop(g.size, Spike, s)
				continue
			}
			l := math.Log(s / limit)
			n, sum, logs, logSquares = n+1, sum+s, logs+l, logSquares+l*l
		}
		squares, freedom = squares+max(0, logSquares-logs*logs/n), freedom+n-1
		r.Points = append(r.Points, Point{Size: g.size, Seconds: sum / n, Runs: int(n)})
	}
	r.Noise = math.Sqrt(squares / max(freedom, 1))
	for i := range r.Points {
		r.Points[i].Noise = r.Noise
	}
	r.sortDropped()
}
