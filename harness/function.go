package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/digest"
	"github.com/perfkit/perfkit/internal/secret"
)

// Function is a target that is ready to start. It is safe for concurrent use.
type Function struct {
	target  Target
	command []string
	image   string // the digest, or the name where only the cluster can resolve it
	content string // stands for the image in a fingerprint
	place   place
	docker  *dockerPlace // nil for other kinds of target

	wrapper   []string // the image's entry point, if the command runs inside it
	fromImage bool     // the command is the image's own
	warnings  []string
	secrets   secret.Set
}

// Open builds or pulls the target's image, if it has one, and settles its command.
func Open(ctx context.Context, target Target) (*Function, error) {
	target.Timeout = cmp.Or(target.Timeout, DefaultTimeout)
	target.StartTimeout = cmp.Or(target.StartTimeout, target.Timeout)
	target.CPUs = cmp.Or(target.CPUs, len(target.CPUSet))
	if target.CPUSet != nil && target.CPUs > len(target.CPUSet) {
		return nil, input.Errorf("target %s: it asks for %d cpus and `cpuset` names %d", target.Name, target.CPUs,
			len(target.CPUSet))
	}
	for _, command := range []*[]string{&target.Command, &target.DefaultCommand, &target.BeforeEach} {
		*command = target.WithSettings(*command)
	}
	for _, path := range []*string{&target.Workdir, &target.Image, &target.Dockerfile} {
		*path = target.withSettings(*path)
	}
	f := &Function{target: target, command: target.Command, image: target.Image, content: target.Image}
	f.secrets = target.secrets()
	if len(f.command) == 0 {
		f.command = target.DefaultCommand
	}
	err := target.CheckKind()
	switch {
	case err != nil:
		err = input.Errorf("%w", err)
	case target.Running():
		f.place = startClient
	case target.Slurm != nil:
		srun, refusal := slurmLauncher(target)
		f.place, err = srun.start, refusal
	case target.InDocker():
		err = f.openImage(ctx)
	case len(target.Launcher) > 0:
		f.place = (&launcher{target: target, prefix: target.Launcher, patience: startPatience}).start
	default:
		f.place = startLocally
	}
	if err == nil && len(f.command) == 0 && !target.Running() {
		err = input.Errorf("there is nothing to run: give it a `command`")
	}
	if err != nil {
		return nil, errors.Join(f.fault(err), f.Close())
	}
	if target.takesSize() && !target.Sizeless {
		f.command = withSize(f.command)
	}
	return f, nil
}

// Close releases the connection to the target's engine. Close its instances first.
func (f *Function) Close() error {
	if f.docker == nil {
		return nil
	}
	return errors.Join(f.docker.remove(f.docker.holder), f.docker.Close())
}

// Fingerprint changes when the target's settings or image do. What only a running
// instance can see is in [Description.Fingerprint].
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
		program = digest.Programs(target.Dir, slices.Concat(f.command, target.BeforeEach))
	}
	written := JoinCommand(slices.Concat(target.written()...))
	if target.HTTP != nil && f.secrets.Mask(written) != written { // a header may be a secret under any name
		written += " --token=value"
	}
	return digest.Of(string(settings), program+JoinCommand(f.wrapper)+secret.Salt(written))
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
		env = append(env, name+"="+t.withSettings(t.Env[name]))
	}
	return env
}

// shown writes a command for people.
func (f *Function) shown(command []string) string { return f.secrets.Mask(JoinCommand(command)) }

// fault names the target in an error, and masks what an engine or a launcher may have repeated.
func (f *Function) fault(err error) error {
	return fmt.Errorf("target %s: %w", f.target.Name, maskedError{f.secrets.Mask(err.Error()), err})
}

// written lists the parts of a target in which a user may have put a secret.
func (t Target) written() [][]string {
	parts := [][]string{t.Command, t.DefaultCommand, t.BeforeEach, t.Launcher, {t.Image, t.Container.Host}}
	if t.Slurm != nil {
		parts = append(parts, t.Slurm.Args)
	}
	if t.HTTP != nil {
		parts = append(parts, t.HTTP.written())
	}
	if t.Lambda != nil {
		parts = append(parts, []string{t.Lambda.Event})
	}
	return append(parts, t.environment())
}

// timerSecrets are those that a function may come to print. Of perfkit's own environment, only what
// the target holds anyway is sent to its machine.
func (t Target) timerSecrets() secret.Set {
	text := strings.Join(slices.Concat(t.written()...), " ")
	secrets := secret.Inherited()
	maps.DeleteFunc(secrets, func(value, _ string) bool { return !strings.Contains(text, value) })
	for _, name := range slices.Sorted(maps.Keys(t.Env)) {
		secrets.AddVariable(name, t.Env[name]) // whatever its name: a spec is where people put them
	}
	for _, words := range t.written() {
		secrets.AddCommand(words)
	}
	if t.HTTP != nil {
		t.HTTP.addSecrets(secrets)
	}
	return secrets
}

func (t Target) secrets() secret.Set {
	secrets := secret.Inherited()
	maps.Copy(secrets, t.timerSecrets())
	return secrets
}

// maskedError is an error whose message has lost its secrets.
type maskedError struct {
	message string
	cause   error
}

func (e maskedError) Error() string { return e.message }
func (e maskedError) Unwrap() error { return e.cause }
