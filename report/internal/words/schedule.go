package words

import (
	"fmt"

	"github.com/perfkit/perfkit/schedule/mapping"
)

// ScheduleTitle says in a line what was scheduled, and how.
func ScheduleTitle(r *mapping.Report) string {
	method := string(r.Algorithm)
	if len(r.Trials) > 0 && r.Trials[0].Name != method {
		method += ", made robust"
	}
	tasks, machines := Count(len(r.Assignments), "task"), Count(r.Problem.Machines(), "machine")
	return fmt.Sprintf("%s on %s, by %s", tasks, machines, method)
}
