package timer

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// hardware reads /dev, /proc and /sys below a folder, which is empty but in tests.
type hardware string

func (h hardware) read(format string, args ...any) string {
	return strings.TrimSpace(string(readProc(string(h) + fmt.Sprintf(format, args...))))
}

func (h hardware) glob(pattern string) []string {
	paths, _ := filepath.Glob(string(h) + pattern)
	return paths
}

// bestFirst orders cores so that the first few are alike: whole cores before second hardware
// threads, fast cores before efficient ones, and one socket after the other.
func (h hardware) bestFirst(cores []int) []int {
	ranks, seen := map[int][]int{}, map[string]bool{}
	efficient := ParseCoreList(h.read("/sys/devices/cpu_atom/cpus")) // Intel's; others state a capacity
	for _, core := range cores {
		read := func(name string) string { return h.read("/sys/devices/system/cpu/cpu%d/%s", core, name) }
		capacity, _ := strconv.Atoi(read("cpu_capacity"))
		socket, _ := strconv.Atoi(read("topology/physical_package_id"))
		siblings := cmp.Or(read("topology/thread_siblings_list"), strconv.Itoa(core))
		rank := []int{0, 0, -capacity, socket}
		if seen[siblings] {
			rank[0] = 1
		}
		if slices.Contains(efficient, core) {
			rank[1] = 1
		}
		ranks[core], seen[siblings] = rank, true
	}
	return slices.SortedStableFunc(slices.Values(cores), func(a, b int) int {
		return slices.Compare(ranks[a], ranks[b])
	})
}

// cpuQuota is the cores' worth of time that the tightest cgroup above the timer allows, or 0 for no limit.
// A container may see its own cgroup as the root of the mount, which the walk upwards reaches too.
func (h hardware) cpuQuota() (cores float64) {
	for line := range strings.Lines(h.read("/proc/self/cgroup")) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(line, ":")
		if controllers != "" && !slices.Contains(strings.Split(controllers, ","), "cpu") {
			continue
		}
		for group = filepath.Clean("/" + group); ; group = filepath.Dir(group) {
			limit := h.read("/sys/fs/cgroup%s/cpu.max", group)
			if controllers != "" {
				limit = h.read("/sys/fs/cgroup/cpu%s/cpu.cfs_quota_us", group) + " " +
					h.read("/sys/fs/cgroup/cpu%s/cpu.cfs_period_us", group)
			}
			var quota, period float64
			if _, err := fmt.Sscan(limit, &quota, &period); err == nil && quota > 0 {
				cores = min(cmp.Or(cores, quota/period), quota/period)
			}
			if group == "/" {
				break
			}
		}
	}
	return cores
}

// countGPUs counts those of NVIDIA or of AMD, whichever are more, that this user can open.
// One node serves all GPUs under WSL and on Jetson, so there the count is unknown.
func (h hardware) countGPUs() (count int, known bool) {
	usable := func(pattern string) int {
		return len(slices.DeleteFunc(h.glob(pattern), func(node string) bool { return checkAccess(node) != nil }))
	}
	if usable("/dev/dxg")+usable("/dev/nvmap") > 0 {
		return 0, false
	}
	nvidia := usable("/dev/nvidia[0-9]*")
	// With no display, the nodes may not exist until the first CUDA program has this helper make them.
	if _, err := exec.LookPath("nvidia-modprobe"); err == nil && len(h.glob("/dev/nvidia[0-9]*")) == 0 {
		nvidia = len(h.glob("/proc/driver/nvidia/gpus/*"))
	}
	amd := 0
	if usable("/dev/kfd") > 0 {
		processors := h.glob("/sys/class/kfd/kfd/topology/nodes/*/properties")
		if len(processors) == 0 {
			return 0, false
		}
		for _, path := range processors {
			if minor := number(readProc(path), "drm_render_minor "); minor > 0 { // a CPU has none
				amd += usable(fmt.Sprint("/dev/dri/renderD", minor))
			}
		}
	}
	return max(nvidia, amd), true
}
