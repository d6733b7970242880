package harness

import (
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
)

// The placeholders that a command's words may hold, beside {NAME} for each of a target's parameters and settings.
const (
	SizePlaceholder  = "{size}"
	DirPlaceholder   = "{dir}"
	InputPlaceholder = "{input}"
)

// Mentions reports whether a command holds any of the placeholders.
func Mentions(command []string, placeholders ...string) bool {
	joined := strings.Join(command, " ")
	return slices.ContainsFunc(placeholders, func(p string) bool { return strings.Contains(joined, p) })
}

// HasPlaceholder reports whether a command holds {size}, {dir} or {input}.
func HasPlaceholder(command []string) bool {
	return Mentions(command, SizePlaceholder, DirPlaceholder, InputPlaceholder)
}

// named matches {NAME}, and a shell's ${NAME}, which is no placeholder of a parameter or a setting.
var named = lazy.Regexp(`\$?\{[A-Za-z]\w*\}`)

// NamesIn lists the NAME of each {NAME} in the texts.
func NamesIn(texts []string) (names []string) {
	for _, found := range named().FindAllString(strings.Join(texts, " "), -1) {
		if found[0] != '$' {
			names = append(names, found[1:len(found)-1])
		}
	}
	return names
}

// DependsOnCall reports whether the texts hold a placeholder that each call fills in its own way.
func (t Target) DependsOnCall(texts []string) bool {
	return HasPlaceholder(texts) || t.namesParam(texts)
}

func (t Target) namesParam(texts []string) bool {
	return slices.ContainsFunc(NamesIn(texts), func(name string) bool { return slices.Contains(t.Params, name) })
}

// WithSettings returns a command in which the placeholders of the target's settings are filled.
func (t Target) WithSettings(command []string) []string {
	if t.Settings == nil || command == nil {
		return command
	}
	return list.Map(command, t.withSettings)
}

func (t Target) withSettings(text string) string { return fillNames(text, t.Settings, asItIs) }

// Variable names the variable of a process's environment that holds a parameter, or the size.
func Variable(param string) string { return "PERFKIT_" + strings.ToUpper(param) }

// bind gives a call the names that its placeholders go by.
func (t Target) bind(call Call) Call {
	call.params, call.settings = t.Params, t.Settings
	return call
}

// exampleCall is for trying out a request before there is a call.
func (t Target) exampleCall() Call {
	point := datasets.Point{1}
	for i := range t.Params {
		point[i] = 1
	}
	return t.bind(CallAt(point))
}

// values pairs the parameters of a call, or its size, with their names.
func (c Call) values() []datasets.Setting {
	if c.params == nil {
		return []datasets.Setting{{Name: "size", Value: strconv.FormatInt(c.Size, 10)}}
	}
	values := make([]datasets.Setting, len(c.params))
	for i, name := range c.params {
		values[i] = datasets.Setting{Name: name, Value: strconv.FormatInt(c.At[i], 10)}
	}
	return values
}

// String names a call in a message.
func (c Call) String() string {
	if c.params == nil {
		return "size " + c.values()[0].Value
	}
	return strings.Join(list.Map(c.values(), func(v datasets.Setting) string { return v.Name + "=" + v.Value }), ",")
}

// paramsJSON is an object with the call's parameters, or nothing for a function with one size.
func (c Call) paramsJSON() []byte {
	if c.params == nil {
		return nil
	}
	fields := list.Map(c.values(), func(v datasets.Setting) string { return strconv.Quote(v.Name) + ":" + v.Value })
	return []byte("{" + strings.Join(fields, ",") + "}")
}

// environment lists what a process gets beside the target's own: its parameters, and the variables that name one.
func (c Call) environment(variables map[string]string) (env []string) {
	if c.Point() == (datasets.Point{}) { // a build
		return nil
	}
	for _, value := range c.values() {
		env = append(env, Variable(value.Name)+"="+value.Value)
	}
	for name, text := range variables {
		if (Target{Params: c.params}).namesParam([]string{text}) {
			env = append(env, name+"="+fillText(text, c, asItIs))
		}
	}
	return env
}

// fill replaces the placeholders in a command.
func fill(command []string, call Call) []string {
	return list.Map(command, func(word string) string { return fillText(word, call, asItIs) })
}

func fillText(text string, call Call, escape func(string) string) string {
	if call.params == nil {
		text = strings.ReplaceAll(text, SizePlaceholder, strconv.FormatInt(call.Size, 10))
	} else {
		text = fillNames(text, call.values(), asItIs)
	}
	text = fillNames(text, call.settings, escape)
	text = strings.ReplaceAll(text, DirPlaceholder, escape(call.Dir))
	return strings.ReplaceAll(text, InputPlaceholder, escape(call.File))
}

func fillNames(text string, values []datasets.Setting, escape func(string) string) string {
	if values == nil || !strings.Contains(text, "{") {
		return text
	}
	return named().ReplaceAllStringFunc(text, func(found string) string {
		for _, value := range values {
			if found == "{"+value.Name+"}" {
				return escape(value.Value)
			}
		}
		return found
	})
}
