package timer

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"syscall"
	"time"
)

// macOS has no /proc and no way to pin a process. Children are found by their
// process group alone, and a worker's use of CPU and memory stays unknown.

const maxRSSUnit = 1

// MachineID differs between hosts.
func MachineID() string {
	id, _ := syscall.Sysctl("kern.bootsessionuuid")
	return id
}

func describeMachine() Hello {
	model, _ := syscall.Sysctl("machdep.cpu.brand_string")
	memory, _ := syscall.Sysctl("hw.memsize")
	var word [8]byte // Sysctl takes the number for text and drops its last zero byte
	copy(word[:], memory)
	cores := make([]int, runtime.NumCPU())
	for i := range cores {
		cores[i] = i
	}
	return Hello{
		Protocol:    Protocol,
		MachineID:   MachineID(),
		Processor:   fmt.Sprintf("%s, %d cores, darwin/%s", model, len(cores), runtime.GOARCH),
		MemoryBytes: int64(binary.LittleEndian.Uint64(word[:])),
		Cores:       cores,
	}
}

func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
func pinThread([]int) (func(), error)       { return nil, errors.ErrUnsupported }
func countGPUs() (count int, known bool)    { return 1, true }
func oomKills() int64                       { return 0 }
func residentBytes() int64                  { return 0 }
func inheritedPeak() int64                  { return 0 }
func monotonicEpoch() time.Time             { return time.Time{} }
func adoptOrphans()                         {}
func enlargePipe(*os.File, uintptr)         {}
func descendants() []int                    { return nil }
func descendantsOf(...int) []int            { return nil }
func listeningPorts() []string              { return nil }
func avoidCores([]int) (undo func())        { return func() {} }
func watchOthers([]int) func() float64      { return func() float64 { return 0 } }
func killLeftovers()                        {}

// Quick returns the pipe: system calls go through libc here.
func Quick(pipe Socket) io.ReadWriter { return struct{ io.ReadWriter }{pipe} }

type meter struct{ held int64 }

func (*meter) read() (cpu time.Duration, peakBytes int64) { return 0, 0 }
func (*meter) follow([]int)                               {}
func (*meter) following() bool                            { return true }
func (*meter) close()                                     {}
