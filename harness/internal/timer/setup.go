package timer

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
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
	return Reply{Digest: Digest("", slices.Concat(setup.Command, setup.BeforeEach))}, nil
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
