package formats

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/lazy"
)

// readPytest reads --benchmark-json, or a run saved with --benchmark-save.
func (r *reading) readPytest(data []byte) error {
	var file struct {
		Machine    struct{ Node string } `json:"machine_info"`
		Benchmarks []struct {
			Name, Fullname string
			Params         map[string]looseText
			Extra          map[string]looseText `json:"extra_info"`
			Stats          struct {
				Data       []looseNumber // one a round, already divided by Iterations
				Mean       looseNumber
				Iterations int
			}
		}
	}
	if err := r.decode(data, &file); err != nil {
		return err
	}
	for _, benchmark := range file.Benchmarks {
		name, id, _ := strings.Cut(benchmark.Name, "[")
		module := strings.TrimSuffix(benchmark.Fullname, "::"+benchmark.Name)
		parameters := pytestParameters(namedParameters(benchmark.Params), strings.TrimSuffix(id, "]"))
		s := series{name: name, machine: file.Machine.Node,
			parameters: append(parameters, parameter{"module", module, setting})}
		s.setCounters(namedParameters(benchmark.Extra))
		s.addTimes(benchmark.Stats.Data, 1)
		if len(s.samples) == 0 {
			s.addTime(float64(benchmark.Stats.Mean), 1)
			r.warnOfSummaries("mean", "--benchmark-save-data")
		}
		if benchmark.Stats.Iterations > 1 {
			r.warnOfBatches()
		}
		r.series = append(r.series, s)
	}
	return nil
}

// address is in Python's description of most objects, and changes with each run.
var address = lazy.Regexp(` at 0x[0-9a-fA-F]+`)

// pytestParameters replaces the parameters that are objects by one whose value is their part of the test's id.
// Their descriptions would not do even without the address: two closures have the same one.
func pytestParameters(all []parameter, id string) []parameter {
	isObject := func(p parameter) bool { return address().MatchString(p.value) }
	if len(all) == 0 && id != "" {
		return pathParameters([]string{id}, "=")
	}
	at := slices.IndexFunc(all, isObject)
	if at < 0 {
		return all
	}
	object := all[at]
	plain := slices.DeleteFunc(all, isObject)
	for _, p := range plain {
		id = withoutWord(id, p.value)
	}
	object.value = cmp.Or(id, address().ReplaceAllString(object.value, ""))
	return slices.Insert(plain, at, object)
}

// withoutWord drops the first mention of a value from an id such as plain-100.
func withoutWord(id, word string) string {
	const separators = "-_ ="
	for at := 0; word != "" && at+len(word) <= len(id); at++ {
		before, after := id[:at], id[at+len(word):]
		left, right := strings.TrimRight(before, separators), strings.TrimLeft(after, separators)
		isWhole := (before == "" || left != before) && (after == "" || right != after)
		if isWhole && strings.EqualFold(id[at:at+len(word)], word) {
			return strings.Trim(left+"-"+right, "-")
		}
	}
	return id
}
