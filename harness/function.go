package harness

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/harness/internal/timer"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/secret"
)

// Function is a target that is ready to start. It is safe for concurrent use.
type Function struct {
	target  Target
	command []string
	image   string // the digest, or the name where only the cluster can resolve it
	content string // stands for the image in a fingerprint
	place   place

	wrapper   []string // the image's entry point, if the command runs inside it
	fromImage bool     // the command is the image's own
	warnings  []string
	secrets   secret.Set
}

// place is where timers run.
type place interface {
	// start launches a timer, which says hello on the connection.
	start(ctx context.Context) (*connection, error)
	// confine applies the target's limits, itself or by adding them to the timer's setup.
	confine(ctx context.Context, c *connection, cores []int, setup *timer.Setup) error
	// isLocal reports whether its work loads the machine that perfkit runs on.
	isLocal() bool
	Close() error
}

// Open builds or pulls the target's image, if it has one, and settles its command.
func Open(ctx context.Context, target Target) (*Function, error) {
	target.Timeout = cmp.Or(target.Timeout, DefaultTimeout)
	f := &Function{target: target, command: target.Command, image: target.Image, content: target.Image}
	f.secrets = target.secrets()
	switch {
	case target.Slurm != nil:
		f.place = slurmPlace(target)
	case target.InDocker():
		docker, err := openDocker(ctx, target)
		if err != nil {
			return nil, f.fault(err)
		}
		f.place, f.image, f.content, f.secrets = docker, docker.image.ID, docker.content(), docker.secrets
		if err := f.chooseCommand(ctx, docker.image.Config.Entrypoint, docker.image.Config.Cmd); err != nil {
			return nil, errors.Join(f.fault(err), f.Close())
		}
	case len(target.Launcher) > 0:
		f.place = &launcherPlace{target: target, prefix: target.Launcher, patience: startPatience}
	default:
		f.place = localPlace{target}
	}
	if len(f.command) == 0 {
		f.command = target.DefaultCommand
	}
	if len(f.command) == 0 {
		return nil, errors.Join(f.fault(input.Errorf("there is nothing to run: give it a `command`")), f.Close())
	}
	if !target.Worker {
		f.command = withSize(f.command)
	}
	return f, nil
}

// Close releases the connection to the target's engine. Close its instances first.
func (f *Function) Close() error { return f.place.Close() }

// Fingerprint changes when the target's settings or image do. What only a running
// instance can see is in [Instance.Fingerprint].
func (f *Function) Fingerprint() string {
	target := f.target
	target.Command, target.DefaultCommand, target.Image = f.command, nil, f.content
	// A mount beside the spec is the same mount wherever the two are moved.
	target.Container.Mounts = slices.Clone(target.Container.Mounts)
	for i, mount := range target.Container.Mounts {
		target.Container.Mounts[i].Source = strings.TrimPrefix(mount.Source, target.Dir)
	}
	settings, _ := json.Marshal(target) // it holds nothing that can fail
	program := ""
	if target.Slurm != nil { // nodes share this file system, and looking there would mean queueing
		program = timer.Digest(target.Dir, slices.Concat(f.command, target.BeforeEach))
	}
	written := JoinCommand(slices.Concat(target.written()...))
	return digest(string(settings), program+JoinCommand(f.wrapper)+secret.Salt(written))
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:12])
}

// threadVariables are set because many runtimes count the machine's cores, not those they may use.
var threadVariables = []string{
	"GOMAXPROCS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS",
	"NUMEXPR_NUM_THREADS", "RAYON_NUM_THREADS", "JULIA_NUM_THREADS", "PYTHON_CPU_COUNT", "PERFKIT_CPUS",
}

// environment lists what the target adds to the function's environment. Later entries win.
func (t Target) environment() (env []string) {
	if t.CPUs > 0 {
		for _, name := range threadVariables {
			env = append(env, name+"="+strconv.Itoa(t.CPUs))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.Env)) {
		env = append(env, name+"="+t.Env[name])
	}
	return env
}

func (f *Function) shownCommand() string {
	return f.secrets.Mask(JoinCommand(f.command))
}

// fault names the target in an error, and masks what an engine or a launcher may have repeated.
func (f *Function) fault(err error) error {
	return fmt.Errorf("target %s: %w", f.target.Name, maskedError{f.secrets.Mask(err.Error()), err})
}
