package figure

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"pgregory.net/rapid"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/internal/units"
)

func tickLabels(a Axis, low, high float64, most int) (labels []string) {
	axis := plot.New().X
	axis.Min, axis.Max = low, high
	a.apply(&axis, most)
	for _, tick := range axis.Tick.Marker.Ticks(axis.Min, axis.Max) {
		labels = append(labels, tick.Label)
	}
	return labels
}

func TestTicksCarryHumanUnits(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		axis      Axis
		low, high float64
		want      string
	}{
		{LogSizes("", true), 64, 1 << 16, "64|256|1 Ki|4 Ki|16 Ki|64 Ki"},
		{LogSizes("", false), 10, 1e6, "10|100|1 k|10 k|100 k|1 M"},
		{LogSizes("", false), 1, 3, "1|2|3"},
		{LogSizes("", true), 1, 1, "1"},
		{LogSeconds(""), 5e-4, 0.02, "500 µs|1 ms|2 ms|5 ms|10 ms|20 ms"},
		{LogSeconds(""), 1, 1e5, "1 s|10 s|100 s|10 min|2 h|20 h"},
		{Linear("", units.Seconds), 0.003, 0.01, "0 s|2 ms|4 ms|6 ms|8 ms|10 ms"},
		{Names("", []string{"a", "b"}), 0, 0, "a|b"},
	} {
		if got := strings.Join(tickLabels(c.axis, c.low, c.high, 7), "|"); got != c.want {
			t.Errorf("%g..%g: got %s, want %s", c.low, c.high, got, c.want)
		}
	}
}

func TestEveryRangeGetsAFewTicks(t *testing.T) {
	t.Parallel()
	testkit.Check(t, func(t *rapid.T) {
		low := math.Pow(10, rapid.Float64Range(-30, 30).Draw(t, "low"))
		high := low * math.Pow(10, rapid.Float64Range(0, 40).Draw(t, "span"))
		for _, axis := range []Axis{LogSeconds(""), Linear("", units.Amount)} {
			if labels := tickLabels(axis, low, high, 7); len(labels) < 2 || len(labels) > 8 {
				t.Fatalf("%g..%g: %q", low, high, labels)
			}
		}
	})
}

const markup = `</text><g transform="scale(1,1)"><script>`

func sample() *Figure {
	f := &Figure{Title: markup, Width: 300, Height: 200, X: LogSizes("size", true), Y: LogSeconds("time")}
	for i := range 2 {
		series, points := NewSeries(i), plotter.XYs{{X: 1, Y: 1e-6}, {X: 1024, Y: float64(1 + i)}}
		f.AddTo(series, series.Line(points), Dots{XYs: points, Color: series.Color, Radius: 2})
		f.Legend = append(f.Legend, Key{series, Shorten("目标\x00", 20), series.Line(nil)})
	}
	f.Readouts = []Readout{{Values: []Value{{X: 1, Y: 1e-6}, {X: 1024, Y: 2}}}}
	return f
}

func TestInlineGroupsEachSeriesAndKeepsTextAsText(t *testing.T) {
	t.Parallel()
	inline := sample().Inline()
	err := xml.Unmarshal([]byte(inline.SVG), new(struct{}))
	if err != nil || strings.Contains(string(inline.SVG), "<script") {
		t.Errorf("not well-formed (%v) or not escaped:\n%s", err, inline.SVG)
	}
	groups := regexp.MustCompile(`data-series="\d+"`).FindAllString(string(inline.SVG), -1)
	if got := fmt.Sprint(groups); got != `[data-series="1" data-series="2" data-series="1" data-series="2"]` {
		t.Errorf("want the legend's groups and then the data's, got %s", got)
	}
	v := inline.Readouts[0].Values
	if !(0 < v[0].X && v[0].X < v[1].X && v[1].X < 300 && 0 < v[1].Y && v[1].Y < v[0].Y && v[0].Y < 200) {
		t.Errorf("a rising line should run from lower left to upper right, got %+v", v)
	}
}

func TestSaveWritesTheFormatOfTheExtension(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, start := range map[string]string{"a.svg": "<svg ", "a.PNG": "\x89PNG", "a.pdf": "%PDF"} {
		path := filepath.Join(dir, name)
		if err := sample().Save(path); err != nil {
			t.Fatal(err)
		}
		if data, _ := os.ReadFile(path); !bytes.HasPrefix(data, []byte(start)) {
			t.Errorf("%s starts with %.8q", name, data)
		}
	}
	if err := sample().Save(filepath.Join(dir, "a.gif")); !input.Is(err) {
		t.Errorf("a.gif: got %v, want bad input", err)
	}
}

func ExampleShorten() {
	fmt.Println(Shorten("a100-80gb-tensor-parallel-8", 15))
	// Output: a100-80…allel-8
}
