package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/perfkit/perfkit/internal/needs"
)

// podmanSettings need no systemd and no right to raise limits. crun refuses a host with both versions of cgroups.
const podmanSettings = `[containers]
default_ulimits = []
[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
lock_type = "file"
runtime = "runc"
tmp_dir = "%[1]s/tmp"
[network]
network_config_dir = "%[1]s/net"
`

// podmanService is a Podman of the tests' own, which shares no socket or storage with the machine's.
type podmanService struct{ dir string }

func (p podmanService) host() string { return "unix://" + p.dir + "/socket" }

func (p podmanService) words(args ...string) []string {
	return append([]string{
		"env", "CONTAINERS_CONF=" + p.dir + "/containers.conf",
		"podman", "--root", p.dir + "/root", "--runroot", p.dir + "/run", "--storage-driver", "vfs",
	}, args...)
}

func (p podmanService) command(args ...string) *exec.Cmd {
	words := p.words(args...)
	return exec.Command(words[0], words[1:]...)
}

var startPodman = sync.OnceValues(func() (p podmanService, err error) {
	p.dir, err = os.MkdirTemp("", "podman-") // Podman limits the length of its paths
	if err != nil {
		return p, err
	}
	settings := fmt.Appendf(nil, podmanSettings, p.dir)
	if err := os.WriteFile(filepath.Join(p.dir, "containers.conf"), settings, 0o644); err != nil {
		return p, err
	}
	service := p.command("system", "service", "--time", "0", p.host())
	service.Dir = p.dir // Podman's monitor leaves a file "oom" there when a container runs out of memory
	if err := service.Start(); err != nil {
		return p, err
	}
	afterAllTests(func() {
		_ = p.command("rm", "--all", "--force", "--time", "0").Run()
		_ = service.Process.Signal(syscall.SIGTERM)
		_ = service.Wait()
		_ = os.RemoveAll(p.dir)
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		connection, err := net.Dial("unix", p.dir+"/socket")
		if err == nil {
			_ = connection.Close()
			return p, importFn(p.host())
		}
		if time.Now().After(deadline) {
			return p, err
		}
	}
})

func podman(t *testing.T) podmanService {
	needsLinux(t)
	notInShort(t)
	needs.Program(t, "podman", "podman")
	needs.Program(t, "runc", "runc")
	needs.Program(t, "docker", "docker.io")
	if os.Getuid() != 0 {
		needs.Missing(t, "the tests' Podman needs root")
	}
	service, err := startPodman()
	if err != nil {
		t.Fatal(err)
	}
	return service
}
