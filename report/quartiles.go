package report

import (
	"fmt"
	"math"

	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/figure"
	"github.com/perfkit/perfkit/report/internal/words"
)

// errorCharts returns the bars of error by quartile, or nothing if no curve has enough sizes for them.
func (s plotting) errorCharts() []*chart {
	c := s.newChart("error", "error by quartile", figure.Linear("error", words.RoundPercent),
		"How far the model misses a measured size that it was not shown, for each quarter of the sizes.")
	c.X = figure.Names("measured sizes", []string{"smallest quarter", "second", "third", "largest quarter"})
	c.Legend = append(c.Legend[:len(s.featured)],
		figure.Key{Label: "mean", Mark: figure.Box{Color: figure.Muted}},
		figure.Key{Label: "worst", Mark: figure.Box{Color: figure.Fade(figure.Muted, 0.25)}})
	c.Readouts = make([]figure.Readout, 4)
	width, drawn := 0.8/float64(len(s.featured)), false
	for i, t := range s.featured {
		for q, quartile := range t.model.Quartiles[:min(4, len(t.model.Quartiles))] {
			left := float64(q) - 0.4 + float64(i)*width
			bar := func(top, opacity float64) figure.Box {
				colour := figure.Fade(t.Color, opacity)
				return figure.Box{Left: left + 0.06*width, Right: left + 0.94*width, Top: math.Abs(top), Color: colour}
			}
			c.AddTo(t.Series, bar(quartile.Worst, 0.25), bar(quartile.Mean, 1))
			c.Readouts[q].Heading, drawn = fmt.Sprint("quartile ", q+1), true
			c.Readouts[q].Values = append(c.Readouts[q].Values, figure.Value{
				X: left + width/2, Y: quartile.Mean, Series: t.ID,
				Text: fmt.Sprintf("%s\tworst %s\tsizes %s",
					units.Percent(quartile.Mean), units.Percent(quartile.Worst), sizeRange(quartile.Min, quartile.Max)),
			})
		}
	}
	if !drawn {
		return nil
	}
	return []*chart{c}
}
