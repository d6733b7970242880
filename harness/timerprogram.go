package harness

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/perfkit/perfkit/harness/internal/timer"
	"github.com/perfkit/perfkit/internal/secret"
)

//go:embed internal/timer
var timerSource embed.FS

// timerSources are what the timer is compiled from, by their folders in the module.
var timerSources = []struct {
	dir   string
	files embed.FS
}{{"harness", timerSource}, {"internal/secret", secret.Source}}

type platform struct{ os, arch string }

var platformName = regexp.MustCompile(`^(linux|darwin)-[a-z0-9]+$`)

// compiling keeps instances that start together from each compiling the timer.
var compiling sync.Mutex

// timerProgram returns the static timer for a platform: the one that a release archive
// put beside perfkit, or else one compiled from the embedded source and kept in the cache.
func timerProgram(ctx context.Context, on platform) ([]byte, error) {
	suffix := on.os + "-" + on.arch
	if !platformName.MatchString(suffix) {
		return nil, fmt.Errorf("perfkit times functions on Linux and macOS, and this is %s", suffix)
	}
	name := timer.Name + "-" + suffix
	if self, err := os.Executable(); err == nil {
		self, _ = filepath.EvalSymlinks(self)
		if shipped, err := os.ReadFile(filepath.Join(filepath.Dir(self), name)); err == nil {
			return shipped, nil
		}
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(cache, "perfkit", name+"-"+timerSourceDigest())
	compiling.Lock()
	defer compiling.Unlock()
	if cached, err := os.ReadFile(path); err == nil {
		return cached, nil
	}
	if _, err := exec.LookPath("go"); err != nil {
		return nil, fmt.Errorf("it needs %s: install Go, which perfkit then compiles it with, or keep that file of the release archive beside perfkit", name)
	}
	if err := compileTimer(ctx, on, path); err != nil {
		return nil, fmt.Errorf("compiling the timer for %s: %w", suffix, err)
	}
	return os.ReadFile(path)
}

func timerSourceDigest() string {
	var files []string
	for _, source := range timerSources {
		_ = fs.WalkDir(source.files, ".", func(path string, _ fs.DirEntry, _ error) error {
			content, _ := source.files.ReadFile(path) // nothing for a folder
			files = append(files, string(content))
			return nil
		})
	}
	return digest(files...)
}

func compileTimer(ctx context.Context, on platform, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(filepath.Dir(path), "source-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	for _, source := range timerSources {
		if err := os.CopyFS(filepath.Join(dir, source.dir), source.files); err != nil {
			return err
		}
	}
	const module = "module github.com/perfkit/perfkit\n\ngo 1.26.0\n"
	if err := os.WriteFile(filepath.Join(dir, "go.mod"), []byte(module), 0o644); err != nil {
		return err
	}
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", "built",
		"./harness/internal/timer/"+timer.Name)
	build.Dir = dir
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+on.os, "GOARCH="+on.arch, "GOAMD64=v1", "GOWORK=off", "GOFLAGS=-mod=mod")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return os.Rename(filepath.Join(dir, "built"), path)
}
