package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/perfkit/perfkit/internal/needs"
)

const slurmConf = `ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller}
SlurmdPort={node}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={dir}/munge.socket
StateSaveLocation={dir}/state
SlurmdSpoolDir={dir}/spool
SlurmctldPidFile={dir}/controller.pid
SlurmdPidFile={dir}/node.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters={counted}
SchedulerParameters=sched_min_interval=0
SlurmdParameters=config_overrides
MpiDefault=none
GresTypes=fpga
NodeName={host} NodeAddr=127.0.0.1 {cpus} RealMemory=2000 Gres=fpga:1
PartitionName=main Nodes={host} Default=YES
PartitionName=other Nodes={host}
`

// A test that blocks the node, or takes all of it, does not run in parallel.

// slurmCluster returns the setting that leads Slurm's commands to a one-node cluster on loopback.
func slurmCluster(t *testing.T) string { return slurmClusterOf(t, sharedSlurm) }

func slurmClusterOf(t *testing.T, start func() (string, error)) string {
	notInShort(t)
	needs.Program(t, "slurmctld", "slurm-wlm")
	needs.Program(t, "munged", "munge")
	if os.Geteuid() != 0 {
		needs.Missing(t, "starting a Slurm cluster needs root")
	}
	setting, err := start()
	if err != nil {
		needs.Missing(t, "Slurm did not start: "+err.Error())
	}
	return setting
}

var sharedSlurm = sync.OnceValues(func() (string, error) {
	return startSlurm("CR_CPU", fmt.Sprint("CPUs=", runtime.NumCPU()))
})

// startSlurm takes what the cluster hands out, and the processors that its node claims to have.
func startSlurm(counted, cpus string) (string, error) {
	host, _ := os.Hostname()
	if addresses, _ := net.LookupIP(host); len(addresses) == 0 || !addresses[0].IsLoopback() {
		return "", fmt.Errorf("the host name %s must resolve to loopback, where its daemons listen", host)
	}
	host, _, _ = strings.Cut(host, ".")
	dir, err := os.MkdirTemp(binDir, "slurm")
	if err != nil {
		return "", err
	}
	in := func(name string) string { return filepath.Join(dir, name) }
	conf := strings.NewReplacer("{host}", host, "{dir}", dir, "{cpus}", cpus, "{counted}", counted,
		"{controller}", unusedPort(), "{node}", unusedPort()).Replace(slurmConf)
	setting := "SLURM_CONF=" + in("slurm.conf")
	err = errors.Join(os.Chmod(dir, 0o755), os.WriteFile(in("slurm.conf"), []byte(conf), 0o644),
		os.WriteFile(in("gres.conf"), []byte("Name=fpga Count=1 Flags=CountOnly\n"), 0o644),
		exec.Command("mungekey", "--create", "--keyfile", in("munge.key")).Run())
	for _, words := range [][]string{
		{"munged", "--foreground", "--force", "--key-file", in("munge.key"), "--socket", in("munge.socket"), "--pid-file",
			in("munge.pid"), "--seed-file", in("munge.seed")},
		{"slurmctld", "-D"}, {"slurmd", "-D"},
	} {
		daemon := exec.Command(words[0], words[1:]...)
		daemon.Env = append(os.Environ(), setting)
		if err := errors.Join(err, daemon.Start()); err != nil {
			return "", err
		}
		afterAllTests(func() { _ = daemon.Process.Signal(syscall.SIGTERM); _ = daemon.Wait() })
		time.Sleep(300 * time.Millisecond)
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		info := exec.Command("sinfo", "--noheader", "--format=%T")
		info.Env = append(os.Environ(), setting)
		if state, _ := info.Output(); string(state) == "idle\n" {
			return setting, nil
		}
	}
	return "", errors.New("its node never became idle")
}

func unusedPort() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func (r *rig) slurm(program string, args ...string) string {
	r.Helper()
	return r.finish(r.startProgram(program, args...), 0)
}

