package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/needs"
)

var dockerAnswers = sync.OnceValue(func() bool { return exec.Command("docker", "info").Run() == nil })

func needsDocker(t *testing.T) {
	notInShort(t)
	needsLinux(t) // the images hold this machine's programs
	if !dockerAnswers() {
		needs.Missing(t, "no Docker engine answers `docker info`")
	}
}

const fnImageName = "perfkit-test-fn"

// dockerCommand addresses the engine at host, or with none the docker command's own.
func dockerCommand(host string, args ...string) *exec.Cmd {
	if host != "" {
		args = append([]string{"--host", host}, args...)
	}
	return exec.Command("docker", args...)
}

// importFn gives an engine an image that holds only the test function.
func importFn(host string) error {
	archive, err := exec.Command("tar", "-c", "-C", binDir, "fn").Output()
	if err != nil {
		return err
	}
	command := dockerCommand(host, "import", "-", fnImageName)
	command.Stdin = bytes.NewReader(archive)
	if out, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
}

var buildFnImage = sync.OnceValue(func() error {
	afterAllTests(func() { _ = dockerCommand("", "rmi", "--force", fnImageName).Run() })
	return importFn("")
})

// fnImage names Docker's image of the test function.
func fnImage(t *testing.T) string {
	needsDocker(t)
	if err := buildFnImage(); err != nil {
		t.Fatal(err)
	}
	return fnImageName
}

func (r *rig) imageKeys() string {
	if r.host == "" {
		fnImage(r.T)
	}
	return fmt.Sprintf("image: %s\nmounts: [%s]\n", fnImageName, r.dir)
}

func (r *rig) inContainer() bool {
	return r.place.name == inDocker.name || r.place.name == inPodman.name
}

