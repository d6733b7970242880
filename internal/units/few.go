package units

import (
	"fmt"
	"strings"
)

// Few lists the first few names for a message, and counts the rest.
func Few(names []string) string {
	const most = 3
	if len(names) <= most+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