func (r *rig) awaitJob(name, state string) {
	r.Helper()
	r.eventually(func() string {
		return complaint(r.slurm("squeue", "--noheader", "--format=%T", "--name", name) != state, name+" never became "+state)
	})
}

func TestSlurmHoldsOneAllocationAndRecordsItsWait(t *testing.T) {
	r := newRig(t, underSlurm)
	r.spec(false, "-sleep 1ms", "sizes: [1, 2]\nbudget: 1s\nbefore_each: sh -c 'echo $SLURM_JOB_ID >> jobs'\n"+
		"targets:\n  card: {slurm: {partition: main, gres: \"fpga:1\", time: 10min}}")
	blocker := r.startProgram("srun", "--job-name=blocker", "--gres=fpga:1", "sleep", "600")
	r.awaitJob("blocker", "RUNNING")
	s := r.start("profile")
	r.awaitJob("perfkit-card", "PENDING")
	time.Sleep(time.Second)
	r.slurm("scancel", "--name=blocker")
	_ = blocker.Wait()
	r.expect(r.finish(s, 0), `waited [\d.]+ s in the queue`)
	log, _ := os.ReadFile(r.path("jobs"))
	jobs, curve := strings.Fields(string(log)), r.curves()[0]
	if len(jobs) < 2 || jobs[0] != jobs[len(jobs)-1] || curve.Setup.Provenance.QueueWaitSeconds < 1 {
		r.Errorf("jobs %v, and %+v", jobs, curve.Setup.Provenance)
	}
	r.expectNothingLeft()
}

func TestAQueuedJobIsWithdrawn(t *testing.T) {
	r := newRig(t, underSlurm)
	const spec = "sizes: [1]\ntargets:\n  card: {slurm: {gres: \"fpga:1\", queue_timeout: %s}}"
	r.spec(true, "", fmt.Sprintf(spec, "1s"))
	blocker := r.startProgram("srun", "--job-name=blocker", "--gres=fpga:1", "sleep", "600")
	r.awaitJob("blocker", "RUNNING")
	r.expect(r.perfkit(1, "profile"), "target card: its job did not start .*queue_timeout")
	r.awaitJob("perfkit-card", "")

	r.spec(true, "", fmt.Sprintf(spec, "1h"))
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		s := r.start("profile")
		r.awaitJob("perfkit-card", "PENDING")
		r.must(s.Process.Signal(signal))
		_ = s.Wait()
		r.awaitJob("perfkit-card", "")
	}
	r.slurm("scancel", "--name=blocker")
	_ = blocker.Wait()
	r.expectNothingLeft()
}

func TestACancelledJobIsNoFailureOfTheFunction(t *testing.T) {
	t.Parallel()
	everywhere(t, []place{underSlurm}, func(r *rig, worker bool) {
		target := fmt.Sprint("cancelled-", worker)
		r.spec(worker, "-report 0.01 -sleep 50ms", longProfile+"\ntargets: {"+target+": {}}")
		s := r.start("profile")
		r.awaitCalls(3)
		r.slurm("scancel", "--name=perfkit-"+target)
		r.expect(r.finish(s, 1), `target cancelled-\w+: size \d+: srun ended.*(CANCELLED|aborted).*--resume`)
		r.expectNothingRunning()
		underWay := len(r.calls())
		r.perfkit(0, "profile", "--resume")
		r.expectEveryRunOnce(underWay)
	})
}

func TestSlurmsRefusalIsPassedOn(t *testing.T) {
	t.Parallel()
	r := newRig(t, underSlurm)
	r.spec(true, "", "sizes: [1]\ntargets:\n  card: {slurm: {partition: nowhere}}")
	r.expect(r.perfkit(1, "profile"), "target card: srun ended.*[Ii]nvalid partition")
}

