package harness

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness/internal/timer"
	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/secret"
)

// PortPlaceholder stands for a free port in an [HTTP] target's URL, command and environment.
const PortPlaceholder = timer.PortPlaceholder

// HTTP makes a target's function a service, and a call a request to it. The target's command or image is the
// server; with neither, the service is already running. The URL, the body, its file's path and the headers' values
// may hold placeholders, whose values are escaped for where they stand.
type HTTP struct {
	URL    string // a path alone is at http://127.0.0.1:{port}
	Method string `json:",omitempty"` // empty for GET, or POST with a body
	// Headers may take $NAME or ${NAME} from perfkit's environment. $$ is a dollar sign.
	Headers  map[string]string `json:",omitempty"`
	Body     string            `json:",omitempty"`
	BodyFile string            `json:",omitempty"` // on this machine
	// Ready is a path that answers GET with 2xx once the service is ready. Without it, an open port counts.
	Ready string `json:",omitempty"`
	// ServerTiming names the metric of the reply's Server-Timing header that is the call's time.
	ServerTiming string `json:",omitempty"`
}

// Running reports whether the target is a service that perfkit calls and does not start.
func (t Target) Running() bool {
	return t.HTTP != nil && len(t.Command)+len(t.DefaultCommand) == 0 && t.Image == "" && t.Dockerfile == ""
}

// HoldsPort reports whether the target's server takes a fixed port of its machine, which no second one can have.
func (t Target) HoldsPort() bool {
	isolated := t.InDocker() && t.Container.Network != "host"
	return t.HTTP != nil && !t.Running() && !isolated && !strings.Contains(t.HTTP.url(), PortPlaceholder)
}

func (h *HTTP) url() string {
	if strings.HasPrefix(h.URL, "/") {
		return "http://127.0.0.1:" + PortPlaceholder + h.URL
	}
	return h.URL
}

var urlParts = lazy.Regexp(`^((?i:https?)://[^/?#]+?)((?:[/?]|\{dir\}|\{input\})[^#]*)?(?:#|$)`)

// split returns the URL up to its path, with port 0 for {port}, and the rest as it is written.
func (h *HTTP) split() (origin *url.URL, resource string, err error) {
	parts := urlParts().FindStringSubmatch(h.url())
	if parts == nil {
		return nil, "", errors.New("`url` must begin with http:// or https://, as in http://127.0.0.1:{port}/f?n={size}")
	}
	text, free := strings.CutSuffix(parts[1], ":"+PortPlaceholder)
	if free {
		text += ":0"
	}
	origin, err = url.Parse(text)
	if err != nil || origin.Hostname() == "" {
		return nil, "", errors.New("`url` has no valid host and port") // the parser's message would repeat a password
	}
	if port, err := strconv.ParseUint(cmp.Or(origin.Port(), "80"), 10, 16); err != nil || port == 0 && !free {
		return nil, "", errors.New("the port of `url` is not from 1 to 65535, or {port}")
	}
	return origin, parts[2], nil
}

// Elsewhere reports whether the URL is one that no server which perfkit starts can have.
func (h *HTTP) Elsewhere() bool {
	origin, _, err := h.split()
	if err != nil {
		return false
	}
	address, _ := netip.ParseAddr(origin.Hostname())
	isHere := address.IsLoopback() || address.IsUnspecified() || strings.EqualFold(origin.Hostname(), "localhost")
	return !isHere || origin.Scheme != "http"
}

// Name suggests a name for the function: the last word of the URL's path, or else its host.
func (h *HTTP) Name() string {
	origin, resource, err := h.split()
	if err != nil {
		return "service"
	}
	path, _, _ := strings.Cut(resource, "?")
	for _, segment := range slices.Backward(strings.Split(path, "/")) {
		if plainWord().MatchString(segment) {
			return segment
		}
	}
	return origin.Hostname()
}

// plainWord is neither a placeholder, nor an id or a key.
var plainWord = lazy.Regexp(`^[a-z][a-z_.-]{1,23}$`)

// templates lists the texts in which placeholders are filled.
func (h *HTTP) templates() []string {
	return append(slices.Collect(maps.Values(h.Headers)), h.URL, h.Body)
}

