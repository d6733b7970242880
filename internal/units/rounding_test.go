package units

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestRangesAreRoundedInwards(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		like, lowest, highest int64
		want                  string
	}{
		{64 << 20, 1024, 58205719, "1Ki 55.5Mi"},
		{64 << 20, 58205720, 64 << 20, "55.6Mi 64Mi"},
		{24e6, 100e3, 13834401, "100k 13.8M"},
		{24e6, 999_999, 24e6, "1M 24M"},
		{4096, 2720, 3280, "2720 3280"},
		{1e6, 1_000_100, 1_020_900, "1.001M 1.02M"},
		{1e6, 1_234_567, 1_234_569, "1234567 1234569"},
		{1e6, 1_234_567, 1_234_567, "1234567 1234567"},
	} {
		if from, to := RoundingLike(c.like).Range(c.lowest, c.highest); from+" "+to != c.want {
			t.Errorf("%d..%d is %s..%s, want %s", c.lowest, c.highest, from, to, c.want)
		}
	}
}

func TestARoundedRangeNeverShowsASizeOutsideIt(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		lowest := 1 + random.Int64N(1<<random.IntN(53))
		highest, r := lowest+random.Int64N(1<<random.IntN(53)), Rounding{random.IntN(2) == 0}
		from, to := r.Range(lowest, highest)
		ascending := []*big.Rat{
			exactSize(r.Down(lowest), 1000), big.NewRat(lowest, 1), exactSize(from, 1000), exactSize(to, 1000),
			big.NewRat(highest, 1), exactSize(r.Up(highest), 1000),
		}
		for i := 1; i < len(ascending); i++ {
			if ascending[i-1].Cmp(ascending[i]) > 0 {
				t.Fatalf("%d..%d is %s..%s, within %s..%s", lowest, highest, from, to, r.Down(lowest), r.Up(highest))
			}
		}
	}
}
