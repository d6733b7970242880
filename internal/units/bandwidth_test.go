package units

import "testing"

func TestParseBandwidth(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]float64{
		"1e8": 1e8, "100MB/s": 1e8, "1 GiB/s": 1 << 30, "1Gbit/s": 125e6, "8Mbps": 1e6, "8Mb/s": 1e6, "0": 0, "fast": 0,
	} {
		if got, err := ParseBandwidth(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
}