var anyPlaceholder = lazy.Regexp(`\{\w+\}`)

// check refuses what could not be sent, or would not reach the server that perfkit starts.
func (h *HTTP) check(t Target) error {
	origin, resource, err := h.split()
	if err != nil {
		return err
	}
	unknown := anyPlaceholder().FindString(fillText(resource, t.exampleCall(), asItIs))
	switch {
	case unknown != "":
		known := list.Map(append(t.exampleCall().values(), t.Settings...), func(v datasets.Setting) string { return v.Name })
		return fmt.Errorf("the path and query of `url` may hold {%s}, {dir} and {input}, and not %s",
			strings.Join(known, "}, {"), unknown)
	case t.Running() && origin.Port() == "0":
		return errors.New("{port} in `url` is for a server that perfkit starts: give it a `command` or an image")
	case !t.Running() && h.Elsewhere():
		return errors.New("a server that perfkit starts is called from beside it, so `url` begins http://127.0.0.1; " +
			"to call a service that is already running, leave out `command` and the image")
	case h.Body != "" && h.BodyFile != "":
		return errors.New("give `body` or `body_file`, not both")
	case h.Ready != "" && !strings.HasPrefix(h.readyPath(), "/"):
		return errors.New("`ready` is a path on the same server, such as /health")
	case h.Method != "" && !httpguts.ValidHeaderFieldName(h.Method):
		return fmt.Errorf("`method` is %q, and not one such as GET or PUT", h.Method)
	}
	_, err = h.request(t.exampleCall(), "")
	return err
}

func (h *HTTP) readyPath() string {
	parts := urlParts().FindStringSubmatch(h.url())
	return strings.TrimPrefix(h.Ready, parts[1])
}

// service is what the timer needs to reach the server.
func (h *HTTP) service(example Call) (*timer.Service, error) {
	origin, _, err := h.split()
	if err != nil {
		return nil, err
	}
	service := &timer.Service{Host: origin.Hostname(), TLS: origin.Scheme == "https", Timing: h.ServerTiming}
	service.Port, _ = strconv.Atoi(cmp.Or(origin.Port(), map[bool]string{false: "80", true: "443"}[service.TLS]))
	if address, err := netip.ParseAddr(service.Host); err == nil && !address.IsUnspecified() {
		service.IP = address.Unmap().AsSlice()
	}
	if h.Ready != "" {
		probe := HTTP{URL: urlParts().FindStringSubmatch(h.url())[1] + h.readyPath(), Headers: h.Headers}
		service.Ready, err = probe.request(example, "")
	}
	return service, err
}

func (h *HTTP) method() string {
	if h.Body != "" || h.BodyFile != "" {
		return strings.ToUpper(cmp.Or(h.Method, http.MethodPost))
	}
	return strings.ToUpper(cmp.Or(h.Method, http.MethodGet))
}

// request makes a call's request. Its paths, and bodyFile, are those on the function's machine.
func (h *HTTP) request(call Call, bodyFile string) (*timer.HTTPRequest, error) {
	origin, resource, err := h.split()
	if err != nil {
		return nil, err
	}
	header, err := h.header(origin, call)
	if err != nil {
		return nil, err
	}
	request := &timer.HTTPRequest{Method: h.method(), BodyFile: bodyFile}
	kind := header.Get("Content-Type")
	switch {
	case call.Input != nil:
		request.Body, request.BodyFile, kind = call.Input, "", cmp.Or(kind, jsonType)
	case bodyFile != "":
		kind = cmp.Or(kind, mime.TypeByExtension(filepath.Ext(bodyFile)), "application/octet-stream")
	case h.Body != "":
		kind = cmp.Or(kind, guessType(h.Body, call))
		body, err := fillBody(h.Body, kind, call)
		request.Body = []byte(body)
		if err != nil {
			return nil, fmt.Errorf("`body` %w; if it is not meant to be, give a Content-Type under `headers`", err)
		}
	}
	if kind != "" {
		header.Set("Content-Type", kind)
	}
	var fields strings.Builder
	_ = header.Write(&fields) // a builder does not fail
	request.Head = strings.Split(fields.String(), PortPlaceholder)
	request.Head[0] = request.Method + " " + fillResource(resource, call) + " HTTP/1.1\r\n" + request.Head[0]
	return request, nil
}

