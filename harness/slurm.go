package harness

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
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

func slurmPlace(target Target) *launcherPlace {
	p := &launcherPlace{target: target, patience: cmp.Or(target.Slurm.QueueTimeout, DefaultQueueTimeout)}
	p.prefix = srunCommand(target)
	if target.Image == "" {
		return p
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
		return p
	}
	p.prefix = append(p.prefix, "--container-image="+target.Image)
	if len(mounts) > 0 {
		p.prefix = append(p.prefix, "--container-mounts="+strings.Join(mounts, ","))
	}
	return p
}

func srunCommand(target Target) []string {
	slurm := target.Slurm
	words := []string{"srun", "--ntasks=1", "--nodes=1", "--job-name=perfkit-" + target.Name}
	option := func(name, value string) {
		if value != "" && value != "0" {
			words = append(words, "--"+name+"="+value)
		}
	}
	gres := slurm.Gres
	if gres == "" && target.GPUs.atLeast() > 0 {
		gres = "gpu:" + strconv.Itoa(target.GPUs.atLeast())
	}
	option("partition", slurm.Partition)
	option("gres", gres)
	option("constraint", slurm.Constraint)
	option("account", slurm.Account)
	option("qos", slurm.QOS)
	option("nodelist", slurm.NodeList)
	option("cpus-per-task", strconv.Itoa(target.CPUs))
	option("time", strconv.Itoa(int((slurm.TimeLimit+time.Minute-1)/time.Minute)))
	if target.MemoryBytes > 0 {
		const timerMiB = 32
		option("mem", strconv.FormatInt(target.MemoryBytes>>20+timerMiB, 10)+"M")
	}
	if slurm.Exclusive {
		words = append(words, "--exclusive")
	}
	return slices.Concat(words, slurm.Args)
}

func apptainerCommand(target Target, mounts []string) string {
	words := []string{"apptainer", "exec"}
	if target.GPUs.atLeast() > 0 || strings.Contains(target.Slurm.Gres, "gpu") {
		words = append(words, "--nv")
	}
	for _, mount := range mounts {
		words = append(words, "--bind", mount)
	}
	return JoinCommand(words) + ` --bind "${timer%/*}" ` + JoinCommand([]string{target.Image})
}