// Apptainer is not in Debian, so a script that logs its arguments stands in for it. Slurm is real.
func TestSlurmRunsTheTimerThroughApptainer(t *testing.T) {
	t.Parallel()
	r := newRig(t, underSlurm)
	r.write("bin/apptainer", "#!/bin/sh\necho \"$APPTAINERENV_SLURM_JOB_ID $*\" >> arguments\n"+
		"for last; do :; done\nexec \"$last\"\n")
	r.must(os.Chmod(r.path("bin/apptainer"), 0o755))
	r.env = append(r.env, "PATH="+r.path("bin")+":"+os.Getenv("PATH"))
	r.spec(true, "-report 1", "sizes: [1]\nimage: my image.sif\nmounts: [/data:/in:ro]")
	r.perfkit(0, "profile")
	arguments, _ := os.ReadFile(r.path("arguments"))
	r.expect(string(arguments), `^\d+ exec --cleanenv --bind /data:/in:ro --bind \S+ my image.sif \S+\n$`)
	r.spec(true, "-report 1", "sizes: [1]\nimage: docker://fn")
	r.perfkit(0, "profile", "--force")
	arguments, _ = os.ReadFile(r.path("arguments"))
	r.expect(string(arguments), `\n exec docker://fn true\n\d+ exec --cleanenv `)
	r.expectNothingLeft()
}

func TestAnExclusiveJobGetsEveryCore(t *testing.T) {
	r := newRig(t, underSlurm)
	r.spec(true, "-report 1", "sizes: [1]\ntargets:\n  node: {slurm: {exclusive: true}}")
	r.expect(r.perfkit(2, "profile"), "`exclusive` needs `cpus`")
	r.spec(true, "-report 1", fmt.Sprintf("sizes: [1]\ntargets:\n  node: {slurm: {exclusive: true}, cpus: %d}",
		runtime.NumCPU()))
	r.perfkit(0, "profile")
	if cores := r.calls()[0].Cores; cores != runtime.NumCPU() {
		r.Errorf("the function sees %d of %d cores", cores, runtime.NumCPU())
	}
}

// logged returns the distinct lines of a file in order, with spaces between them.
func (r *rig) logged(name string) string {
	log, _ := os.ReadFile(r.path(name))
	return strings.Join(slices.Compact(slices.Sorted(strings.FieldsSeq(string(log)))), " ")
}

func TestInsideAnAllocationEachTargetGetsItsOwnPartition(t *testing.T) {
	if runtime.NumCPU() < 2 {
		t.Skip("the allocation and a target each need a core")
	}
	const spec = `sizes: [1]
command: [sh, -c, 'echo $NAME,$SLURM_JOB_PARTITION,$SLURM_JOB_NAME,$KEPT >> jobs; echo perfkit: seconds=1']
targets:
  a: {slurm: {partition: main}, env: {NAME: a}, cpus: 1}
  b: {slurm: {partition: other}, env: {NAME: b}}
`
	for name, outer := range map[string][]string{
		"salloc": {"salloc", "--partition=main", "--ntasks=1", "env", "KEPT=yes", binary(), "profile"},
		"sbatch": {"sbatch", "--partition=other", "--export=NONE", "--wait", "--wrap"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, underSlurm)
			r.env = append(r.env, slurmCluster(t))
			r.write("perfkit.yaml", spec)
			if name == "sbatch" {
				outer = append(outer, fmt.Sprintf("KEPT=yes %s %s profile", slurmCluster(t), binary()))
			}
			r.slurm(outer[0], outer[1:]...)
			r.expect(r.logged("jobs"), "^a,main,perfkit-a,yes b,other,perfkit-b,yes$")
			r.expectSeconds(resultsFile, 1, 1)
			r.expectNothingLeft()
		})
	}
}

func TestCPUsMeansCoresOnANodeWithHardwareThreads(t *testing.T) {
	notInShort(t)
	t.Parallel()
	r := newRig(t, asProcess)
	r.env = append(r.env, slurmClusterOf(t, func() (string, error) {
		return startSlurm("CR_Core", "Sockets=1 CoresPerSocket=1 ThreadsPerCore=2")
	}))
	r.spec(true, "-report 1", "sizes: [1]\nslurm: {}\ncpus: 2")
	r.expect(r.perfkit(1, "profile"), "node configuration is not available|CPU count per node can not be satisfied")
	r.spec(true, "-report 1", "sizes: [1]\nslurm: {}\ncpus: 1")
	r.perfkit(0, "profile")
}