func (h *HTTP) header(origin *url.URL, call Call) (http.Header, error) {
	host := origin.Host
	if origin.Port() == "0" {
		host = strings.TrimSuffix(host, "0") + PortPlaceholder
	}
	header := http.Header{"Host": {host}, "User-Agent": {"perfkit"}}
	if origin.User != nil {
		header.Set("Authorization", "Basic "+basicCredentials(origin.User))
	}
	for _, name := range slices.Sorted(maps.Keys(h.Headers)) {
		value, _, err := expandVariables(fillText(h.Headers[name], call, escapeDollars))
		switch canonical := http.CanonicalHeaderKey(name); {
		case err != nil:
			return nil, fmt.Errorf("`headers`: %s: %w", name, err)
		case !httpguts.ValidHeaderFieldName(name):
			return nil, errors.New("`headers`: a name has a space, a colon or the like in it")
		case !httpguts.ValidHeaderFieldValue(value):
			return nil, fmt.Errorf("`headers`: the value of %s has a line break or another control character", name)
		case canonical == "Content-Length" || canonical == "Transfer-Encoding":
			return nil, fmt.Errorf("`headers`: leave %s out, since perfkit states the body's length", name)
		}
		header.Set(name, value)
	}
	return header, nil
}

func basicCredentials(user *url.Userinfo) string {
	password, _ := user.Password()
	return base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
}

var variable = lazy.Regexp(`\$(\$|[A-Za-z_]\w*|\{[A-Za-z_]\w*\})`)

// expandVariables fills in variables of perfkit's environment, and lists their names.
func expandVariables(text string) (expanded string, names []string, err error) {
	expanded = variable().ReplaceAllStringFunc(text, func(reference string) string {
		if reference == "$$" {
			return "$"
		}
		name := strings.Trim(reference, "${}")
		names = append(names, name)
		if os.Getenv(name) == "" {
			err = fmt.Errorf("the variable %s is not set here (write $$ for a dollar sign)", name)
		}
		return strings.TrimSpace(os.Getenv(name)) // one that was read from a file may end in a line break
	})
	return expanded, names, err
}

// written gives the request in forms in which package secret knows one.
func (h *HTTP) written() []string {
	words := []string{h.URL, h.Ready, h.Body}
	for _, name := range slices.Sorted(maps.Keys(h.Headers)) {
		words = append(words, name+": "+h.Headers[name])
	}
	return words
}

// longQueryValue is too long for a setting, so it may be a key under any name, as with Azure's ?code=.
var longQueryValue = lazy.Regexp(`[?&][^=&]+=([^&#{}]{20,})(?:[&#]|$)`)

// addSecrets adds what a server may repeat of a request, in a reply or its log.
func (h *HTTP) addSecrets(secrets secret.Set) {
	for _, name := range slices.Sorted(maps.Keys(h.Headers)) {
		_, variables, _ := expandVariables(h.Headers[name])
		for _, variable := range variables {
			secrets.AddVariable(variable, os.Getenv(variable))
		}
		if !slices.Contains([]string{"Accept", "Content-Type", "Host"}, http.CanonicalHeaderKey(name)) && variables == nil {
			secrets.AddValue(h.Headers[name])
		}
	}
	for _, match := range longQueryValue().FindAllStringSubmatch(strings.ReplaceAll(h.URL, "&", "&&"), -1) {
		secrets.AddValue(match[1])
	}
	if origin, _, err := h.split(); err == nil && origin.User != nil {
		secrets.AddValue(basicCredentials(origin.User))
	}
}

func (h *HTTP) describeRunning() string {
	if h.ServerTiming != "" {
		return "the service was already running: its cold start is not known, and the network is in its times under load"
	}
	return "the service was already running: the network is in its times, and its cold start is not known"
}

// Mask returns a text without the request's secrets, or any that their form gives away.
func (h *HTTP) Mask(text string) string {
	secrets := secret.Set{}
	h.addSecrets(secrets)
	return secret.Mask(secrets.Mask(text))
}

// shown names a request in a message. It still has to be masked.
func (h *HTTP) shown() string { return h.method() + ` "` + h.url() + `"` }
