package main

import (
	"regexp"
	"strings"
	"unicode"
)

// Libraries know nothing of flags. Their messages name a field of their options, as in "Options.SizeBase=1024"
// or "ReadOptions.Unit", and the command prints the flag that sets it: "--size-base 1024", "--unit".
var optionName = regexp.MustCompile(`\b\w*Options\.([A-Z]\w*)(=?)`)

// optionFlags has the flags that are not their field's name in lower case with hyphens.
var optionFlags = map[string]string{
	"ObjectiveSeconds": "objective",
}

func withFlags(message string) string {
	return optionName.ReplaceAllStringFunc(message, func(text string) string {
		parts := optionName.FindStringSubmatch(text)
		flag, listed := optionFlags[parts[1]]
		for _, letter := range parts[1] {
			if !listed && unicode.IsUpper(letter) && flag != "" {
				flag += "-"
			}
			if !listed {
				flag += string(unicode.ToLower(letter))
			}
		}
		return "--" + flag + strings.Replace(parts[2], "=", " ", 1)
	})
}
