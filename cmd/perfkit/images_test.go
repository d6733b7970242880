package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/internal/needs"
)

// These tests hold perfkit to images as people build them, on both engines.

// withShell puts sh and the given programs of this machine, with their libraries, in the folder root.
func (r *rig) withShell(programs ...string) {
	for _, name := range append(programs, "sh") {
		path := needs.Program(r.T, name, "coreutils")
		r.copyIn("root/bin/"+name, path)
		for _, library := range regexp.MustCompile(`/\S+`).FindAllString(r.finish(r.startProgram("ldd", path), 0), -1) {
			r.copyIn("root"+library, library)
		}
	}
}

func (r *rig) script(name, text string) {
	r.write("root"+name, "#!/bin/sh\n"+text+"\n")
	r.must(os.Chmod(r.path("root"+name), 0o755))
}

const shellImage = "FROM scratch\nCOPY root /\nCOPY fn /fn\nENV PATH=/bin\n"

// expectReported checks that each size took what the function should report for it.
func (r *rig) expectReported(want map[int64]float64) {
	r.Helper()
	samples := r.curves()[0].Samples
	for size, seconds := range want {
		at := slices.DeleteFunc(slices.Clone(samples), func(s datasets.Sample) bool { return s.Size != size })
		if len(at) == 0 || slices.ContainsFunc(at, func(s datasets.Sample) bool { return s.Seconds != seconds }) {
			r.Errorf("want %v s at size %d, got %+v", seconds, size, samples)
		}
	}
}

// sizeTimesFactor reports the size with the digits of $FACTOR after it.
const sizeTimesFactor = `echo "perfkit: seconds=${1:-7}$FACTOR"`

func TestAFunctionRunsInsideAWrappingEntryPoint(t *testing.T) {
	const (
		setUp   = "echo '== BANNER =='; read answer; export FACTOR=0 PATH=/opt:$PATH\n"
		cuda    = setUp + "if [ $# -eq 0 ]; then exec sh; else exec \"$@\"; fi"
		entry   = `ENTRYPOINT ["/entry"]`
		own     = "dockerfile: Dockerfile\ncommand: f\n"
		targets = "\ntargets: {t: {dockerfile: Dockerfile}}"
	)
	for name, test := range map[string]struct {
		entry, instructions, keys string
		factor                    float64
	}{
		"top-level command":     {cuda, entry, "command: f" + targets, 10},
		"own command":           {cuda, entry, own + "env: {PATH: /bin}", 10},
		"command over CMD":      {cuda, entry + "\nCMD [\"sh\"]", "command: f" + targets, 10},
		"command for elsewhere": {cuda, entry + "\nCMD [\"f\"]", "command: ./g" + targets, 10},
		"CMD":                   {cuda, entry + "\nCMD [\"f\", \"3\"]", "dockerfile: Dockerfile", 10},
		"shell-form CMD":        {cuda, entry + "\nCMD f", "dockerfile: Dockerfile", 10},
		"the spec's env wins":   {cuda, entry, own + "env: {FACTOR: '00'}", 100},
		"skipped":               {cuda, entry, "dockerfile: Dockerfile\ncommand: /opt/f\nentrypoint: false", 1},
		"it keeps the pipes":    {setUp + `said=$("$@" </dev/null 2>&1)`, entry, own, 10},
		"it changes user": {
			setUp + `exec setpriv --reuid 1234 "$@"`, entry,
			"dockerfile: Dockerfile\nprepare: 'true'\ncommand: sh -c 'test -d {dir} -a ! -w /fn && f {size}'", 10,
		},
		"a shell awaits a script": {"", "ENTRYPOINT [\"sh\", \"-c\"]\nCMD [\"/opt/f\"]", "dockerfile: Dockerfile", 1},
		"it has verbs of its own": {
			setUp + "case $1 in\n  setpriv) exec f $2;;\n  *) exec \"$@\"\nesac", entry + "\nCMD [\"setpriv\"]",
			"dockerfile: Dockerfile", 10,
		},
	} {
		onEngines(t, name, func(r *rig) {
			r.withShell("setpriv")
			r.script("/entry", test.entry)
			r.script("/opt/f", sizeTimesFactor)
			r.write("Dockerfile", shellImage+test.instructions)
			r.write("perfkit.yaml", "sizes: [2, 5]\nbudget: 20s\n"+test.keys)
			r.perfkit(0, "profile")
			r.expectReported(map[int64]float64{2: 2 * test.factor, 5: 5 * test.factor})
		})
	}
}

