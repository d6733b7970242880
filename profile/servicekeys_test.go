package profile_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/internal/testkit"
)

func TestATargetsRequestIsLaidOverTheSpecs(t *testing.T) {
	t.Parallel()
	spec := testkit.Must(load(t, t.TempDir(), `
sizes: 1..9
command: ./server
cpus: 1
concurrency: 1..32
http:
  url: /f
  body: '{"n": {size}}'
  headers: {accept: a, B: b}
targets:
  here: {}
  file: {http: {body_file: "{size}.png", headers: {Accept: c}}, concurrency: [8, 2]}
  live: {http: "https://example.org/f"}
  aws:  {http: false, lambda: true}
`))
	body, headers := `{"n": {size}}`, map[string]string{"Accept": "a", "B": "b"}
	for i, want := range []*harness.HTTP{
		{URL: "/f", Body: body, Headers: headers},
		{URL: "/f", BodyFile: "{size}.png", Headers: map[string]string{"Accept": "c", "B": "b"}},
		{URL: "https://example.org/f", Body: body, Headers: headers},
		nil,
	} {
		got := spec.Targets[i]
		if diff := cmp.Diff(want, got.HTTP); diff != "" || got.Running() != (i == 2) || (got.Lambda != nil) != (i == 3) {
			t.Errorf("%s: %+v\n%s", got.Name, got, diff)
		}
	}
	if a, b := spec.Targets[0].Concurrency.String(), spec.Targets[1].Concurrency.String(); a != "1..32" || b != "[2 8]" {
		t.Errorf("concurrencies %s and %s", a, b)
	}
}

func TestBadServiceSpecsNameTheLineAndTheCause(t *testing.T) {
	t.Parallel()
	const (
		server = "sizes: 1..9\ncommand: ./f\nhttp:\n"
		good   = server + "  url: /f?n={size}\n"
		lambda = "sizes: 1..9\ncommand: ./f\nlambda:\n"
	)
	for text, want := range map[string]string{
		good + `  body: '{"n": {size}, "key": hunter2}'`: ":5: target local: `body` is not JSON at byte 17",
		good + "  body: {n: 1}":                          ":5: body: expected a single value; put quotes",
		good + "  body: a\n  body_file: b":               ":6: body_file: give `body` or `body_file`",
		good + "  headers: {A: $PERFKIT_NOT_SET}":        ":5: target local: `headers`: A: the variable PERFKIT_NOT_SET is",
		good + `  headers: {A: "hunter2\r\nB: c"}`:       "has a line break",
		good + "  headers: {Content-Length: 3}":          "leave Content-Length out",
		good + "  method: GET /":                         ":5: target local: `method` is",
		good + "  ready: health":                         ":5: target local: `ready` is a path",
		good + "  header: {A: b}":                        `did you mean "headers"?`,
		good + "worker: true":                            "give one of `http`, `lambda` and `worker`",
		good + "concurrency: 0..8":                       ":5: concurrency: ",
		good + "concurrency: 5000":                       "from 1 to 1024",
		good + "concurrency: 2\nbefore_each: g":          "does not combine with `concurrency`",
		server + "  url: localhost:80/{size}":            ":4: target local: `url` must begin with http://",
		server + "  method: PUT":                         "`url` must begin with http://",
		server + "  url: http://u:hunter2@[/{size}":      ":4: target local: `url` has no valid host",
		server + "  url: http://localhost:99999/{size}":  "not from 1 to 65535",
		server + "  url: /f?n={sise}":                    "and not {sise}",
		server + "  url: /f":                             "the same at every size",
		server + "  url: /{dir}":                         "{dir} needs a `prepare`",
		server + "  url: https://example.org/{size}":     "leave out `command`",
		"sizes: 1\nhttp: /f":                             "{port} in `url` is for a server that perfkit starts",
		"sizes: 1\nhttp: http://example.org\ncpus: 2":    "cannot apply to it",
		"sizes: 1\nhttp: /f\ncommand: f {size}":          "starts once for all sizes",
		lambda + "  event: n={size}":                     ":4: target local: `event` is not JSON",
		lambda + "  event: '{}'":                         "the same at every size",
		"sizes: 1\nlambda: {}":                           "`command` is missing",
		"command: f\nlambda: {event: '{\"n\": {size}}'}": "`sizes` is missing",
	} {
		_, err := load(t, t.TempDir(), text)
		testkit.WantBadInput(t, err, want)
		if err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Error(err)
		}
	}
}
