package timer

import "time"

// macOS does not tell a process how long another waited for a core, so that stays unknown.

type (
	crowd        struct{}
	processWaits struct{}
	workerWaits  struct{}
)

func (*crowd) begin([]int)                 {}
func (*crowd) firstLook(Run) time.Duration { return 0 }
func (*crowd) look(int) time.Duration      { return 0 }

func (*crowd) ofProcess(_ *child, _, _ time.Duration) (waited, stolen time.Duration) { return 0, 0 }
func (*crowd) ofCall(_ *resident, _, _ time.Duration) (waited, stolen time.Duration) { return 0, 0 }

func (*processWaits) untilExit(int, []int, time.Time) time.Duration { return 0 }

func (*workerWaits) beforeCall() {}
func (*workerWaits) close()      {}

func survey() map[int]float64 { return nil }
