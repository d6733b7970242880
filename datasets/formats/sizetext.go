package formats

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
)

// What people call the numbers of a benchmark, as [table.Fold] spells them.
var (
	sizeWords = strings.Fields(`size n len length bytes byte elements elems items
		rows records entries keys nodes lines`)
	// shapeWords name a parameter whose list, such as [128, 128], is a shape.
	shapeWords = strings.Fields(`shape size dims dim dimensions resolution`)
	// repeatWords number the repeats of one measurement.
	repeatWords = strings.Fields(`index idx run runid rep repeat repetition replicate trial attempt round seed`)
	// effortWords count how often it was measured.
	effortWords = strings.Fields(`runs reps repeats repetitions trials rounds samples nsamples numsamples samplecount
		iterations iters warmup`)
	threadWords = strings.Fields(`thread threadcount numthread nthread nt procs nprocs nproc numprocs np p gomaxprocs
		processes numprocesses ranks cores ncores numcores cpus ncpus numcpus gpus numgpus workers numworkers
		goroutines jobs njobs j concurrency parallelism`)
)

func isOneOf(words []string, key string) bool { return slices.Contains(words, table.Fold(key)) }

func isThreadCount(key string) bool {
	return strings.Contains(strings.ToLower(key), "threads") || isOneOf(threadWords, key)
}

func isSizeWord(key string) bool { return isOneOf(sizeWords, key) }

// countsOtherThings reports whether a number so called is no size unless the user says that it is.
func countsOtherThings(key string) bool {
	return isThreadCount(key) || isOneOf(repeatWords, key) || isOneOf(effortWords, key)
}

// isNumeric accepts all that is meant as a number, including what is no valid size, such as 0.5.
func isNumeric(text string) bool { return units.IsSizeLike(text) && !units.IsShape(text) }

var (
	lowerCaseBytes = lazy.Regexp(`^([\d.]+ ?)([kmgKMG])(i?)[bB]$`)
	listOfSides    = lazy.Regexp(`^[(\[]([1-9]\d*(?:, ?[1-9]\d*)*),?[)\]]$`)
	sidesAsShape   = strings.NewReplacer(",", "x", " ", "")
)

// sizeText returns a value in the form that [units.ParseSizeBase] reads, or "" if it is not meant as a quantity.
// A list counts only where lists says that it is a shape.
func sizeText(value string, lists bool) string {
	value = strings.TrimSpace(value)
	switch {
	case value == "" || value[0] > '9' && value[0] != '[':
		return ""
	case units.IsSizeLike(value):
		return value
	case lowerCaseBytes().MatchString(value):
		match := lowerCaseBytes().FindStringSubmatch(value)
		return sizeText(match[1]+strings.ToUpper(match[2])+match[3]+"B", false)
	case lists && listOfSides().MatchString(value):
		return sizeText(sidesAsShape.Replace(listOfSides().FindStringSubmatch(value)[1]), false)
	}
	return ""
}

// magnitude is a size for comparing with others, or 0 if the text is none.
func magnitude(text string, base int64) float64 {
	size, _ := units.ParseSizeBase(text, base)
	return float64(size)
}

// settleBases decides what 4kB means from the work of a call, where the file tells that: 4096
// bytes, or a small multiple of it. A benchmark's sizes are settled together, as a failure tells no work.
func settleBases(members []*member) {
	const mostBytesAnElement = 16
	bases := map[inFile[string]][]int64{}
	for _, m := range members {
		if m.work == 0 {
			continue
		}
		fitting := slices.DeleteFunc([]int64{1000, 1024}, func(base int64) bool {
			ratio := m.work / magnitude(m.size, base)
			whole := math.Round(ratio)
			return !(whole <= mostBytesAnElement && math.Abs(ratio-whole) <= whole*m.workError)
		})
		if len(fitting) == 1 {
			m.sizeBase = fitting[0]
			if which := (inFile[string]{m.file, m.name}); !slices.Contains(bases[which], m.sizeBase) {
				bases[which] = append(bases[which], m.sizeBase)
			}
		}
	}
	for _, m := range members {
		if found := bases[inFile[string]{m.file, m.name}]; len(found) == 1 {
			m.sizeBase = found[0]
		}
	}
}

const shapeWarning = "a shape is read as its number of elements, so 128x128 is the size 16384"

// keepShapesApart says how shapes are read. Where two of a benchmark's have as many elements,
// as 64x256 and 128x128 do, they are not repeats, so it gets a curve for each set of proportions.
func keepShapesApart(members []*member) {
	shapes := list.Where(members, func(m *member) bool { return units.IsShape(m.size) })
	for _, benchmark := range list.GroupBy(shapes, func(m *member) string { return m.name }) {
		elements := list.Distinct(benchmark, func(m *member) float64 { return magnitude(m.size, 1024) })
		forms := list.Distinct(benchmark, func(m *member) string {
			return fmt.Sprint(magnitude(m.size, 1024), " ", proportions(m.size))
		})
		for _, m := range benchmark {
			m.file.warnOfFile(shapeWarning)
			if len(forms) > len(elements) {
				m.parameters = append(m.parameters, parameter{key: "shape", value: proportions(m.size)})
			}
		}
	}
}

// proportions returns 1:4 for 64x256.
func proportions(shape string) string {
	var sides []int64
	var common int64
	for _, side := range sidesOf(shape) {
		size := max(1, int64(magnitude(strings.Trim(side, "_ "), 1024)))
		sides, common = append(sides, size), units.GCD(common, size)
	}
	return strings.Join(list.Map(sides, func(side int64) string { return strconv.FormatInt(side/common, 10) }), ":")
}

// These compare the values that a parameter takes, one for each member of a family.

// distinct counts the different values that are not empty, up to 3.
func distinct(values []string) int {
	seen := make([]string, 0, 3)
	for _, value := range values {
		if value != "" && len(seen) < cap(seen) && !slices.Contains(seen, value) {
			seen = append(seen, value)
		}
	}
	return len(seen)
}

// oneToOne reports whether each of a goes with only one of b, and the reverse. Empty values do not count.
func oneToOne(a, b []string) bool {
	to, from := map[string]string{}, map[string]string{}
	for i := range a {
		if a[i] == "" || b[i] == "" {
			continue
		}
		if cmp.Or(to[a[i]], b[i]) != b[i] || cmp.Or(from[b[i]], a[i]) != a[i] {
			return false
		}
		to[a[i]], from[b[i]] = b[i], a[i]
	}
	return true
}

func magnitudes(values []string) []float64 {
	return list.Map(values, func(value string) float64 { return magnitude(value, 1024) })
}

// proportional reports whether a varies and b is one multiple of it, within a share. Zeros do not count.
func proportional(a, b []float64, within float64) bool {
	var first, factor float64
	varies := false
	for i := range a {
		if a[i] == 0 || b[i] == 0 {
			continue
		}
		first, factor = cmp.Or(first, a[i]), cmp.Or(factor, b[i]/a[i])
		if !(math.Abs(b[i]/a[i]/factor-1) <= within) {
			return false
		}
		varies = varies || a[i] != first
	}
	return varies
}

// consecutive reports whether the values leave no gap, as those that number things do.
func consecutive(values []string) bool {
	numbers := slices.Compact(slices.Sorted(slices.Values(magnitudes(values))))
	return numbers[len(numbers)-1]-numbers[0] == float64(len(numbers)-1)
}
