package eet

import "github.com/perfkit/perfkit/internal/units"

// Few is [units.Few].
func Few(names []string) string { return units.Few(names) }

// ParsePairs is [units.ParsePairs].
var ParsePairs = units.ParsePairs
