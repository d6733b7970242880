package harness

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/perfkit/perfkit/harness/internal/timer"
	"github.com/perfkit/perfkit/internal/digest"
	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/rawjson"
	"github.com/perfkit/perfkit/internal/secret"
)

//go:embed internal/timer
var timerSource embed.FS

// timerSources are what the timer is compiled from, by their folders in the module.
var timerSources = map[string]embed.FS{
	"harness":          timerSource,
	"internal/digest":  digest.Source,
	"internal/lazy":    lazy.Source,
	"internal/rawjson": rawjson.Source,
	"internal/secret":  secret.Source,
}

var platformName = lazy.Regexp(`^(linux|darwin)-[a-z0-9]+$`)

// compiling keeps instances that start together from each compiling the timer.
var compiling sync.Mutex

// timerProgram returns the static timer for GOOS-GOARCH: the one that a release archive
// put beside perfkit, or else one compiled from the embedded source and kept in the cache.
func timerProgram(ctx context.Context, platform string) ([]byte, error) {
	if !platformName().MatchString(platform) {
		return nil, fmt.Errorf("perfkit times functions on Linux and macOS, and this is %s", platform)
	}
	name := timer.Name + "-" + platform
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
		return nil, fmt.Errorf("it needs %s: install Go, which perfkit then compiles it with, "+
			"or keep that file of the release archive beside perfkit", name)
	}
	if err := compileTimer(ctx, platform, path); err != nil {
		return nil, fmt.Errorf("compiling the timer for %s: %w", platform, err)
	}
	return os.ReadFile(path)
}

func timerSourceDigest() string {
	sum := digest.New()
	for _, dir := range slices.Sorted(maps.Keys(timerSources)) {
		_ = fs.WalkDir(timerSources[dir], ".", func(path string, _ fs.DirEntry, _ error) error {
			content, _ := timerSources[dir].ReadFile(path) // nothing for a folder
			_, err := sum.Write(content)
			return err
		})
	}
	return sum.String()
}

func compileTimer(ctx context.Context, platform, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(filepath.Dir(path), "source-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	for folder, files := range timerSources {
		if err := os.CopyFS(filepath.Join(dir, folder), files); err != nil {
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
	system, architecture, _ := strings.Cut(platform, "-")
	build.Env = append(os.Environ(), "GOOS="+system, "GOARCH="+architecture,
		"CGO_ENABLED=0", "GOAMD64=v1", "GOWORK=off", "GOFLAGS=-mod=mod")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return os.Rename(filepath.Join(dir, "built"), path)
}