// stubSrun stands in for a cluster with GPUs and Pyxis. It logs some of what it is asked, and runs the shell here.
func (r *rig) stubSrun() {
	r.write("bin/srun", `#!/bin/sh
for last; do case $last in --gres=* | --container-image=*) echo "$last" >> asked; esac; done
env | grep ^NVIDIA_ >> asked
TMPDIR=/no/such/folder exec "$last"
`)
	r.must(os.Chmod(r.path("bin/srun"), 0o755))
	r.env = append(r.env, "PATH="+r.path("bin")+":"+os.Getenv("PATH"))
}

func TestWhatSrunIsAskedForGPUsAndImages(t *testing.T) {
	notInShort(t)
	t.Parallel()
	for keys, want := range map[string]string{
		"slurm: {gres: 'gpu:a100:4'}\ngpus: 4\ndevice_counts: [1, 2]": "--gres=gpu:a100:1 --gres=gpu:a100:2",
		"slurm: {gres: 'fpga:1,gpu:4'}\ngpus: 2":                      "--gres=fpga:1,gpu:2",
		"slurm: {gres: 'gpu:1g.5gb'}\ngpus: 2":                        "--gres=gpu:1g.5gb:2",
		"slurm: {gres: 'gpu:3090:4'}\ngpus: 2":                        "--gres=gpu:3090:2",
		"slurm: {gres: 'fpga:1'}\ngpus: 2":                            "--gres=fpga:1,gpu:2",
		"slurm: {gres: 'gpu:a:1,gpu:b:1'}\ngpus: 2":                   "",
		"slurm: {}\nimage: r.example:50/team/fn:1":                    "--container-image=r.example:50#team/fn:1",
		"slurm: {}\nimage: team/fn":                                   "--container-image=team/fn",
		"slurm: {}\nimage: ./v1.2/fn.sqsh":                            "--container-image=./v1.2/fn.sqsh",
		"slurm: {gres: 'gpu:1'}\nimage: fn\nenv: {NVIDIA_DRIVER_CAPABILITIES: compute}": "--container-image=fn " +
			"--gres=gpu:1 NVIDIA_DRIVER_CAPABILITIES=compute NVIDIA_VISIBLE_DEVICES=all",
	} {
		t.Run(keys, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, asProcess)
			r.env = slices.DeleteFunc(r.env, func(entry string) bool { return strings.HasPrefix(entry, "NVIDIA_") })
			r.stubSrun()
			r.spec(true, "-report 1", "sizes: [1]\n"+keys)
			s := r.start("profile")
			_ = s.Wait() // it fails where there is no GPU
			if got := r.logged("asked"); got != want {
				t.Errorf("srun was asked for %q, want %q\n%s", got, want, s.output)
			}
		})
	}
}

func TestAJobNeedsNotHaveTheHostsTemporaryFolder(t *testing.T) {
	notInShort(t)
	t.Parallel()
	r := newRig(t, asProcess)
	r.stubSrun()
	r.spec(true, "-report 1", "sizes: [1]\nslurm: {}\nimage: fn\nprepare: touch {dir}/input")
	r.perfkit(0, "profile")
	r.expectSeconds(resultsFile, r.calls()[0].Seconds)
}

func TestAKilledContainerBehindALauncherIsExplained(t *testing.T) {
	notInShort(t)
	t.Parallel()
	r := newRig(t, asProcess)
	r.write("perfkit.yaml", "sizes: [1]\nlauncher: [sh, -c, '$0; exit $?']\n"+
		"command: [sh, -c, 'kill -9 $PPID # {size}']")
	r.expect(r.perfkit(1, "profile"), "exit status 137.*set `memory` below")
}