func TestAnEntryPointRunsOnceAndKeepsItsDaemon(t *testing.T) {
	for _, worker := range []bool{false, true} {
		onEngines(t, fmt.Sprint("worker=", worker), func(r *rig) {
			r.withShell("sleep")
			r.script("/entry", "echo BANNER; echo >> /banners; sleep 600 & export DAEMON=$!\nexec \"$@\"")
			r.script("/check", `kill -0 $DAEMON && { read one && ! read two; } < /banners && exec "$@"`)
			r.write("Dockerfile", shellImage+`ENTRYPOINT ["/entry"]`)
			r.write("perfkit.yaml", fmt.Sprintf("sizes: [1, 200]\nworker: %v\ndockerfile: Dockerfile\nmemory: 64Mi\n"+
				"cpus: 1\nmounts: [%s]\ncommand: /check %s", worker, r.dir, r.fn(worker, "-allocate -report 0.01")))
			r.perfkit(0, "profile")
			curve := r.curves()[0]
			r.expectLimit(curve, datasets.OutOfMemory, 1, 1)
			if failed := withStatus(curve, datasets.Error); len(failed) > 0 || r.calls()[0].Cores != 1 {
				r.Errorf("%d cores, and failed runs: %+v", r.calls()[0].Cores, failed)
			}
			r.expect(curve.Setup.Provenance.Resources, "inside the entry point /entry")
		})
	}
}

func TestATimerKilledForLackOfMemoryIsAResult(t *testing.T) {
	for name, instructions := range map[string]string{"in an entry point": `ENTRYPOINT ["/entry"]`, "alone": ""} {
		onEngines(t, name, func(r *rig) {
			r.withShell()
			r.script("/entry", `exec "$@"`)
			// The highest score makes the timer the kernel's first choice.
			r.script("/f", `[ $1 -lt 200 ] || echo 1000 > /proc/$PPID/oom_score_adj; exec /fn -allocate -report 0.01 $1`)
			r.write("Dockerfile", shellImage+instructions)
			r.write("perfkit.yaml", "sizes: [1, 200]\ndockerfile: Dockerfile\nmemory: 64Mi\ncommand: /f")
			r.expect(r.perfkit(0, "profile"), "its container was killed for lack of memory")
			r.expectLimit(r.curves()[0], datasets.OutOfMemory, 1, 1)
		})
	}
}

func TestATimerThatCrashesInAnEntryPointIsNoResult(t *testing.T) {
	onEngines(t, "", func(r *rig) {
		r.withShell("sleep")
		r.script("/entry", `"$@"; echo "licence $LICENCE_KEY" >&2`)
		r.script("/f", "kill -s ABRT $PPID; sleep 5")
		r.write("Dockerfile", shellImage+"ENV LICENCE_KEY=made-up-key\nENTRYPOINT [\"/entry\"]")
		r.write("perfkit.yaml", "sizes: [1]\ndockerfile: Dockerfile\ncommand: /f")
		r.expect(r.perfkit(1, "profile"), `ended with status 1: .*exit status 2 licence \$LICENCE_KEY`)
	})
}

