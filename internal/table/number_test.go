package table

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestQuickFloatAgreesWithStrconv(t *testing.T) {
	t.Parallel()
	// The first three lie on or beside the midpoint of two floats.
	texts := []string{
		"9007199254740993", "9007199254740993.001", "4503599627370497.5", "9999999999999999999", "99999999999999999999",
		"1e-27", "1e-28", ".5", "5.", ".", "", "e-05", "1e-5", "1e-0x", "1.2.3", "-1", "0", "1_0",
	}
	r, quick := rand.New(rand.NewPCG(1, 2)), 0
	for range 100_000 {
		digits := fmt.Sprint(r.Uint64() >> r.IntN(64))
		at := r.IntN(len(digits))
		texts = append(texts, digits[:at]+"."+digits[at:], Float(math.Exp(-25*r.Float64())))
	}
	for _, text := range texts {
		if got, ok := quickFloat(text); ok {
			quick++
			if want, err := strconv.ParseFloat(text, 64); got != want || err != nil {
				t.Fatalf("%q is %v, want %v, %v", text, got, want, err)
			}
		}
	}
	if quick < len(texts)*9/10 {
		t.Errorf("only %d of %d numbers were read", quick, len(texts))
	}
}
