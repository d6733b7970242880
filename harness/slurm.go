package harness

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/lazy"
)

// Slurm is the allocation that a target holds for as long as its instance lives.
// Empty fields take the cluster's defaults.
type Slurm struct {
	Partition, Gres, Constraint, Account, QOS, NodeList string

	Exclusive bool
	Container string   // Pyxis or Apptainer, for a target with an image; empty goes by the image's name
	Args      []string // more options for srun

	// The limits say nothing about the function, so they stay out of its fingerprint.
	TimeLimit    time.Duration `json:"-"`
	QueueTimeout time.Duration `json:"-"` // 0 means DefaultQueueTimeout
}

// DefaultQueueTimeout is how long a job may wait to start.
const DefaultQueueTimeout = time.Hour

// The ways to run an image under Slurm.
const (
	Pyxis     = "pyxis"
	Apptainer = "apptainer"
)

func slurmLauncher(target Target) (*launcher, error) {
	srun, err := srunCommand(target)
	p := &launcher{target: target, prefix: srun, env: srunEnvironment(os.Environ())}
	p.patience = cmp.Or(target.Slurm.QueueTimeout, DefaultQueueTimeout)
	if target.Image == "" {
		return p, err
	}
	var mounts []string
	for _, mount := range target.Container.Mounts {
		text := mount.Source + ":" + mount.Destination
		if mount.ReadOnly {
			text += ":ro"
		}
		mounts = append(mounts, text)
	}
	runtime := target.Slurm.Container
	if runtime == "" && (strings.HasSuffix(target.Image, ".sif") || strings.Contains(target.Image, "://")) {
		runtime = Apptainer
	}
	if runtime == Apptainer {
		p.wrapper = apptainerCommand(target, mounts)
		if strings.Contains(target.Image, "://") { // converting it may take longer than a start is allowed
			p.prelude = "apptainer exec " + JoinCommand([]string{target.Image}) + " true </dev/null >/dev/null 2>&1; "
		}
		return p, err
	}
	p.prefix = append(p.prefix, "--container-image="+enrootName(target.Image))
	p.env = withNVIDIAHook(p.env, target)
	if len(mounts) > 0 {
		p.prefix = append(p.prefix, "--container-mounts="+strings.Join(mounts, ","))
	}
	return p, err
}

func srunCommand(target Target) ([]string, error) {
	slurm := target.Slurm
	words := []string{"srun", "--ntasks=1", "--nodes=1", "--job-name=perfkit-" + target.Name}
	option := func(name, value string) {
		if value != "" && value != "0" {
			words = append(words, "--"+name+"="+value)
		}
	}
	gres, err := withGPUCount(slurm.Gres, target.GPUs.atLeast())
	option("partition", slurm.Partition)
	option("gres", gres)
	option("constraint", slurm.Constraint)
	option("account", slurm.Account)
	option("qos", slurm.QOS)
	option("nodelist", slurm.NodeList)
	option("cpus-per-task", strconv.Itoa(target.CPUs))
	// Slurm counts each hardware thread as a CPU. It refuses this option beside a hint.
	choosesThreads := func(arg string) bool {
		return strings.HasPrefix(arg, "--hint") || strings.HasPrefix(arg, "--threads-per-core")
	}
	if target.CPUs > 0 && !slices.ContainsFunc(slurm.Args, choosesThreads) {
		option("threads-per-core", "1")
	}
	option("time", strconv.Itoa(int((slurm.TimeLimit+time.Minute-1)/time.Minute)))
	if target.MemoryBytes > 0 {
		const timerMiB = 32
		option("mem", strconv.FormatInt(target.MemoryBytes>>20+timerMiB, 10)+"M")
	}
	if slurm.Exclusive {
		words = append(words, "--exclusive")
	}
	return slices.Concat(words, slurm.Args), err
}

// gpuGres matches gpu[:TYPE][:COUNT] in a list of resources, and captures what comes before the count.
var gpuGres = lazy.Regexp(`^((?:gres[:/])?gpu(?::[^:]*[^:\d][^:]*|:\d{4,})?)(?::\d+)?$`)

