package harness

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/url"
	"strings"

	"github.com/perfkit/perfkit/internal/lazy"
)

// This file fills placeholders into the parts of a request, each with the escapes of its place.

const (
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
)

var formFields = lazy.Regexp(`^[\w.\[\]-]+=[^\s&]*(&[\w.\[\]-]+=[^\s&]*)*$`)

func guessType(body string, call Call) string {
	body = strings.TrimSpace(fillText(body, call, func(string) string { return "/" }))
	switch {
	case strings.HasPrefix(body, "{") || strings.HasPrefix(body, "["):
		return jsonType
	case formFields().MatchString(body):
		return formType
	}
	return "text/plain; charset=utf-8"
}

func fillBody(body, contentType string, call Call) (string, error) {
	switch kind, _, _ := mime.ParseMediaType(contentType); {
	case kind == jsonType || strings.HasSuffix(kind, "+json"):
		body = fillText(body, call, escapeInJSON)
		return body, checkJSON([]byte(body))
	case kind == formType:
		return fillText(body, call, url.QueryEscape), nil
	case strings.HasSuffix(kind, "xml"):
		return fillText(body, call, escapeInXML), nil
	}
	return fillText(body, call, asItIs), nil
}

// checkJSON says where a text stops being JSON, and quotes none of it.
func checkJSON(text []byte) error {
	err := json.Unmarshal(text, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("is not JSON at byte %d: %w", syntax.Offset, err)
	}
	return err
}

// fillResource fills in a URL's path and query, and escapes what may not stand in a request line.
func fillResource(resource string, call Call) string {
	path, query, hasQuery := strings.Cut(resource, "?")
	resource = cmp.Or(fillText(path, call, escapeInPath), "/")
	if hasQuery {
		resource += "?" + fillText(query, call, url.QueryEscape)
	}
	var escaped strings.Builder
	for _, b := range []byte(resource) {
		if b <= ' ' || b > '~' || strings.IndexByte("\"<>\\^`{|}", b) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}

func asItIs(text string) string        { return text }
func escapeDollars(text string) string { return strings.ReplaceAll(text, "$", "$$") }
func escapeInPath(text string) string  { return strings.ReplaceAll(url.PathEscape(text), "%2F", "/") }

var escapeInXML = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&apos;").Replace

func escapeInJSON(text string) string {
	quoted, _ := json.Marshal(text) // any string will do
	return string(quoted[1 : len(quoted)-1])
}
