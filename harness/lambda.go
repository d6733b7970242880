package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
)

// Lambda makes a target's command or image an AWS Lambda runtime, and a call an invocation of it.
// The event and its file's path may hold {size}, {dir} and {input}.
type Lambda struct {
	Event     string `json:",omitempty"` // JSON; empty for {"size": SIZE}, or {"params": {"NAME": VALUE, …}}
	EventFile string `json:",omitempty"` // on this machine
}

// maxEventBytes is Lambda's own limit for a request.
const maxEventBytes = 6 << 20

func (l *Lambda) template(params []string) string {
	switch {
	case l.Event != "" || l.EventFile != "":
		return l.Event
	case params == nil:
		return `{"size": ` + SizePlaceholder + `}`
	}
	fields := list.Map(params, func(name string) string { return fmt.Sprintf("%q: {%[1]s}", name) })
	return `{"params": {` + strings.Join(fields, ", ") + `}}`
}

func (l *Lambda) check(example Call) error {
	if l.EventFile == "" {
		_, err := l.event(example, "")
		return err
	}
	if l.Event != "" {
		return errors.New("give `event` or `event_file`, not both")
	}
	return nil
}

// event makes a call's event. The call's paths are those on the function's machine, and file is on this one.
func (l *Lambda) event(call Call, file string) (json.RawMessage, error) {
	if call.Input != nil {
		return call.Input, nil
	}
	if file == "" {
		event, err := fillBody(l.template(call.params), jsonType, call)
		if err != nil {
			return nil, fmt.Errorf("`event` %w", err)
		}
		return json.RawMessage(event), nil
	}
	opened, err := os.Open(file)
	if err != nil {
		return nil, input.Unreadable(file, err)
	}
	defer opened.Close()
	event, err := input.ReadAll(file, opened, maxEventBytes)
	if err != nil {
		return nil, err
	}
	if err := checkJSON(event); err != nil {
		return nil, input.At(file, 0, "the event %w", err)
	}
	return event, nil
}
