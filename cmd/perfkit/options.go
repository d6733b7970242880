package main

import (
	"cmp"
	"strings"

	"github.com/perfkit/perfkit/internal/lazy"
)

// Libraries know nothing of flags. Their messages name a field of their options, as in "Options.SizeBase=1024"
// or "ReadOptions.Unit", and the command prints the flag that sets it: "--size-base 1024", "--unit".
var optionName = lazy.Regexp(`\b(?:Build|Compare|Fleet|Plan|Query|Read|Report|Run|Save)?Options\.([A-Z]\w*)(=?)`)

// optionFlags has the flags that are not their field's name in lower case with hyphens.
var optionFlags = map[string]string{
	"ObjectiveSeconds": "objective", "MakespanSeconds": "makespan", "BudgetUSDPerHour": "budget",
	"Guide": "column", "SizeKeys": "size-key", "Function": "name", "Functions": "function", "MachineTypes": "target",
	"Calibration": "calibrate", "ArrivalRate": "rate", "Token": "token-file or " + tokenVariable,
}

var wordBoundary = lazy.Regexp(`([a-z0-9])([A-Z])`)

func withFlags(message string) string {
	return optionName().ReplaceAllStringFunc(message, func(text string) string {
		parts := optionName().FindStringSubmatch(text)
		flag := cmp.Or(optionFlags[parts[1]], strings.ToLower(wordBoundary().ReplaceAllString(parts[1], "$1-$2")))
		return "--" + flag + strings.Replace(parts[2], "=", " ", 1)
	})
}

// allWithFlags never returns nil, which JSON would show as null.
func allWithFlags(messages []string) []string {
	all := make([]string, len(messages))
	for i, message := range messages {
		all[i] = withFlags(message)
	}
	return all
}
