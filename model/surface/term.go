package surface

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/perfkit/perfkit/datasets"
)

// coordinates is the log of each of a point's values.
type coordinates [datasets.MaxParams]float64

// place is a point with the logs that terms are made of.
type place struct {
	logs    coordinates
	logLogs coordinates // of log2 2x, which is 1 at x = 1
}

func placeOf(p datasets.Point) (at place) {
	for i, value := range p.Values() {
		at.logs[i] = math.Log(float64(value))
		at.logLogs[i] = math.Log1p(at.logs[i] / math.Ln2)
	}
	return at
}

// Factor is x^Power, times log2 2x if Log is set, for the parameter x with the index Param.
type Factor struct {
	Param int
	Power float64
	Log   bool
}

// Term is a coefficient times a product of factors.
type Term struct {
	LogCoefficient float64
	Factors        []Factor
}

func (t *Term) logAt(at *place) float64 {
	sum := t.LogCoefficient
	for _, f := range t.Factors {
		sum += f.Power * at.logs[f.Param]
		if f.Log {
			sum += at.logLogs[f.Param]
		}
	}
	return sum
}

// MarshalText writes the log of the coefficient, and then each factor as index^power, with "l" after a log.
func (t Term) MarshalText() ([]byte, error) {
	text := strconv.AppendFloat(nil, t.LogCoefficient, 'g', -1, 64)
	for _, f := range t.Factors {
		text = fmt.Appendf(text, " %d^%g", f.Param, f.Power)
		if f.Log {
			text = append(text, 'l')
		}
	}
	return text, nil
}

// UnmarshalText reads what MarshalText wrote.
func (t *Term) UnmarshalText(text []byte) (err error) {
	coefficient, factors, _ := strings.Cut(string(text), " ")
	*t = Term{}
	t.LogCoefficient, err = strconv.ParseFloat(coefficient, 64)
	valid := err == nil && isModest(t.LogCoefficient)
	for word := range strings.FieldsSeq(factors) {
		var f Factor
		word, f.Log = strings.CutSuffix(word, "l")
		_, err = fmt.Sscanf(word, "%d^%g", &f.Param, &f.Power)
		valid = valid && err == nil && f.Param >= 0 && f.Param < datasets.MaxParams && isModest(f.Power)
		t.Factors = append(t.Factors, f)
	}
	if !valid {
		return fmt.Errorf("the term %.80q is not a number and factors such as 0^2", text)
	}
	return nil
}

// unusual counts the factors that are more than a parameter itself.
func (t *Term) unusual() (count int) {
	for _, f := range t.Factors {
		if f.Power != 1 || f.Log {
			count++
		}
	}
	return count
}

// families are the kinds of factor that one sum may use, beside 1 and x. Several small families, weighed
// against each other, extrapolate better than one that holds them all.
var families = [][]Factor{
	nil,
	{{Power: 2}},
	{{Power: -1}},
	{{Power: 2}, {Power: -1}},
	{{Power: 0.5}},
	{{Power: 2}, {Power: 3}},
	{{Power: 1, Log: true}},
}

// mostUnusual bounds a term's unusual factors, so that six parameters give some hundred terms and not thousands.
func mostUnusual(params int) int {
	if params > 4 {
		return 1
	}
	return 2
}

// catalogue is every term that a trend may use, and for each family the indexes of its own.
type catalogue struct {
	terms    []Term
	families [][]int
}

// catalogues has one for each number of parameters.
var catalogues = func() (all [datasets.MaxParams + 1]func() catalogue) {
	for params := range all {
		all[params] = sync.OnceValue(func() catalogue { return newCatalogue(params) })
	}
	return all
}()

func newCatalogue(params int) (c catalogue) {
	all := []Factor{{Power: 1}}
	for _, f := range slices.Concat(families...) {
		if !slices.Contains(all, f) {
			all = append(all, f)
		}
	}
	terms := []Term{{}}
	for param := range params {
		for _, shorter := range terms {
			for _, f := range all {
				f.Param = param
				if t := (Term{Factors: append(slices.Clip(shorter.Factors), f)}); t.unusual() <= mostUnusual(params) {
					terms = append(terms, t)
				}
			}
		}
	}
	c.families = make([][]int, len(families))
	for _, t := range terms {
		used := false
		for i, family := range families {
			foreign := func(f Factor) bool { f.Param = 0; return f != all[0] && !slices.Contains(family, f) }
			if !slices.ContainsFunc(t.Factors, foreign) {
				c.families[i], used = append(c.families[i], len(c.terms)), true
			}
		}
		if used {
			c.terms = append(c.terms, t)
		}
	}
	return c
}
