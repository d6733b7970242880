package text

import (
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/segment"
)

// Gateway writes what a gateway at an address serves.
func Gateway(w io.Writer, plan *segment.Plan, address string) error {
	for _, f := range plan.Functions {
		say(w, "POST %s/functions/%s for sizes %s, on %s",
			address, f.Name, sizeSpan(f.Domain()), strings.Join(minimumInstances(f), ", "))
	}
	say(w, "Listening on %s, with /healthz and /metrics. Ctrl-C drains and stops.", address)
	return nil
}

// FirstCall is a curl command, with some further words, for a request that a gateway's plan can serve.
func FirstCall(plan *segment.Plan, address, words string) string {
	for _, f := range plan.Functions {
		for _, s := range f.Segments {
			if path := address + "/functions/" + url.PathEscape(f.Name); s.Target != "" {
				return fmt.Sprintf(`curl %s-d '{"size": %d}' %s`, words, s.Min, harness.JoinCommand([]string{path}))
			}
		}
	}
	return ""
}
