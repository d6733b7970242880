package segment

import (
	"fmt"
	"strconv"
	"strings"
)

// ParsePercentile reads 99, 99.9, p99 or 99%.
func ParsePercentile(text string) (float64, error) {
	number := strings.TrimSuffix(strings.TrimLeft(strings.TrimSpace(text), "pP"), "%")
	percentile, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a percentile such as 99 or 99.9", text)
	}
	return percentile, checkPercentile(percentile)
}

// checkPercentile refuses a fraction such as 0.99, which would promise almost nothing.
func checkPercentile(percentile float64) error {
	if !(percentile > 1 && percentile < 100) {
		return fmt.Errorf("the percentile %g is not between 1 and 100: write 99 for 99%% of calls", percentile)
	}
	return nil
}
