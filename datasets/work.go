package datasets

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Work is how much a function does at a size: n^Power, or n log n.
// Throughput is work / seconds. The zero value is n.
type Work struct {
	Power float64 // 0 means 1
	Log   bool    // multiply by log2 n
}

// At returns the work at a size. It is positive for every size from 1.
func (w Work) At(size float64) float64 {
	work := size
	if w.Power != 0 {
		work = math.Pow(size, w.Power)
	}
	if w.Log {
		work *= max(1, math.Log2(size))
	}
	return work
}

func (w Work) String() string {
	text := "n"
	if w.Power != 0 && w.Power != 1 {
		text += "^" + strconv.FormatFloat(w.Power, 'g', -1, 64)
	}
	if w.Log {
		text += " log n"
	}
	return text
}

// MarshalText gives the form that a spec uses.
func (w Work) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// UnmarshalText reads n, n^P, n log n or n^P log n.
func (w *Work) UnmarshalText(text []byte) error {
	const highestPower = 10
	compact := strings.NewReplacer(" ", "", "*", "", "(", "", ")", "").Replace(strings.ToLower(string(text)))
	compact, log := strings.CutSuffix(compact, "logn")
	if compact == "n" || compact == "n^1" {
		*w = Work{Log: log}
		return nil
	}
	exponent, ok := strings.CutPrefix(compact, "n^")
	power, err := strconv.ParseFloat(exponent, 64)
	if !ok || err != nil || !(power > 0 && power <= highestPower) {
		return fmt.Errorf("work %q is not n, n log n or n^P with P above 0 and at most %d", text, highestPower)
	}
	*w = Work{Power: power, Log: log}
	return nil
}
