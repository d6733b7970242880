package formats

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/input"
	"github.com/perfkit/perfkit/internal/store"
)

type hyperfineResult struct {
	Command    string
	Times      []looseNumber
	ExitCodes  []*int `json:"exit_codes"` // null after a signal
	Parameter  looseText
	Parameters map[string]hyperfineValue
	// Measurements stands for Times and ExitCodes in the layout announced for hyperfine 2.
	Measurements []struct {
		Wall     struct{ Value looseNumber } `json:"time_wall_clock"`
		ExitCode *int                        `json:"exit_code"`
	}
}

// hyperfineValue is a parameter's value, bare or in an object.
type hyperfineValue string

func (v *hyperfineValue) UnmarshalJSON(data []byte) error {
	var wrapped struct{ Value looseText }
	var into any = &wrapped.Value
	if data[0] == '{' {
		into = &wrapped
	}
	err := json.Unmarshal(data, into)
	*v = hyperfineValue(wrapped.Value)
	return err
}

// readHyperfine reads --export-json. Its memory figures are left out: on Linux each is the highest of all runs so far.
func (r *reading) readHyperfine(data []byte) error {
	r.Format = "hyperfine"
	var file struct{ Results []hyperfineResult }
	if err := store.DecodeJSON(r.Path, data, &file); err != nil {
		return err
	}
	for _, result := range file.Results {
		for _, m := range result.Measurements {
			result.Times, result.ExitCodes = append(result.Times, m.Wall.Value), append(result.ExitCodes, m.ExitCode)
		}
		if result.Command == "" && result.Times == nil {
			return r.unknownJSON()
		}
		if result.Times == nil || result.ExitCodes != nil && len(result.ExitCodes) != len(result.Times) {
			return input.At(r.Path, 0, "the times of %q are missing, or are not as many as its exit codes", result.Command)
		}
		s := series{name: result.Command, parameters: namedParameters(result.Parameters)}
		if result.Parameter != "" && result.Parameter != "null" {
			s.parameters = append(s.parameters, parameter{key: "parameter", value: string(result.Parameter)})
		}
		if len(s.parameters) > MaxParameters {
			return r.tooManyParameters(&s)
		}
		for i, seconds := range result.Times {
			switch {
			case result.ExitCodes == nil || result.ExitCodes[i] != nil && *result.ExitCodes[i] == 0:
				s.addTime(float64(seconds), 1)
			case result.ExitCodes[i] == nil:
				s.addFailure("ended by a signal")
			default:
				s.addFailure(fmt.Sprint("exit status ", *result.ExitCodes[i]))
			}
			if seconds == 0 {
				r.warn("hyperfine subtracts the shell's start, which leaves very short runs at 0 and others too low: measure with -N")
			}
		}
		r.series = append(r.series, s)
	}
	restoreTemplates(r.series)
	r.warnOfExponents()
	return nil
}

// restoreTemplates names each series by the command as it was typed, "gzip -1 {n}.txt", which the file
// does not keep. Where a value also occurs by chance, as 1 does here, the other commands settle it.
func restoreTemplates(all []series) {
	const mostTried = 64
	guesses, votes := make([]string, len(all)), map[string]int{}
	for i := range all {
		guesses[i] = guessTemplate(&all[i])
		votes[guesses[i]]++
	}
	likely := slices.SortedFunc(maps.Keys(votes), func(a, b string) int { return cmp.Or(votes[b]-votes[a], strings.Compare(a, b)) })
	likely = likely[:min(len(likely), mostTried)]
	fits, explained := make([][]string, len(all)), map[string]int{}
	for i := range all {
		for _, template := range likely {
			if fill(template, all[i].parameters) == all[i].name {
				fits[i] = append(fits[i], template)
				explained[template]++
			}
		}
	}
	for i := range all {
		all[i].name = slices.MaxFunc(append(fits[i], guesses[i]), func(a, b string) int { return explained[a] - explained[b] })
	}
}

// guessTemplate replaces each value in a command, the longest first, unless it is part of a longer number.
func guessTemplate(s *series) string {
	byLength := slices.SortedStableFunc(slices.Values(s.parameters), func(a, b parameter) int { return len(b.value) - len(a.value) })
	splitsNumber := func(i int) bool { return i > 0 && i < len(s.name) && strings.Trim(s.name[i-1:i+1], "0123456789") == "" }
	var template strings.Builder
	for at := 0; at < len(s.name); {
		found := slices.IndexFunc(byLength, func(p parameter) bool {
			return p.value != "" && strings.HasPrefix(s.name[at:], p.value) && !splitsNumber(at) && !splitsNumber(at+len(p.value))
		})
		if found < 0 {
			template.WriteByte(s.name[at])
			at++
			continue
		}
		template.WriteString("{" + byLength[found].key + "}")
		at += len(byLength[found].value)
	}
	return template.String()
}

func fill(template string, parameters []parameter) string {
	for _, p := range parameters {
		template = strings.ReplaceAll(template, "{"+p.key+"}", p.value)
	}
	return template
}

// warnOfExponents notices the usual way to scan geometrically, in which the stored parameter is not the size.
func (r *reading) warnOfExponents() {
	for _, s := range r.series {
		compact := strings.ReplaceAll(s.name, " ", "")
		if strings.Contains(compact, "**{") || strings.Contains(compact, "<<{") || strings.Contains(compact, "^{") {
			r.warn("%q uses its parameter as an exponent, so the sizes here are exponents: list the real sizes with -L", s.name)
		}
	}
}
