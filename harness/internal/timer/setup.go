package timer

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func (t *timer) configure(setup Setup) (Reply, error) {
	t.setup = setup
	useThreads(setup.Worker)
	if setup.Dir != "" {
		if err := os.Chdir(setup.Dir); err != nil {
			return Reply{}, err
		}
		setup.Env = append(setup.Env, "PWD="+setup.Dir)
	}
	for _, entry := range setup.Env {
		name, value, _ := strings.Cut(entry, "=")
		if err := os.Setenv(name, value); err != nil {
			return Reply{}, fmt.Errorf("env %s: %w", name, err)
		}
	}
	if err := checkDevices(setup); err != nil {
		return Reply{}, err
	}
	if len(setup.Command) > 0 && !strings.Contains(setup.Command[0], "{") {
		if _, err := findProgram(setup.Command[0]); err != nil {
			return Reply{}, err
		}
	}
	return Reply{Digest: Digest("", setup.Command)}, nil
}

// checkDevices looks for the hardware itself, because some engines accept a
// request for a GPU and start the container without one.
func checkDevices(setup Setup) error {
	for _, device := range setup.Devices {
		if _, err := os.Stat(device); err != nil {
			return fmt.Errorf("device %s is missing: load its driver, or correct `devices`", device)
		}
	}
	if found, known := countGPUs(); known && found < setup.GPUs {
		return fmt.Errorf("it needs %d GPU(s) and %d can be seen: install the driver (and for a container the "+
			"vendor's container toolkit), or set `host` or `slurm` to a machine that has them", setup.GPUs, found)
	}
	return nil
}

func findProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err == nil || errors.Is(err, exec.ErrDot) {
		return path, nil
	}
	info, statErr := os.Stat(name)
	switch {
	case statErr != nil || info.IsDir():
		return "", fmt.Errorf("command %q not found: check `command`, and that `build` makes it", name)
	case strings.Contains(name, "/"):
		return "", fmt.Errorf("command %q is not executable: try chmod +x", name)
	}
	return "", fmt.Errorf("command %q is not on the PATH: write ./%s for the file in this folder", name, name)
}

var scriptExtensions = []string{".py", ".sh", ".bash", ".js", ".mjs", ".ts", ".rb", ".pl", ".php", ".lua", ".r", ".jl", ".jar", ".go", ".wasm"}

// Digest identifies the program that a command runs in dir: its executable, and each
// argument that names an executable or a script. Other arguments may be files that the
// function writes, so they do not count.
func Digest(dir string, command []string) string {
	hash := sha256.New()
	for i, word := range command {
		path := word
		if i == 0 && !strings.Contains(word, "/") {
			path, _ = findProgram(word)
		} else if !filepath.IsAbs(word) {
			path = filepath.Join(dir, word)
		}
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() ||
			info.Mode()&0o111 == 0 && !slices.Contains(scriptExtensions, strings.ToLower(filepath.Ext(path))) {
			continue
		}
		if file, err := os.Open(path); err == nil {
			_, _ = io.Copy(hash, file)
			_ = file.Close()
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
