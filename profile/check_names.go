package profile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
)

// A parameter or setting that does not reach the function would have the same work timed under different labels.
// This file makes sure that each one does, and that each placeholder stands for one.

func (t TargetSpec) command() []string {
	if len(t.Command) == 0 {
		return t.DefaultCommand
	}
	return t.Command
}

// callTexts are those in which a call's placeholders are filled.
func (t TargetSpec) callTexts() []string {
	return slices.Concat(t.command(), t.BeforeEach, t.Request(), slices.Sorted(maps.Values(t.Env)))
}

// ownTexts are those in which settings are filled, but for the builds.
func (t TargetSpec) ownTexts() []string {
	return append(t.callTexts(), t.Workdir, t.Image, t.Dockerfile)
}

// uses reports whether a setting's placeholder is anywhere that it would be filled.
func (s *Spec) uses(t TargetSpec, name string) bool {
	return slices.Contains(harness.NamesIn(slices.Concat(t.ownTexts(), s.Build, t.Build)), name)
}

// checkNames reports the first fault in how a target uses its parameters and settings.
func (s *Spec) checkNames(t TargetSpec) error {
	line, err := t.line, s.checkItems(t)
	if err == nil && (s.Params != nil || t.Settings != nil) {
		err = s.checkPlaceholders(t)
	}
	for i := 0; err == nil && i < len(t.Settings); i++ {
		line, err = t.lineOfSetting(t.Settings[i].Name), s.checkSetting(t, t.Settings[i].Name)
	}
	if err == nil && s.Params != nil {
		line, err = t.line, s.checkGetsParams(t)
	}
	if err != nil {
		return input.At(s.origin.file, line, "target %s: %w", t.entry(), err)
	}
	return nil
}

func (t TargetSpec) lineOfSetting(name string) int {
	if at := slices.IndexFunc(t.vary, func(c choice) bool { return c.name == name }); at >= 0 {
		return t.vary[at].line
	}
	return t.line
}

func (s *Spec) checkItems(t TargetSpec) error {
	if t.ItemsParam == "" || slices.Contains(s.Params.Names(), t.ItemsParam) {
		return nil
	}
	return fmt.Errorf("`items`: %w", input.Unknown("parameter or setting", t.ItemsParam, s.names(t)))
}

// names lists a target's parameters, or its size, and its settings.
func (s *Spec) names(t TargetSpec) []string {
	return append(s.Params.Names(), list.Map(t.Settings, func(setting datasets.Setting) string { return setting.Name })...)
}

func (s *Spec) checkPlaceholders(t TargetSpec) error {
	known := append(s.names(t), "dir", "input", "port")
	texts := strings.Join(slices.Concat(t.ownTexts(), s.Prepare, s.Build, t.Build), " ")
	for _, name := range harness.NamesIn([]string{texts}) {
		if !slices.Contains(known, name) && !strings.Contains(texts, "%{"+name+"}") { // as curl and ffmpeg write theirs
			return fmt.Errorf("%w\nif {%s} is meant as it stands, write it with a space: {%[2]s }",
				input.Unknown("placeholder", name, s.names(t)), name)
		}
	}
	once := slices.Concat(s.Build, t.Build, []string{t.Workdir, t.Image, t.Dockerfile})
	for _, name := range harness.NamesIn(once) {
		if slices.Contains(s.paramNames(), name) {
			return fmt.Errorf("the parameter {%s} changes from call to call, so it cannot be in `build`, `workdir` or "+
				"an image's name: if it is yours to choose, put it under `vary`", name)
		}
	}
	return nil
}

func (s *Spec) checkSetting(t TargetSpec, name string) error {
	in := func(texts ...[]string) bool { return slices.Contains(harness.NamesIn(slices.Concat(texts...)), name) }
	switch {
	case slices.ContainsFunc(s.paramNames(), func(param string) bool { return strings.EqualFold(param, name) }):
		return fmt.Errorf("%s is both a setting and a parameter: keep it in `params` if it comes with the request, "+
			"and under `vary` if it is yours to choose", name)
	case in(s.Prepare):
		return fmt.Errorf("all targets get the same inputs, so `prepare` cannot use the setting {%s}: "+
			"use `before_each`", name)
	case in(t.ownTexts()):
	case in(s.Build, t.Build):
		return fmt.Errorf("only `build` uses {%s}, so every combination would run what was built last: put {%[1]s} in "+
			"the name of the program, in `build` and in `command`", name)
	case name != cpusSetting && name != memorySetting:
		return fmt.Errorf("the function never gets the setting %s, so its values would all time the same: put {%[1]s} "+
			`in the command or the request, or in a variable, as in env: {%s: "{%[1]s}"}`, name, strings.ToUpper(name))
	}
	return nil
}

func (s *Spec) checkGetsParams(t TargetSpec) error {
	switch {
	case !slices.Equal(t.Params, s.Params.Names()):
		return errors.New("its Params are not the spec's: set both with Spec.SetParams")
	case t.loaded():
		return errors.New("`concurrency` is measured for one size, and not with `params`: leave one of the two out")
	case t.Worker && t.DependsOnCall(t.command()):
		return errors.New("a worker starts once and gets `params` in each request: take them out of its command")
	case t.Worker:
		return nil
	}
	texts := t.callTexts()
	if harness.Mentions(texts, harness.DirPlaceholder) {
		texts = append(texts, s.Prepare...)
	}
	for _, name := range t.Params {
		if !slices.Contains(harness.NamesIn(texts), name) && !harness.Mentions(texts, harness.Variable(name)) {
			return fmt.Errorf("the function never gets the parameter %s, so its values would all time the same: put "+
				`{%[1]s} in the command or the request, or in a variable, as in env: {%s: "{%[1]s}"}`,
				name, strings.ToUpper(name))
		}
	}
	return nil
}