func TestABrokenOrEmptyWrapperIsNamed(t *testing.T) {
	onEngines(t, "", func(r *rig) {
		r.withShell()
		r.script("/entry", "[ -n \"$READY\" ] || { echo \"no licence for $LICENCE_KEY\" >&2; exit 3; }\nexec \"$@\"")
		r.write("Dockerfile", shellImage+"ENV LICENCE_KEY=made-up-key\nENTRYPOINT [\"/entry\"]")
		r.write("perfkit.yaml", "sizes: [1]\ndockerfile: Dockerfile\ncommand: /fn")
		r.expect(r.perfkit(2, "profile"), `entry point did not .*entrypoint: false.*status 3.*for \$LICENCE_KEY`)
		r.write("perfkit.yaml", "sizes: [1]\ndockerfile: Dockerfile\nenv: {READY: 1}")
		r.expect(r.perfkit(1, "profile"), `every run .* the image's command \(/entry \{size\}\): exit status 127`)
	})
}

func TestAShellFormCommandGetsTheSizeOrIsRefused(t *testing.T) {
	for instructions, works := range map[string]bool{
		"CMD /opt/f":                  true,
		"CMD cd /opt && exec ./f":     true,
		"ENTRYPOINT /opt/f\nCMD idle": true,
		"CMD /opt/f $PERFKIT_SIZE":    true,
		"CMD /opt/f && echo done":     false,
		"CMD /opt/f 100":              false,
	} {
		onEngines(t, instructions, func(r *rig) {
			r.withShell()
			r.script("/opt/f", sizeTimesFactor)
			r.write("Dockerfile", shellImage+instructions)
			if !works {
				r.expect(r.perfkit(2, "profile", ".", "--sizes", "2,5"), "CMD or ENTRYPOINT .* never gets the size")
				return
			}
			r.perfkit(0, "profile", ".", "--sizes", "2,5")
			r.expectReported(map[int64]float64{2: 2, 5: 5})
		})
	}
}

func TestAUserNeedsADevicesGroup(t *testing.T) {
	onEngines(t, "", func(r *rig) {
		// A second node for the null device, owned as a render node is.
		if r.startProgram("mknod", "-m", "660", "card", "c", "1", "3").Wait() != nil {
			needs.Missing(r.T, "making a device node needs root")
		}
		r.must(os.Chown(r.path("card"), 0, 4321))
		r.write(".dockerignore", "card")
		r.write("Dockerfile", "FROM scratch\nCOPY fn /fn\nUSER 1234")
		spec := "sizes: [1]\ndockerfile: Dockerfile\ncommand: /fn -report 1 -read /dev/card\n" +
			"devices: ['" + r.path("card") + ":/dev/card']\n"
		r.write("perfkit.yaml", spec)
		r.expect(r.perfkit(2, "profile"), "user 1234 may not open device /dev/card.*group_add: \\[4321\\]")
		for _, keys := range []string{"group_add: [4321]", "user: 0", "user: 1234:4321"} {
			r.write("perfkit.yaml", spec+keys)
			r.perfkit(0, "profile", "--force")
			r.expectReported(map[int64]float64{1: 1})
		}
	})
}

func TestADeviceThatDidNotArriveIsAnError(t *testing.T) {
	for keys, want := range map[string]string{
		"devices: [perfkit.test/gpu=0]": "CDI",
		"devices: [/dev/no-such-card]":  "is missing.*load its driver",
		"runtime: no-such-runtime":      "`runtime",
	} {
		onEngines(t, keys, func(r *rig) {
			r.spec(false, "", "sizes: [1]\n"+keys)
			r.expect(r.perfkit(2, "profile"), "target local: .*"+want)
			if len(r.calls()) > 0 {
				r.Error("the function ran")
			}
		})
	}
}

// A launcher into a container with a quota is what kubectl exec into a pod is.
func TestAQuotaBelowCPUsIsRefused(t *testing.T) {
	r := newBuildRig(t, inPodman)
	r.withShell("uname", "mktemp", "head", "chmod", "rm")
	r.write("root/tmp/empty", "")
	r.write("Dockerfile", shellImage)
	engine := podman(t)
	r.must(engine.command("build", "--tag", "perfkit-test-pod", r.dir).Run())
	for quota, status := range map[string]int{"0.5": 2, "1": 0} {
		launcher := engine.words("run", "--rm", "-i", "--network", "none", "--cpus", quota, "perfkit-test-pod")
		r.write("perfkit.yaml", "sizes: [1]\ncpus: 1\ncommand: /fn -report 1\nlauncher: "+harness.JoinCommand(launcher))
		if output := r.perfkit(status, "profile", "--force"); status != 0 {
			r.expect(output, "asks for 1 cpus and a CPU quota allows it 0.5")
		}
	}
}

