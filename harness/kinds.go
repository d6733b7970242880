package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness/internal/timer"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/rawjson"
)

// A function is one of four kinds: a process for each call, a worker, an HTTP service or a Lambda runtime.

// Resident reports whether the function stays up between calls.
func (t Target) Resident() bool { return t.Worker || t.HTTP != nil || t.Lambda != nil }

// takesSize reports whether the function is a process whose command has to say the size.
func (t Target) takesSize() bool { return !t.Resident() && t.Params == nil }

// Request lists the texts from which the calls of an HTTP or Lambda function are made, for [Mentions].
func (t Target) Request() []string {
	templates, file := t.request()
	return append(templates, file)
}

// request returns the texts that the function gets, and the path of a file whose content it gets.
func (t Target) request() (templates []string, file string) {
	switch {
	case t.HTTP != nil:
		return t.HTTP.templates(), t.HTTP.BodyFile
	case t.Lambda != nil:
		return []string{t.Lambda.template(t.Params)}, t.Lambda.EventFile
	}
	return nil, ""
}

// CheckKind refuses an HTTP or Lambda function that could not be called as it is described. [Open] does so too.
func (t Target) CheckKind() error {
	command := slices.Concat(t.Command, t.DefaultCommand)
	switch {
	case len(t.Params) == 1 || len(t.Params) > datasets.MaxParams:
		return fmt.Errorf("a function has a size, or 2 to %d parameters", datasets.MaxParams)
	case t.Resident() && t.namesParam(slices.Collect(maps.Values(t.Env))):
		return errors.New("it starts once for all calls, so `env` cannot hold a parameter: each request has them")
	case t.HTTP == nil && t.Lambda == nil:
		return nil
	case t.Worker || t.HTTP != nil && t.Lambda != nil:
		return errors.New("a function is called in one way: give one of `http`, `lambda` and `worker`")
	case HasPlaceholder(command):
		return errors.New("its command starts once for all sizes: move {size}, {dir} and {input} into the request")
	case t.namesParam(command):
		return errors.New("its command starts once for all calls: move the parameters into the request")
	case t.SuccessCodes != nil:
		return errors.New("`success_codes` is for one process a run")
	case t.Lambda != nil:
		return t.Lambda.check(t.exampleCall())
	case t.Running() && (t.CPUs > 0 || t.MemoryBytes > 0 || t.Accelerated() || t.Slurm != nil || t.Launcher != nil):
		return errors.New("with no `command` or image the service is already running, and is called from this " +
			"machine: `cpus`, `memory`, devices, `slurm` and `launcher` cannot apply to it")
	}
	return t.HTTP.check(t)
}

// describeKind tells the timer how to call the function.
func (t Target) describeKind(setup *timer.Setup) (err error) {
	const usualLambdaBytes = 1769 << 20 // at which Lambda gives a whole core
	switch {
	case t.HTTP != nil:
		setup.Service, err = t.HTTP.service(t.exampleCall())
	case t.Lambda != nil && t.MemoryBytes > 0:
		setup.Lambda = &timer.Lambda{MemoryBytes: t.MemoryBytes}
	case t.Lambda != nil:
		setup.Lambda = &timer.Lambda{MemoryBytes: usualLambdaBytes}
	}
	return err
}

// inputsOf returns the paths on this machine that a call needs a copy of, and its file of a body or an event.
func (t Target) inputsOf(call Call) (_ Call, file string, err error) {
	templates, file := t.request()
	if file != "" && call.Input == nil {
		file = t.resolve(fillText(file, call, asItIs))
		if info, err := os.Stat(file); err != nil {
			return call, "", input.Unreadable(file, err)
		} else if !info.Mode().IsRegular() {
			return call, "", input.At(file, 0, "a request's content must be a file")
		}
	} else {
		file = ""
	}
	if templates != nil && !Mentions(append(templates, t.BeforeEach...), DirPlaceholder, InputPlaceholder) {
		call.Dir, call.File = "", ""
	}
	return call, file, nil
}

// outputOf returns what the function gave in the two forms of a [Result].
func (t Target) outputOf(given []byte) (output json.RawMessage, body []byte) {
	if t.HTTP != nil || t.Lambda != nil {
		body = given
	}
	switch {
	case t.Worker: // the timer has checked it
		output = given
	case !utf8.Valid(given):
		output, _ = json.Marshal(map[string][]byte{"base64": given}) // it cannot fail
	case rawjson.Valid(given):
		output = bytes.TrimSpace(given)
	default:
		output, _ = json.Marshal(string(given)) // nor can this
	}
	return output, body
}

// explain puts before a failure's cause what the user needs to place it.
func (f *Function) explain(call Call, cause string) string {
	switch {
	case f.target.HTTP != nil:
		return f.secrets.Mask(fillNames(f.target.HTTP.shown(), call.values(), asItIs)) + ": " + cause
	case f.fromImage: // the user may not expect that command
		return fmt.Sprintf("the image's command (%s): %s", f.shown(f.command), cause)
	}
	return cause
}
