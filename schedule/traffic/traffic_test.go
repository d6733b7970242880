package traffic

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/model"
)

func twoFunctions(only string) Inputs {
	several := datasets.Setup{Params: datasets.Params{{Name: "m"}, {Name: "n"}}}
	return testkit.Must(InputsOf([]*model.Model{{Function: "blur"}, {Function: "gemm", Setup: several}}, only))
}

func TestATraceOfFunctionsWithSizesAndParameters(t *testing.T) {
	t.Parallel()
	path := testkit.File(t, "t.csv", "function,size,m,n,timestamp\ngemm,,2,3,14\nblur,1k,,,10\ngemm,,2,3,18\n")
	r := testkit.Must(Read(Trace{Path: path, Speed: 4}, twoFunctions("")))
	want := []Kind{{0, datasets.Point{1000}}, {1, datasets.Point{2, 3}}}
	if !slices.Equal(r.Arrivals, []float64{0, 1, 2}) || !slices.Equal(r.Kinds, want) ||
		!slices.Equal(r.Counts(), []int{1, 2}) {
		t.Errorf("got %+v", r)
	}
	r = testkit.Must(Read(Trace{Path: path}, twoFunctions("gemm")))
	if !slices.Equal(r.Arrivals, []float64{0, 4}) {
		t.Errorf("only gemm: %+v", r)
	}
	path = testkit.File(t, "t.csv", "function,size,timestamp\nblur,1,0\ngemm,1,1\n")
	_, err := Read(Trace{Path: path}, twoFunctions(""))
	testkit.WantBadInput(t, err, `"m"`)
}

func TestManyInputsAreTimedWithTheirNeighbours(t *testing.T) {
	t.Parallel()
	var rows strings.Builder
	point := func(i int) datasets.Point { return datasets.Point{int64(1000 + i%200*7), int64(1000 + i/200*7)} }
	for i := range 200 * 200 {
		fmt.Fprintf(&rows, "%d,%d,%d\n", i, point(i)[0], point(i)[1])
	}
	path := testkit.File(t, "t.csv", "arrival_time,m,n\n"+rows.String())
	r := testkit.Must(Read(Trace{Path: path}, twoFunctions("gemm")))
	if len(r.Kinds) > MaxPoints || len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], "1.6%") {
		t.Fatalf("%d kinds, %q", len(r.Kinds), r.Warnings)
	}
	for i, kind := range r.Kind {
		for axis := range 2 {
			if got := r.Kinds[kind].Point; math.Abs(float64(got[axis])/float64(point(i)[axis])-1) > 0.016 {
				t.Fatalf("%v stands for %v", got, point(i))
			}
		}
	}
}

func TestPoissonKeepsTheWorkloadsSharesAndTheRate(t *testing.T) {
	t.Parallel()
	path := testkit.File(t, "w.csv", "size,count\n10,1\n20,6\n10,1\n30,0\n")
	mix := testkit.Must(ReadMix(path, nil, twoFunctions("blur")))
	r := testkit.Must(Poisson(mix, 50, 1, 1))
	if !slices.Equal(r.Counts(), []int{50_000, 150_000}) || math.Abs(r.Seconds()-4000) > 1e-6 ||
		!slices.IsSorted(r.Arrivals) {
		t.Errorf("%v requests in %g s", r.Counts(), r.Seconds())
	}
}
