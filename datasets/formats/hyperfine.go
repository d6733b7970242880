package formats

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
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
	var file struct{ Results []hyperfineResult }
	if err := r.decode(data, &file); err != nil {
		return err
	}
	first, codes := len(r.series), map[int]bool{}
	for _, result := range file.Results {
		for _, m := range result.Measurements {
			result.Times, result.ExitCodes = append(result.Times, m.Wall.Value), append(result.ExitCodes, m.ExitCode)
		}
		if result.Command == "" && result.Times == nil {
			return r.unknownJSON()
		}
		if result.Times == nil || result.ExitCodes != nil && len(result.ExitCodes) != len(result.Times) {
			return r.errorf(0, "the times of %q are missing, or are not as many as its exit codes", result.Command)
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
			case result.ExitCodes == nil || result.ExitCodes[i] != nil && r.opts.succeeded(*result.ExitCodes[i]):
				s.addTime(float64(seconds), 1)
			case result.ExitCodes[i] == nil:
				s.addFailure("ended by a signal")
			default:
				codes[*result.ExitCodes[i]] = true
				s.addFailure(fmt.Sprint("exit status ", *result.ExitCodes[i]))
			}
			if seconds == 0 {
				r.warn("hyperfine subtracts the shell's start, " +
					"which leaves very short runs at 0 and others too low: measure with -N")
			}
		}
		r.series = append(r.series, s)
	}
	if len(codes) == 1 && codes[1] {
		r.warnOfFile("runs with exit status 1 count as failed: if it is an answer, as it is from grep or diff, " +
			"pass Options.SuccessCodes=0,1")
	}
	restoreTemplates(r.series[first:], len(r.opts.Params) > 0)
	r.warnOfExponents(r.series[first:])
	return nil
}

// restoreTemplates names each series by the command as it was typed, "gzip -1 {n}.txt", which the file
// does not keep. Where a value also occurs by chance, as 1 does here, the other commands settle it.
// With padded, a value may follow a zero, as in "%0{width}d".
func restoreTemplates(all []series, padded bool) {
	const mostTried = 64
	guesses, votes := make([]string, len(all)), map[string]int{}
	for i := range all {
		guesses[i] = guessTemplate(&all[i], false, false)
		votes[guesses[i]]++
		if other := guessTemplate(&all[i], true, padded); other != guesses[i] {
			votes[other]++
		}
	}
	likely := slices.Sorted(maps.Keys(votes))
	slices.SortStableFunc(likely, func(a, b string) int { return votes[b] - votes[a] })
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
		templates := append([]string{guesses[i]}, fits[i]...) // the first of equals wins
		all[i].name = slices.MaxFunc(templates, func(a, b string) int { return explained[a] - explained[b] })
	}
}

// guessTemplate replaces each value in a command, the longest first, unless it is part of a longer number.
// With scaled, zeros may follow it, as they do in "head -c {n}000".
func guessTemplate(s *series, scaled, padded bool) string {
	byLength := slices.Clone(s.parameters)
	slices.SortStableFunc(byLength, func(a, b parameter) int { return len(b.value) - len(a.value) })
	splitsNumber := func(i int) bool { return i > 0 && i < len(s.name) && isDigit(s.name[i-1]) && isDigit(s.name[i]) }
	endsNumber := func(i int) bool {
		for scaled && splitsNumber(i) && s.name[i] == '0' {
			i++
		}
		return !splitsNumber(i)
	}
	var template strings.Builder
	for at := 0; at < len(s.name); {
		found := slices.IndexFunc(byLength, func(p parameter) bool {
			return p.value != "" && strings.HasPrefix(s.name[at:], p.value) &&
				(!splitsNumber(at) || padded && s.name[at-1] == '0' && !splitsNumber(at-1)) && endsNumber(at+len(p.value))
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

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func fill(template string, parameters []parameter) string {
	for _, p := range parameters {
		template = strings.ReplaceAll(template, "{"+p.key+"}", p.value)
	}
	return template
}

// warnOfExponents notices the usual way to scan geometrically, in which the stored parameter is not the size.
func (r *reading) warnOfExponents(all []series) {
	for _, s := range all {
		compact := strings.ReplaceAll(s.name, " ", "")
		if strings.Contains(compact, "**{") || strings.Contains(compact, "<<{") || strings.Contains(compact, "^{") {
			r.warn("%q uses its parameter as an exponent, so the sizes here are exponents: list the real sizes with -L", s.name)
		}
	}
}
