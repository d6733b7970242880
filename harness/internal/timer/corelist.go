package timer

import (
	"slices"
	"strconv"
	"strings"
)

// MostCores is the most that Linux can be built for.
const MostCores = 8192

// ParseCoreList reads a list such as 0-3,8 into rising numbers. It returns nil for anything else.
func ParseCoreList(list string) (cores []int) {
	for part := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, badFirst := strconv.Atoi(from)
		last, badLast := strconv.Atoi(to)
		if badFirst != nil || badLast != nil || first > last || last >= MostCores {
			return nil
		}
		for core := first; core <= last; core++ {
			cores = append(cores, core)
		}
	}
	slices.Sort(cores)
	return slices.Compact(cores)
}