func (r *rig) docker(args ...string) string {
	r.Helper()
	out, err := dockerCommand(r.host, args...).CombinedOutput()
	if err != nil {
		r.Fatalf("docker %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func (r *rig) imageNames() string { return r.docker("images", "--format", "{{.Repository}}:{{.Tag}}") }

// containers lists those of the rig's perfkits, stopped ones too if asked.
func (r *rig) containers(stopped bool) (ids []string) {
	listed := r.docker("ps", fmt.Sprint("--all=", stopped), "--format", `{{.ID}} {{.Label "perfkit.owner"}}`)
	for line := range strings.Lines(listed) {
		if slices.ContainsFunc(r.pids, func(pid int) bool { return strings.HasSuffix(line, fmt.Sprintf("/%d\n", pid)) }) {
			ids = append(ids, strings.Fields(line)[0])
		}
	}
	return ids
}

// newBuildRig has a copy of the test function for a Dockerfile to take.
func newBuildRig(t *testing.T, engine place) *rig {
	if engine.name == inDocker.name {
		needsDocker(t)
	}
	r := newRig(t, engine)
	r.copyIn("fn", filepath.Join(binDir, "fn"))
	r.Cleanup(func() {
		dockerfile := sha256.Sum256([]byte(r.path("Dockerfile")))
		ours := regexp.MustCompile(fmt.Sprintf(`\S*perfkit-build:%x\S*`, dockerfile[:12]))
		names, _ := dockerCommand(r.host, "images", "--format", "{{.Repository}}:{{.Tag}}").Output()
		_ = dockerCommand(r.host, append([]string{"rmi"}, ours.FindAllString(string(names), -1)...)...).Run()
	})
	return r
}

// onEngines runs a test that builds an image on Docker and on Podman. Each engine takes such tests one at a
// time, because they share cached steps, which one's cleaning up would take from under another's build.
func onEngines(t *testing.T, name string, test func(*rig)) {
	t.Run(regexp.MustCompile(`\W+`).ReplaceAllString(name, "_"), func(t *testing.T) {
		for _, engine := range []place{inDocker, inPodman} {
			t.Run(engine.name, func(t *testing.T) {
				t.Parallel()
				r := newBuildRig(t, engine)
				test(r)
				r.expectNothingLeft()
			})
		}
	})
}

func (r *rig) copyIn(name, from string) {
	content, err := os.ReadFile(from)
	r.must(err)
	r.write(name, string(content))
	r.must(os.Chmod(r.path(name), 0o755))
}

func TestWhichCommandAnImageRuns(t *testing.T) {
	const (
		entry    = `ENTRYPOINT ["/fn", "-report", "1"]`
		topLevel = "command: /fn -report 2\ntargets: {t: {dockerfile: Dockerfile}}"
		own      = "targets: {t: {dockerfile: Dockerfile, command: /fn -report 2}}"
	)
	for name, test := range map[string]struct {
		instructions, keys string
		want               float64
	}{
		"entry point over the top-level command": {entry, topLevel, 1},
		"target's command over the entry point":  {entry, own, 2},
		"top-level command with no entry point":  {`CMD ["/fn", "-report", "1"]`, topLevel, 2},
		"default size replaced": {
			`ENTRYPOINT ["/fn", "-report", "3", "-crash-above", "9"]` + "\nCMD [\"1000\"]", "dockerfile: Dockerfile", 3,
		},
	} {
		onEngines(t, name, func(r *rig) {
			r.write("Dockerfile", "FROM scratch\nCOPY fn /fn\n"+test.instructions)
			r.write("perfkit.yaml", "sizes: [5]\n"+test.keys)
			r.perfkit(0, "profile")
			if got := r.curves()[0].Samples[0].Seconds; got != test.want {
				r.Errorf("%v s, want %v", got, test.want)
			}
		})
	}
}

func TestDynamicallyLinkedImages(t *testing.T) {
	for compiler, debianPackage := range map[string]string{"gcc": "gcc", "musl-gcc": "musl-tools"} {
		t.Run(compiler, func(t *testing.T) {
			needs.Program(t, compiler, debianPackage)
			r := newBuildRig(t, inDocker)
			r.write("f.c", "#include <stdio.h>\nint main(int n, char **a) { printf(\"perfkit: seconds=%s\\n\", a[1]); }")
			r.finish(r.startProgram(compiler, "-o", "f", "f.c"), 0)
			r.copyIn("root/f", r.path("f"))
			r.write("Dockerfile", "FROM scratch\nCOPY root /\nENTRYPOINT [\"/f\"]")
			r.expect(r.perfkit(2, "profile", ".", "--sizes", "7"), "dynamic loader is missing")

			program, _ := os.ReadFile(r.path("f"))
			libraries := []string{string(regexp.MustCompile(`/lib[\w/-]*/ld-[\w.-]+`).Find(program))}
			if compiler == "gcc" {
				libraries = append(libraries,
					regexp.MustCompile(`/\S+/libc\.so\.6`).FindString(r.finish(r.startProgram("ldd", "f"), 0)))
			}
			for _, library := range libraries {
				r.copyIn("root"+library, library)
			}
			r.perfkit(0, "profile", ".", "--sizes", "7")
			if got := r.curves()[0].Samples[0].Seconds; got != 7 {
				r.Errorf("%v s", got)
			}
		})
	}
}

func TestBuildKitDockerignoreAndAnUnprivilegedUser(t *testing.T) {
	onEngines(t, "", func(r *rig) {
		r.must(os.Chmod(r.path("fn"), 0o600))
		r.write("Dockerfile", "FROM scratch\nCOPY . /context/\nCOPY --chmod=755 fn /fn\nUSER 1234\n")
		r.write(".dockerignore", "*\n!fn\n!results*")
		r.write("perfkit.yaml", "sizes: [3]\ndockerfile: Dockerfile\nprepare: sh -c 'echo > {dir}/input'\n"+
			"command: /fn -report 1 -read {dir}/input")
		r.perfkit(0, "profile")
		r.write("notes.txt", "ignored, so the image stays the same")
		r.expect(r.perfkit(0, "profile", "--resume"), "Reused")
		r.write("results.txt", "copied in, so the image changes")
		r.expect(r.perfkit(2, "profile", "--resume"), "image have changed")
	})
}

func TestAFailedBuildShowsItsStep(t *testing.T) {
	r := newBuildRig(t, inDocker)
	r.write("Dockerfile", "FROM scratch\nCOPY missing /fn\n")
	r.expect(r.perfkit(1, "profile", ".", "--sizes", "1"), "target local: building Dockerfile: .*missing")
}

func TestAContainerGetsOnlyWhatTheSpecAsksFor(t *testing.T) {
	t.Parallel()
	const node = "/dev/kmsg" // an ordinary device that a container does not get by default
	for keys, want := range map[string]loggedCall{
		"": {},
		"devices: [" + node + ":/dev/card0]\ncapabilities: [SYSLOG]": {Probed: true},
		"network: true": {Networked: true},
	} {
		r := newRig(t, inDocker)
		r.spec(true, "-report 1 -probe /dev/card0", "sizes: [1]\n"+keys)
		r.perfkit(0, "profile")
		if got := r.calls()[0]; got.Probed != want.Probed || got.Networked != want.Networked {
			r.Errorf("with %q: device %v, network %v", keys, got.Probed, got.Networked)
		}
	}
}

func TestDeviceCountsMakeATargetEach(t *testing.T) {
	t.Parallel()
	r := newRig(t, inDocker)
	r.spec(true, "-report {devices} -probe /dev/card1", "sizes: [1, 2]\ntargets:\n"+
		"  card: {devices: [/dev/zero:/dev/card0, /dev/zero:/dev/card1], device_counts: [1, 2], price: 3/h}")
	r.perfkit(0, "profile")
	switches, calls := 0, r.calls()
	for i, call := range calls {
		if call.Probed != (call.Seconds >= 2) {
			r.Errorf("with %.0f devices the second is there: %v", call.Seconds, call.Probed)
		}
		if i > 0 && call.Probed != calls[i-1].Probed {
			switches++
		}
	}
	if two := r.curves()[1]; two.Target != "card-x2" || *two.Setup.USDPerHour != 6 || switches != 1 {
		r.Errorf("%s at %v an hour; the cards changed hands %d times", two.Target, *two.Setup.USDPerHour, switches)
	}
	r.expectNothingLeft()
}

func TestTheEngineGetsTheLimitsAndAStoppedContainerIsNoResult(t *testing.T) {
	t.Parallel()
	r := newRig(t, inDocker)
	r.spec(true, "-report 1 -hang-above 1", "sizes: [1, 2]\ncpus: 1\nmemory: 64Mi\nshm_size: 1Mi\nruntime: runc\n"+
		"ulimits: {nofile: 999}\ncapabilities: [IPC_LOCK]\nenv: {TOKEN: hunter2}")
	s := r.start("profile")
	r.eventually(func() string {
		return complaint(!slices.ContainsFunc(r.calls(), func(c loggedCall) bool { return c.Size == 2 }),
			"size 2 is never called")
	})
	id := r.containers(false)[0]
	inspected := strings.Join(strings.Fields(r.docker("inspect", id)), " ")
	r.expect(inspected, `"CpusetCpus": ""`, `"Memory": 67108864`, `"ShmSize": 1048576`, `"Soft": 999`,
		"IPC_LOCK", `"Privileged": false`, "no-new-privileges")
	if strings.Contains(inspected, "hunter2") {
		r.Error("docker inspect shows the secret")
	}
	r.docker("kill", id)
	r.expect(r.finish(s, 1), "target local: size 2: its container ended with status 137")
	if failed := withStatus(r.curves()[0], datasets.Error, datasets.OutOfMemory); len(failed) > 0 {
		r.Errorf("recorded as %+v", failed)
	}
	r.expectNothingLeft()
}

func TestNoEngine(t *testing.T) {
	t.Parallel()
	r := newRig(t, asProcess)
	r.env = append(r.env, "DOCKER_HOST=unix://"+r.path("no.sock"))
	r.expect(r.perfkit(1, "profile", "--sizes", "1", "--image", "any"),
		"target local: no Docker engine answers at .*start one")
	r.expectFiles("tmp")
}

func TestServeFromContainers(t *testing.T) {
	t.Parallel()
	needsDocker(t)
	r := newRig(t, inDocker)
	dir := echoFunction(t, fmt.Sprintf("worker: true\ncpus: 1\nimage: %s\n"+
		"command: /fn -worker -report 1 -crash-above 900", fnImage(t)))
	g := startGateway(t, dir, "")
	r.pids = append(r.pids, g.command.Process.Pid)
	g.expect(5, "1", http.StatusOK, `"target":"small"`)
	g.expect(950, "1", http.StatusBadGateway, "status 7")
	g.expect(500, "1", http.StatusOK, `"target":"large"`)

	killed := r.containers(false)
	r.docker(append([]string{"kill"}, killed...)...)
	r.eventually(func() string {
		status, _, body := g.call("echo", 5, "1")
		return complaint(status != http.StatusOK, "no container took over: "+body)
	})
	g.stop(syscall.SIGTERM)
	if left := r.containers(true); len(killed) < 2 || len(left) > 0 {
		t.Errorf("%d containers served, and %d are left", len(killed), len(left))
	}
}
