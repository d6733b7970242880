package units

import (
	"fmt"
	"strings"

	"github.com/perfkit/perfkit/input"
)

// ParsePairs reads "name=value,name=value" and calls set with each name's index in
// known. A known name may itself hold commas and equals signs.
func ParsePairs(text, kind string, known []string, set func(index int, value string) error) error {
	index, mostCommas := make(map[string]int, len(known)), 0
	for at, name := range known {
		index[name], mostCommas = at, max(mostCommas, strings.Count(name, ","))
	}
	seen := map[int]bool{}
	for parts := strings.Split(strings.TrimRight(text, ", "), ","); len(parts) > 0; {
		name, value, used := leadingPair(parts[:min(len(parts), mostCommas+1)], index)
		at, ok := index[name]
		switch {
		case value == "":
			return input.Errorf("%q is not a name and a value, as in %s=1", parts[0], known[0])
		case !ok:
			return input.Unknown(kind, name, known)
		case seen[at]:
			return input.Errorf("%s %q is given twice", kind, name)
		}
		if err := set(at, value); err != nil {
			return input.Errorf("%s: %w", name, err)
		}
		seen[at], parts = true, parts[used:]
	}
	return nil
}

// leadingPair joins the fewest parts that make a known name and a value.
// Failing that, it returns the first that make any pair.
func leadingPair(parts []string, index map[string]int) (name, value string, used int) {
	for n := 1; n <= len(parts); n++ {
		pair := strings.Join(parts[:n], ",")
		if at := strings.LastIndex(pair, "="); at >= 0 {
			candidate := strings.TrimSpace(pair[:at])
			_, known := index[candidate]
			if known || used == 0 {
				name, value, used = candidate, strings.TrimSpace(pair[at+1:]), n
			}
			if known {
				break
			}
		}
	}
	return name, value, used
}

// Few lists the first few names for a message, and counts the rest.
func Few(names []string) string {
	const most = 3
	if len(names) <= most+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
