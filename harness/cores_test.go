package harness

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/input"
)

// programs returns the cores of several perfkits on one machine.
func programs(count int) []*sharedCores {
	locked := map[machineCore]bool{}
	lock := func(key machineCore) (func(), bool) {
		if locked[key] {
			return nil, false
		}
		locked[key] = true
		return func() { delete(locked, key) }, true
	}
	all := make([]*sharedCores, count)
	for i := range all {
		all[i] = &sharedCores{lock: lock}
	}
	return all
}

func TestTargetsShareTheLeastBusyCores(t *testing.T) {
	offered, ours := []int{0, 2, 1, 3}, programs(1)[0]
	first, release := ours.take("m", offered, 1, map[int]float64{0: 0.9, 2: 0.2, 1: 0})
	second, releaseSecond := ours.take("m", offered, 2, map[int]float64{0: 1, 2: 1, 1: 0.5})
	release()
	releaseSecond()
	third, _ := ours.take("m", offered, 1, nil)
	if got := fmt.Sprint(first, second, third); got != "[2] [2 3] [0]" {
		t.Errorf("got %s", got)
	}
}

func TestProfilesThatStartTogetherTakeDifferentCores(t *testing.T) {
	var got [][]int
	for _, program := range programs(3) {
		cores, _ := program.take("m", []int{0, 1}, 1, nil)
		got = append(got, cores)
	}
	if fmt.Sprint(got) != "[[0] [1] [0]]" {
		t.Errorf("got %v", got)
	}
}

func TestParseCPUSet(t *testing.T) {
	if got, err := ParseCPUSet("8, 0-2,1"); err != nil || !slices.Equal(got, []int{0, 1, 2, 8}) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, text := range []string{"", "-1", "3-1", "1,", "a", "0-8192", "1.5"} {
		if got, err := ParseCPUSet(text); err == nil {
			t.Errorf("%q gave %v", text, got)
		}
	}
}

func TestACPUSetNamesTheCores(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux pins")
	}
	target := Target{Command: []string{"sh", "-c", "grep Cpus_allowed_list /proc/self/status # {size}"}}
	last := slices.Max(start(t, target).link.hello.Cores)
	target.CPUSet = []int{last}
	output := mustCall(t, start(t, target), Call{Size: 1, KeepOutput: true}).Output
	if want := fmt.Sprintf(`\t%d\n`, last); !strings.Contains(string(output), want) {
		t.Errorf("got %s, want core %d", output, last)
	}
	target.CPUSet = []int{last + 1}
	function, err := Open(context.Background(), target)
	if err == nil {
		_, err = function.Start(context.Background())
	}
	if !input.Is(err) || !strings.Contains(err.Error(), "`cpuset` names core") {
		t.Errorf("got %v", err)
	}
}

func TestAContainerKnowsItsWaits(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a program and an image")
	}
	_, target := tinyTargets(t, "sleep")
	target.CPUs = 1
	d := mustCall(t, startContainer(t, target), Call{Size: 1}).Sample.Detail
	if d.WaitedSeconds == 0 || d.WallSeconds-d.WaitedSeconds < 0.004 {
		t.Errorf("a sleep of 5 ms took %v s, and waited %v s", d.WallSeconds, d.WaitedSeconds)
	}
}
