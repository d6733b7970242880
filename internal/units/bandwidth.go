package units

import (
	"strings"

	"github.com/perfkit/perfkit/input"
)

// ParseBandwidth reads a rate such as 1e8, 100MB/s, 1Gbit/s or 10Gbps as bytes a second.
func ParseBandwidth(text string) (float64, error) {
	amount, bitsPerUnit := strings.TrimSuffix(strings.TrimSpace(text), "/s"), 8.0
	for _, suffix := range []string{"bit", "bps", "b"} {
		if bits, ok := strings.CutSuffix(amount, suffix); ok {
			amount, bitsPerUnit = bits, 1
		}
	}
	size, err := ParseSize(amount)
	if err != nil {
		return 0, input.Errorf("%q is not a bandwidth such as 1e8 (bytes a second), 100MB/s or 1Gbit/s", text)
	}
	return float64(size) * bitsPerUnit / 8, nil
}
