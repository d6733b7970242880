package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"

	"github.com/perfkit/perfkit/harness/internal/timer"
	"github.com/perfkit/perfkit/internal/digest"
)

// ownerLabel marks perfkit's containers with the process that made them.
const ownerLabel = "perfkit.owner"

func owner() string { return fmt.Sprintf("%s/%d", processSpace(), os.Getpid()) }

// processSpace names the set of processes in which a process ID means something.
func processSpace() string {
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return digest.Of(timer.MachineID(), namespace)
}

// removeLeftovers removes the containers of a perfkit that was killed. They stop by
// themselves when it dies, but only a client can remove them.
func (e *engine) removeLeftovers(ctx context.Context) {
	// Tidying up is no reason to fail, and what is missed is tried at the next start.
	ours := filters.NewArgs(filters.Arg("label", ownerLabel))
	all, _ := e.ContainerList(ctx, container.ListOptions{All: true, Filters: ours})
	for _, c := range all {
		if isLeftover(c) {
			_ = e.remove(c.ID)
		}
	}
}

func isLeftover(c container.Summary) bool {
	space, number, _ := strings.Cut(c.Labels[ownerLabel], "/")
	if pid, err := strconv.Atoi(number); err == nil && space == processSpace() {
		return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
	}
	// The owner is elsewhere, and may be about to start it.
	neverStarted := c.State == container.StateCreated && time.Since(time.Unix(c.Created, 0)) > time.Hour
	return neverStarted || c.State == container.StateExited || c.State == container.StateDead
}
