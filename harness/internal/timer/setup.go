package timer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/perfkit/perfkit/internal/digest"
)

func (t *timer) configure(ctx context.Context, setup Setup) (Reply, error) {
	t.setup = setup
	// One thread relays a worker's lines with the fewest wake-ups. A process run needs more,
	// so that its end is seen while its output is read.
	runtime.GOMAXPROCS(4)
	if setup.resident() {
		runtime.GOMAXPROCS(1)
	}
	if setup.Dir != "" {
		if err := os.Chdir(setup.Dir); err != nil {
			return Reply{}, err
		}
		setup.Env = append(setup.Env, "PWD="+setup.Dir)
	}
	if t.entered {
		setup.Env = stillToSet(setup.Env)
	}
	if err := setEnvironment(setup.Env); err != nil {
		return Reply{}, err
	}
	if setup.MemoryBytes > 0 && setup.resident() && runtime.GOOS == "darwin" {
		return Reply{}, errors.New("macOS cannot hold a function that stays up to its `memory`: " +
			"leave that out, or use a container target")
	}
	if err := checkDevices(setup); err != nil {
		return Reply{}, err
	}
	if len(setup.Command) > 0 && !strings.Contains(setup.Command[0], "{") {
		if _, err := findProgram(setup.Command[0]); err != nil {
			return Reply{}, err
		}
	}
	reply := Reply{Digest: digest.Programs("", slices.Concat(setup.Command, setup.BeforeEach))}
	began := time.Now()
	err := t.startService(ctx)
	reply.Wall = time.Since(began)
	return reply, err
}

// startService returns once a server is ready, or a Lambda runtime has done its init.
func (t *timer) startService(ctx context.Context) (err error) {
	t.oom.arm()
	switch {
	case t.setup.Service != nil:
		avoidCores(t.setup.Cores) // the client would be in the way of a server that goes on writing
		t.server, err = t.startServer(ctx)
	case t.setup.Lambda != nil:
		err = t.initLambda(ctx)
	}
	return err
}

func setEnvironment(env []string) error {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("env %s: %w", name, err)
		}
	}
	return nil
}

// checkDevices looks for the hardware itself, because some engines accept a request for a device and
// start the container without it, and many frameworks then fall back on the CPU.
func checkDevices(setup Setup) error {
	for _, device := range setup.Devices {
		info, err := os.Stat(device)
		if err != nil {
			return fmt.Errorf("device %s is missing: load its driver, or correct `devices`", device)
		}
		if checkAccess(device) != nil {
			return fmt.Errorf("user %d may not open device %s, which belongs to group %d: join that group "+
				"(in a container, with `group_add: [%[3]d]`)", os.Getuid(), device, info.Sys().(*syscall.Stat_t).Gid)
		}
	}
	if setup.GPUs == 0 {
		return nil
	}
	if found, known := countGPUs(); known && found < setup.GPUs {
		return fmt.Errorf("it needs %d GPU(s) and %d of NVIDIA or AMD can be opened: install the driver (for a "+
			"container also the vendor's toolkit, and check `group_add`), or set `host` or `slurm` to a machine "+
			"that has them; name another vendor's node in `devices`", setup.GPUs, found)
	}
	return nil
}

// checkAccess asks whether a node may be read or written. Opening it could have effects.
func checkAccess(node string) error {
	const read, write = 4, 2
	if syscall.Access(node, read) == nil {
		return nil
	}
	return syscall.Access(node, write)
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
