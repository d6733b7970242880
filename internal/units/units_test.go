package units

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfkit/perfkit/internal/testkit"
)

func TestParseSize(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]int64{
		"4096": 4096, "1e6": 1e6, "1.1k": 1100, "64Ki": 65536, "1.5 MiB": 1572864, "2G": 2e9, "1_000": 1000, "010": 10,
	} {
		if got, err := ParseSize(text); got != want || err != nil {
			t.Errorf("%s: got %d, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"0": "not positive", "-1": "not positive", "1.5": "not a whole", "1,5k": "not a size", "1e20": "limit",
		"5m": "not a size",
	} {
		if _, err := ParseSize(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
	if _, err := ParseSizeBase("64K", 0); err == nil {
		t.Error("64K has no base")
	}
	for _, text := range []string{"1,024", "1,500, 2,500"} {
		if sizes, err := ParseSizeList(text); err == nil {
			t.Errorf("%s was read as %v", text, sizes)
		}
	}
}

func TestSizesAsFilesWriteThem(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]int64{
		"2^16": 65536, "2**10": 1024, "10 ^ 6": 1e6, "3<<10": 3072, "    100": 100, "0100": 100, "010^2": 100,
		"128x128": 16384, "3 × 224 × 224": 150528, "1920X1080": 2073600, "1Kx2K": 2 << 20, "64 bytes": 64,
	} {
		if got, err := ParseSizeBase(text, 1024); got != want || err != nil || !IsSizeLike(text) {
			t.Errorf("%s: got %d, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"2^54": "limit", "99^99": "limit", "0^3": "not positive", "1Kx1K": "Options.SizeBase",
		"0x10": "not a size", "2x": "not a size", "2^-1": "not a size", "1.5x2": "not a size", "_8": "not a size",
	} {
		if _, err := ParseSizeBase(text, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
	if lowest, highest, err := ParseSizeRange("2^4..2^20"); lowest != 16 || highest != 1<<20 || err != nil {
		t.Errorf("got %d..%d, %v", lowest, highest, err)
	}
	if size, err := ParseSize("640x480"); err == nil {
		t.Errorf("a function would be given %d for a shape", size)
	}
}

func TestASizePrintsExactly(t *testing.T) {
	t.Parallel()
	testkit.Check(t, func(t *rapid.T) {
		size := rapid.Int64Range(1, 1<<22).Draw(t,
			"count") * rapid.SampledFrom([]int64{1, 1000, 1 << 10, 1e6, 1 << 30}).Draw(t, "unit")
		if got, err := ParseSize(Size(size)); got != size || err != nil {
			t.Fatalf("%s gave %d, %v", Size(size), got, err)
		}
	})
}

func TestParseQuantities(t *testing.T) {
	t.Parallel()
	const refused = -1
	for _, test := range []struct {
		parse func(string) (float64, error)
		want  map[string]float64
	}{
		{ParseSeconds, map[string]float64{
			"250ms": 0.25, "1.5 s": 1.5, "1h30m": 5400, "2µs": 2e-6, "0": 0, "5": refused, "-1s": refused, "1e999s": refused,
		}},
		{ParsePrice, map[string]float64{"0.144/h": 0.144, "$0.00002/s": 0.072, "0/h": 0, "3": refused, "NaN/h": refused}},
		{ParseFraction, map[string]float64{"3%": 0.03, "0.03": 0.03, "200%": 2, "3": refused}},
	} {
		for text, want := range test.want {
			if got, err := test.parse(text); (err != nil) != (want == refused) || err == nil && math.Abs(got-want) > 1e-12*want {
				t.Errorf("%s: got %v, %v", text, got, err)
			}
		}
	}
}

func TestPrinting(t *testing.T) {
	t.Parallel()
	got := strings.Join([]string{
		Size(65536), Size(10000), Size(1234), Seconds(0.0025), Seconds(0.99996), Seconds(5400),
		Dollars(17.8), Dollars(0.5), Dollars(0.0000312), Amount(1_250_000), Percent(0.031),
	}, "|")
	if want := "64Ki|10k|1234|2.5 ms|1 s|90 min|$17.80|$0.50|$0.0000312|1.25M|3.1%"; got != want {
		t.Errorf("got %s", got)
	}
}
