package profile

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/internal/digest"
	"github.com/perfkit/perfkit/internal/lazy"
)

// sources lists where a target may read on this machine: the function's folder, and whatever its commands,
// environment and mounts name. Each is an absolute path or pattern, which need not exist.
func (s *Spec) sources(t TargetSpec) (paths []string) {
	dir, _ := filepath.Abs(s.Dir)
	pathsIn := func(dir string, words []string) []string {
		words = t.WithSettings(words)
		for _, name := range t.Params { // any number, like a size
			words = replaceAll(words, "{"+name+"}", harness.SizePlaceholder)
		}
		return pathsIn(dir, words)
	}
	onHost := slices.Concat(s.Build, t.Build, s.Prepare, s.SizeOf)
	if t.HTTP != nil && t.HTTP.BodyFile != "" {
		paths = pathsIn(dir, []string{t.HTTP.BodyFile})
	} else if t.Lambda != nil && t.Lambda.EventFile != "" {
		paths = pathsIn(dir, []string{t.Lambda.EventFile})
	}
	if t.Running() {
		return nil // its runs are never reused unasked
	}
	switch {
	// The built image covers what it takes of the folder. What a host's step writes into a mount, it does not.
	case t.Dockerfile != "" && (len(onHost) == 0 || len(t.Container.Mounts) == 0):
	case s.Dir != "" || t.Image == "" || len(onHost) > 0: // a bare image has no folder
		paths = append(paths, dir)
	}
	paths = append(paths, pathsIn(dir, onHost)...)
	if t.Container.Host == "" {
		for _, mount := range t.Container.Mounts {
			paths = append(paths, pathsIn(dir, []string{mount.Source})...)
		}
	}
	if t.Image != "" || t.Dockerfile != "" { // its words name paths in the image
		return paths
	}
	words := slices.Concat(t.Command, t.DefaultCommand, t.BeforeEach, []string{os.Getenv("PYTHONPATH")})
	for _, name := range slices.Sorted(maps.Keys(t.Env)) {
		if !slices.Contains([]string{"PATH", "HOME", "TMPDIR"}, name) {
			words = append(words, t.Env[name])
		}
	}
	workdir := resolve(dir, t.WithSettings([]string{t.Workdir})[0])
	return slices.Concat(paths, []string{workdir}, pathsIn(workdir, words))
}

var (
	expandedVariable = lazy.Regexp(`\$\{?(\w+)`)
	threadVariable   = lazy.Regexp(`^(\w+_NUM_THREADS|GOMAXPROCS)$`)
	// sessionVariable matches those that differ between two starts of the same command.
	sessionVariable = lazy.Regexp(`^(PWD|OLDPWD|TMPDIR|SLURM_\w+)$`)
)

// inherited lists, as NAME=VALUE, the variables of perfkit's environment that are known to bear on a target:
// those that its commands expand, and thread counts. All of them would be too many, since each login has its own.
func (s *Spec) inherited(t TargetSpec) []string {
	words := slices.Concat(s.Build, t.Build, s.Prepare)
	if !t.InDocker() {
		words = slices.Concat(words, t.Command, t.DefaultCommand, t.BeforeEach)
	}
	expanded := map[string]bool{}
	for _, match := range expandedVariable().FindAllStringSubmatch(strings.Join(words, " "), -1) {
		expanded[match[1]] = !sessionVariable().MatchString(match[1])
	}
	return slices.DeleteFunc(slices.Sorted(slices.Values(os.Environ())), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !expanded[name] && (t.InDocker() || t.CPUs > 0 || !threadVariable().MatchString(name))
	})
}

// inheritedValue leaves a variable as it is written if it may have another value where the command runs.
func inheritedValue(name string) string {
	if value := os.Getenv(name); value != "" && !sessionVariable().MatchString(name) {
		return value
	}
	return "$" + name
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// pathsIn reads every word as a path from dir, and so every part of one, as in sh -c or --data=FILE.
func pathsIn(dir string, words []string) (paths []string) {
	home, _ := os.UserHomeDir()
	expand := strings.NewReplacer(harness.SizePlaceholder, "[0-9]*", "~/", home+"/")
	separates := func(r rune) bool { return strings.ContainsRune(digest.ShellPunctuation+":,", r) }
	for _, word := range words {
		for _, name := range append(strings.FieldsFunc(word, separates), word) {
			name = os.Expand(name, inheritedValue)
			if at := strings.IndexAny(name, "./"); at > 0 && name[0] == '-' { // as in -I../include
				name = name[at:]
			}
			path := resolve(dir, expand.Replace(name))
			if strings.Trim(path, "/*") == "" { // it divides, or starts a comment
				continue
			}
			paths = append(paths, path)
			if _, err := os.Stat(path); err == nil && digest.IsScript(path) {
				paths = append(paths, filepath.Dir(path))
			}
		}
	}
	return paths
}