// withGPUCount makes gres ask for so many GPUs, of the type that it names. A count of 0 leaves it as it is.
func withGPUCount(gres string, count int) (string, error) {
	if count == 0 {
		return gres, nil
	}
	entries := strings.FieldsFunc(gres, func(r rune) bool { return r == ',' })
	at := slices.IndexFunc(entries, gpuGres().MatchString)
	if at < 0 {
		at, entries = len(entries), append(entries, "gpu")
	}
	if slices.ContainsFunc(entries[at+1:], gpuGres().MatchString) {
		return "", input.Errorf("`gres` names several types of GPU, so `gpus` cannot count them: leave `gpus` out")
	}
	entries[at] = gpuGres().FindStringSubmatch(entries[at])[1] + ":" + strconv.Itoa(count)
	return strings.Join(entries, ","), nil
}

func (t Target) asksForGPUs() bool {
	return t.GPUs.atLeast() > 0 || strings.Contains(t.Slurm.Gres, "gpu")
}

// jobDeviceVariables are how Slurm tells a job which GPUs it has.
var jobDeviceVariables = []string{
	"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK",
}

// userVariables are those of Slurm's that a user or a site sets, and a job does not.
var userVariables = []string{
	"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", "SLURM_SACK_SOCKET", "SLURM_CLUSTERS",
	"SLURM_ACCOUNT", "SLURM_PARTITION", "SLURM_QOS", "SLURM_RESERVATION", "SLURM_TIMELIMIT", "SLURM_WCKEY",
}

// srunEnvironment hides the job that perfkit itself may be in. srun would otherwise make a step of that
// job, on its nodes whatever partition is asked for, and take its sizes as defaults.
func srunEnvironment(inherited []string) (env []string) {
	inJob := slices.ContainsFunc(inherited, func(entry string) bool {
		return strings.HasPrefix(entry, "SLURM_JOB_ID=") || strings.HasPrefix(entry, "SLURM_JOBID=")
	})
	for _, entry := range inherited {
		name, value, _ := strings.Cut(entry, "=")
		ofJob := strings.HasPrefix(name, "SLURM_") || strings.HasPrefix(name, "SRUN_") ||
			slices.Contains(jobDeviceVariables, name)
		switch {
		case name == "SLURM_EXPORT_ENV" || name == "SRUN_EXPORT_ENV": // a job gets the environment, as a process does
		case name == "SLURM_JOB_ACCOUNT": // the one to charge unless another is named: later entries win
			env = slices.Insert(env, 0, "SLURM_ACCOUNT="+value)
		case !inJob || !ofJob || slices.Contains(userVariables, name):
			env = append(env, entry)
		}
	}
	return env
}

// enrootName writes an image's registry as REGISTRY#NAME, which every version of enroot reads.
func enrootName(image string) string {
	registry, name, ok := strings.Cut(image, "/")
	isFile := strings.Trim(registry, ".") == "" ||
		strings.HasSuffix(image, ".sqsh") || strings.HasSuffix(image, ".squashfs")
	switch {
	case !ok || isFile || strings.Contains(image, "#") || strings.Contains(image, "://"):
		return image
	case registry == "docker.io": // the default, whose server has another name
		return name
	case strings.ContainsAny(registry, ".:") || registry == "localhost":
		return registry + "#" + name
	}
	return image
}

// withNVIDIAHook adds what enroot reads before it starts a container. Without it there is no CUDA driver
// inside, though the devices are there.
func withNVIDIAHook(env []string, target Target) []string {
	if target.asksForGPUs() { // Slurm narrows "all" to the job's
		env = slices.Insert(env, 0, "NVIDIA_VISIBLE_DEVICES=all", "NVIDIA_DRIVER_CAPABILITIES=all")
	}
	for _, name := range slices.Sorted(maps.Keys(target.Env)) {
		if strings.HasPrefix(name, "NVIDIA_") {
			env = append(env, name+"="+target.Env[name])
		}
	}
	return env
}

// apptainerCommand is shell text for the node. As under Docker, the host's environment stays outside.
func apptainerCommand(target Target, mounts []string) string {
	words := []string{"env"}
	for _, name := range append([]string{"TMPDIR", "SLURM_JOB_ID"}, jobDeviceVariables...) {
		words = append(words, fmt.Sprintf(`${%s+"APPTAINERENV_%[1]s=$%[1]s"}`, name))
	}
	words = append(words, "apptainer exec --cleanenv")
	if target.asksForGPUs() {
		words = append(words, "$(test -e /dev/kfd && ! test -e /proc/driver/nvidia && echo --rocm || echo --nv)")
	}
	for _, mount := range mounts {
		words = append(words, JoinCommand([]string{"--bind", mount}))
	}
	return strings.Join(append(words, `--bind "${timer%/*}"`, JoinCommand([]string{target.Image})), " ")
}
