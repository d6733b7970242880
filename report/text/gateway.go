package text

import (
	"io"
	"net/url"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/report/internal/words"
	"github.com/perfkit/perfkit/segment"
)

// Gateway writes what a gateway at an address serves.
func Gateway(w io.Writer, plan *segment.Plan, address string) error {
	for _, f := range plan.Functions {
		inputs := words.Box(f.Params, f.Box())
		if f.Params == nil {
			inputs = "sizes " + sizeSpan(f.Domain())
		}
		say(w, "POST %s/functions/%s for %s, on %s", address, f.Name, inputs, words.Listed(f.Candidates()))
	}
	say(w, "Listening on %s, with /healthz and /metrics. Ctrl-C finishes the requests in hand and stops.", address)
	return nil
}

// FirstCall is a curl command, with some further flags, for a request that a gateway's plan can serve.
// Body is gateway.Request, which this package does not link.
func FirstCall(plan *segment.Plan, address, flags string, body func(*segment.Function, datasets.Point) string) string {
	for _, f := range plan.Functions {
		for _, s := range f.Segments {
			if path := address + "/functions/" + url.PathEscape(f.Name); s.Target != "" {
				return "curl " + flags + harness.JoinCommand([]string{"-d", body(f, s.Smallest()), path})
			}
		}
	}
	return ""
}