// imagesWith lists the images, also unnamed ones and single steps, that have a label.
func (r *rig) imagesWith(label string) []string {
	ids := strings.Fields(r.docker("images", "--all", "--quiet", "--no-trunc", "--filter", "label="+label))
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

func TestBuiltImagesDoNotPileUp(t *testing.T) {
	for builder, option := range map[string]string{"classic": "", "BuildKit": "--chmod=755"} {
		onEngines(t, builder, func(r *rig) {
			label := "perfkit.test=" + r.dir
			r.write("perfkit.yaml", "sizes: [1]\ndockerfile: Dockerfile\ncommand: /fn -report 1")
			build := func(status int, version, last string) []string {
				r.write("version", version)
				r.write("Dockerfile", fmt.Sprintf("FROM scratch AS first\nLABEL %s\nCOPY version /\n"+
					"FROM scratch\nLABEL %[1]s\nCOPY %s fn /fn\nCOPY --from=first /version /\n%s", label, option, last))
				r.perfkit(status, "profile", "--force")
				return r.imagesWith(label)
			}
			first := build(0, "1", "")
			if again := build(0, "1", ""); len(first) == 0 || !slices.Equal(again, first) {
				r.Errorf("an unchanged build turned %v into %v", first, again)
			}
			build(0, "2", "")
			build(1, "3", "COPY missing /")
			if last := build(0, "4", ""); len(last) != len(first) {
				r.Errorf("%d images after one build, and %d after five", len(first), len(last))
			}

			kept, name := r.curves()[0].Setup.Provenance.Image, "perfkit-test-kept:"+strings.ToLower(builder)
			r.docker("tag", kept, name)
			defer r.docker("rmi", name)
			if !slices.Contains(build(0, "5", ""), kept) {
				r.Error("an image that its user had named is gone")
			}
		})
	}
}

func TestAnImageInUseOutlivesTheNextBuild(t *testing.T) {
	onEngines(t, "", func(r *rig) {
		r.write("Dockerfile", "FROM scratch\nCOPY fn /fn\nLABEL perfkit.test="+r.dir)
		function, err := harness.Open(r.Context(), harness.Target{
			Dir: r.dir, Dockerfile: "Dockerfile", Command: []string{"/fn"}, Container: harness.Container{Host: r.host},
		})
		r.must(err)
		defer function.Close()
		r.write("Dockerfile", "FROM scratch\nCOPY fn /other\nCMD [\"/other\", \"-report\", \"1\"]")
		r.perfkit(0, "profile", ".", "--sizes", "1")
		instance, err := function.Start(r.Context())
		r.must(err)
		r.must(instance.Close())
	})
}

// It has the engine to itself, and only the tests' own Podman may lose other folders' builds.
func TestOnlyTheLastDockerfilesKeepTheirImages(t *testing.T) {
	r := newBuildRig(t, inPodman)
	for i := range 20 {
		r.docker("tag", fnImageName, fmt.Sprintf("perfkit-build:%024d", i))
	}
	r.write("Dockerfile", "FROM scratch\nCOPY fn /fn\nCMD [\"/fn\", \"-report\", \"1\"]")
	r.perfkit(0, "profile", ".", "--sizes", "1")
	dockerfiles := map[string]bool{}
	for _, tag := range regexp.MustCompile(`perfkit-build:\w+`).FindAllString(r.imageNames(), -1) {
		dockerfiles[tag] = true
	}
	if len(dockerfiles) != 16 || !strings.Contains(r.imageNames(), fnImageName) {
		r.Errorf("the engine has:\n%s", r.imageNames())
	}
}
