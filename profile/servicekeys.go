package profile

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/yamlfile"
	"github.com/perfkit/perfkit/profile/saturation"
)

// layOver gives a target a copy of what the top of the spec set, to change. It gives nil if the target turns that off.
func layOver[T any](settings **T, node *yaml.Node) *T {
	if on, err := truth(node.Value); node.Kind == yaml.ScalarNode && err == nil && !on {
		*settings = nil
	} else {
		*settings = new(*cmp.Or(*settings, new(T)))
	}
	return *settings
}

// decodeHTTP lays a target's keys over those at the top of the spec. A URL alone stands for `url`.
func (t *targetDraft) decodeHTTP(node *yaml.Node) error {
	h := layOver(&t.HTTP, node)
	if h == nil {
		return nil
	}
	t.noteLines(node)
	keys := t.httpKeys(h)
	if node.Kind == yaml.ScalarNode {
		return keys["url"](node)
	}
	return keys.Decode(node)
}

func (t *targetDraft) httpKeys(h *harness.HTTP) yamlfile.Keys {
	url := func(node *yaml.Node) error { t.ownURL = true; return yamlfile.Scalar(&h.URL, text)(node) }
	body, bodyFile := eitherOf("body", &h.Body, "body_file", &h.BodyFile)
	return yamlfile.Keys{
		"url": url, "body": body, "body_file": bodyFile,
		"method":        yamlfile.Scalar(&h.Method, text),
		"headers":       func(node *yaml.Node) error { return decodeHeaders(node, h) },
		"ready":         yamlfile.Scalar(&h.Ready, text),
		"server_timing": yamlfile.Scalar(&h.ServerTiming, text),
	}
}

func decodeHeaders(node *yaml.Node, h *harness.HTTP) error {
	headers := map[string]string{}
	maps.Copy(headers, h.Headers)
	h.Headers = headers
	return yamlfile.EachEntry(node, func(name, value *yaml.Node) error {
		if value.Kind != yaml.ScalarNode || yamlfile.IsNull(value) {
			return errors.New("write each header as Name: value, with $NAME for a variable of the environment")
		}
		headers[http.CanonicalHeaderKey(name.Value)] = value.Value
		return nil
	})
}

func (t *targetDraft) decodeLambda(node *yaml.Node) error {
	l := layOver(&t.Lambda, node)
	if on, _ := truth(node.Value); on || l == nil {
		return nil
	}
	t.noteLines(node)
	return lambdaKeys(l).Decode(node)
}

func lambdaKeys(l *harness.Lambda) yamlfile.Keys {
	event, eventFile := eitherOf("event", &l.Event, "event_file", &l.EventFile)
	return yamlfile.Keys{"event": event, "event_file": eventFile}
}

// eitherOf decodes two keys of which one may be given, and replaces a default for the other.
func eitherOf(aKey string, a *string, bKey string, b *string) (decodeA, decodeB yamlfile.Decoder) {
	given := false
	decoder := func(value, other *string) yamlfile.Decoder {
		return func(node *yaml.Node) error {
			if given {
				return errors.New("give `" + aKey + "` or `" + bKey + "`, not both")
			}
			given, *other = true, ""
			return yamlfile.Scalar(value, text)(node)
		}
	}
	return decoder(a, b), decoder(b, a)
}

// noteLines keeps the lines of a request's keys, which can be checked only once the whole target is known.
func (t *targetDraft) noteLines(node *yaml.Node) {
	lines := map[string]int{}
	maps.Copy(lines, t.requestLines)
	lines[""], t.requestLines = node.Line, lines
	_ = yamlfile.EachEntry(node, func(key, _ *yaml.Node) error { // decoding reports what is wrong
		lines[strings.ToLower(key.Value)] = key.Line
		return nil
	})
}

var namedKey = lazy.Regexp("`(\\w+)`")

// lineOf returns the line of the first key of the request that a message names.
func (t TargetSpec) lineOf(message string) int {
	for _, match := range namedKey().FindAllStringSubmatch(message, -1) {
		if line := t.requestLines[match[1]]; line > 0 {
			return line
		}
	}
	return t.line
}

// ParseConcurrency reads the calls in flight to measure: a range such as "1..32", or a list such as "1, 4, 16".
func ParseConcurrency(text string) (saturation.Concurrency, error) {
	return saturation.ParseConcurrency(text, harness.MaxConcurrency)
}

func (t *targetDraft) decodeConcurrency(words []string) (err error) {
	t.Concurrency, err = ParseConcurrency(strings.Join(words, " "))
	return err
}

// decodeTarget reads an entry under `targets`. One whose own URL is another machine's is a running service, and takes
// from the defaults only how to call it.
func (t targetDraft) decodeTarget(name, settings *yaml.Node) (targetDraft, error) {
	t.Name, t.line, t.imageKey, t.ownURL = name.Value, name.Line, "", false
	draft := t
	if err := draft.keys().Decode(settings); err != nil || !draft.ownURL || !draft.HTTP.Elsewhere() {
		return draft, err
	}
	draft = targetDraft{TargetSpec: t.TargetSpec, rates: t.rates, items: t.items}
	draft.Target = harness.Target{
		Name: t.Name, Dir: t.Dir, HTTP: t.HTTP, Timeout: t.Timeout, StartTimeout: t.StartTimeout, BeforeEach: t.BeforeEach,
		Params: t.Params,
	}
	draft.stopVarying(cpusSetting)
	draft.stopVarying(memorySetting)
	err := draft.keys().Decode(settings)
	return draft, err
}

// assumeOneSize lets a function do without sizes if it is a service whose request never changes, or a command
// that only has settings to choose among.
func (s *Spec) assumeOneSize() {
	for _, t := range s.Targets {
		fixed := !harness.HasPlaceholder(slices.Concat(t.Request(), t.BeforeEach))
		if t.HTTP == nil && t.Lambda == nil {
			fixed = t.Group != "" && !t.Worker &&
				!harness.Mentions(slices.Concat(t.callTexts(), s.Prepare), harness.SizePlaceholder, harness.Variable("size"))
		}
		if !fixed {
			return
		}
	}
	if s.Sizes == nil && s.MaxSize == 0 && s.Params == nil {
		s.Sizes = []int64{1}
		s.withholdSize(true)
	}
}

// withholdSize keeps a size that was only assumed off the end of a command with settings.
func (s *Spec) withholdSize(withhold bool) {
	for i := range s.Targets {
		if t := &s.Targets[i]; t.Group != "" && !t.Resident() {
			t.Sizeless = withhold
		}
	}
}
