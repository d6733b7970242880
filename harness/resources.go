package harness

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/harness/internal/timer"
)

// GPUs asks for a number of GPUs, for all of them, or for those with the given indexes or UUIDs.
type GPUs struct {
	Count int // AllGPUs for all
	IDs   []string
}

// AllGPUs is the Count that asks for every GPU.
const AllGPUs = -1

// atLeast is how many GPUs must be present.
func (g GPUs) atLeast() int { return max(g.Count, -g.Count, len(g.IDs)) }

// visible lists the GPUs asked for, and nothing when that is all of them.
func (g GPUs) visible() []string {
	ids := g.IDs
	for index := range g.Count {
		ids = append(ids, strconv.Itoa(index))
	}
	return ids
}

// cards is how many cards the timer must find: those of `gpus`, or those that `devices` names through CDI.
func (t Target) cards() int {
	var named []string
	for _, device := range t.Devices {
		if kind, id, _ := strings.Cut(device, "="); kind == "nvidia.com/gpu" || kind == "amd.com/gpu" {
			named = append(named, id)
		}
	}
	return max(t.GPUs.Count, -t.GPUs.Count, countCards(t.GPUs.IDs), countCards(named))
}

// countCards is the fewest cards that ids can stand for. A MIG slice is CARD:SLICE, or a UUID that hides its card.
func countCards(ids []string) int {
	cards := map[string]bool{}
	for _, id := range ids {
		if card, _, _ := strings.Cut(id, ":"); card != "all" && !strings.HasPrefix(id, "MIG-") {
			cards[card] = true
		}
	}
	return max(len(cards), min(len(ids), 1))
}

// selectGPUs shows a process only the target's GPUs, where no container does.
func (t Target) selectGPUs(setup *timer.Setup) {
	ids := t.GPUs.visible()
	if len(ids) == 0 || t.Slurm != nil { // Slurm chooses them itself
		return
	}
	var env []string
	chosen := strings.Split(os.Getenv("CUDA_VISIBLE_DEVICES"), ",")
	if len(t.Launcher) == 0 && t.GPUs.Count > 0 && chosen[0] != "" {
		ids = chosen[:min(len(chosen), len(ids))] // a user who has chosen some keeps them, and their numbering
	} else {
		// CUDA would count the fastest first, where nvidia-smi and Docker go by the bus.
		env = []string{"CUDA_DEVICE_ORDER=PCI_BUS_ID"}
		for _, id := range ids {
			if index, err := strconv.Atoi(id); err == nil { // past the last card, CUDA would see none
				setup.GPUs = max(setup.GPUs, index+1)
			}
		}
	}
	list := strings.Join(ids, ",")
	setup.Env = slices.Concat(env, []string{"CUDA_VISIBLE_DEVICES=" + list, "HIP_VISIBLE_DEVICES=" + list}, setup.Env)
}
