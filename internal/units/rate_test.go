package units

import "testing"

func TestParseRate(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]float64{"125": 125, "0.5/s": 0.5, "1.5k/s": 1500, "3.6M/h": 1000, "120 / min": 2} {
		if got, err := ParseRate(text); got != want || err != nil {
			t.Errorf("%s: got %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "0", "-1", "NaN", "inf", "5/week", "fast"} {
		if got, err := ParseRate(text); err == nil {
			t.Errorf("%q gave %v", text, got)
		}
	}
}
