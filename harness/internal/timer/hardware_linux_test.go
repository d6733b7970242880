package timer

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/perfkit/perfkit/internal/needs"
)

func machineWith(t *testing.T, files map[string]string) hardware {
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return hardware(root)
}

func TestCPUQuota(t *testing.T) {
	t.Parallel()
	const own, mount = "proc/self/cgroup", "sys/fs/cgroup/"
	for want, files := range map[float64]map[string]string{
		0: {own: "0::/a", mount + "a/cpu.max": "max 100000"},
		2: {own: "0::/", mount + "cpu.max": "200000 100000"},
		1.5: {
			own: "0::/pod/c", mount + "pod/c/cpu.max": "400000 100000", mount + "pod/cpu.max": "75000 50000",
		},
		0.5: {
			own:                            "5:cpuset:/x\n4:cpu,cpuacct:/docker/id\n0::/",
			mount + "cpu/cpu.cfs_quota_us": "50000", mount + "cpu/cpu.cfs_period_us": "100000",
		},
	} {
		if got := machineWith(t, files).cpuQuota(); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestTheFirstCoresAreAlike(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		file      string
		values    []any
		efficient string
		want      []int
	}{
		{"topology/physical_package_id", []any{0, 1, 0, 1}, "", []int{0, 2, 1, 3}},
		{"cpu_capacity", []any{446, 446, 1024, 1024}, "", []int{2, 3, 0, 1}},
		{"topology/thread_siblings_list", []any{0, 1, "2-3", "2-3"}, "0-1", []int{2, 0, 1, 3}},
	} {
		files := map[string]string{"sys/devices/cpu_atom/cpus": test.efficient}
		for core, value := range test.values {
			files[fmt.Sprintf("sys/devices/system/cpu/cpu%d/%s", core, test.file)] = fmt.Sprint(value)
		}
		if got := machineWith(t, files).bestFirst([]int{0, 1, 2, 3}); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v", test.file, got)
		}
	}
}

func TestCountGPUs(t *testing.T) {
	const amd, driver = "sys/class/kfd/kfd/topology/nodes/", "proc/driver/nvidia/gpus/"
	for name, test := range map[string]struct {
		files map[string]string
		want  string
	}{
		"two cards":      {map[string]string{"dev/nvidia0": "", "dev/nvidia1": "", "dev/nvidiactl": ""}, "2 true"},
		"none passed in": {map[string]string{driver + "a/information": ""}, "0 true"},
		"no nodes yet":   {map[string]string{driver + "a/information": "", "nvidia-modprobe": ""}, "1 true"},
		"WSL":            {map[string]string{"dev/dxg": ""}, "0 false"},
		"one of AMD's two": {map[string]string{
			"dev/kfd": "", "dev/dri/renderD129": "", amd + "0/properties": "drm_render_minor 0",
			amd + "1/properties": "drm_render_minor 128", amd + "2/properties": "drm_render_minor 129",
		}, "1 true"},
	} {
		machine := machineWith(t, test.files)
		t.Setenv("PATH", string(machine))
		if got := fmt.Sprint(machine.countGPUs()); got != test.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestAWorkersPeakIsReadPastManyGroups(t *testing.T) {
	t.Parallel()
	if os.Getuid() != 0 {
		needs.Missing(t, "joining groups needs root")
	}
	user := &syscall.Credential{}
	for group := range uint32(2000) {
		user.Groups = append(user.Groups, 1e9+group)
	}
	s := startTimer(t, &syscall.SysProcAttr{Credential: user})
	s.setUp(Setup{Worker: true, Command: shell(`read r; echo '{"id":1}'; read r`)})
	if got := s.ask(Request{Run: &Run{Size: 1}}); got.PeakBytes == 0 {
		t.Errorf("%+v", got)
	}
}
