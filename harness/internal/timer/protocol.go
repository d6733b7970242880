package timer

import (
	"encoding/json"
	"io/fs"
	"time"
)

// Protocol numbers the messages below. A ready-built timer of another number is refused.
const Protocol = 1

// Marker starts each line that the timer prints, to tell it from a launcher's notices.
const Marker = "perfkit-timer:"

// MaxOutputBytes bounds a worker's reply, and the output kept of a process.
const MaxOutputBytes = 16 << 20

// Hello is the timer's first line.
type Hello struct {
	Protocol    int
	MachineID   string
	Processor   string // model, number of cores and platform
	MemoryBytes int64
	Cores       []int // those it may use, one of each physical core first
	CanPin      bool
}

// Request is a line from the harness. One field is set, and a [Reply] answers it.
type Request struct {
	Setup *Setup `json:",omitempty"`
	Put   *Put   `json:",omitempty"`
	Run   *Run   `json:",omitempty"`
}

// Setup comes first and holds for every run.
type Setup struct {
	Command     []string // checked and digested; started only when Worker is set
	BeforeEach  []string // only digested
	Worker      bool
	Dir         string
	Env         []string
	Cores       []int // pin to these
	MemoryBytes int64 // fail a run that holds more
	GPUs        int   // at least this many must be present
	Devices     []string
}

// Put makes a folder, link or file in the timer's scratch folder. A file's bytes follow the line.
type Put struct {
	Name     string
	Mode     fs.FileMode
	Link     string `json:",omitempty"`
	Bytes    int64
	Modified time.Time
}

// Run is one call of the function, or one untimed step.
type Run struct {
	Size       int64           `json:",omitempty"`
	Command    []string        `json:",omitempty"` // empty for a worker
	Untimed    bool            `json:",omitempty"` // what it leaves running lives until the timer ends
	Timeout    time.Duration   `json:",omitempty"` // 0 for none
	Dir        string          `json:",omitempty"`
	File       string          `json:",omitempty"`
	Input      json.RawMessage `json:",omitempty"`
	KeepOutput bool            `json:",omitempty"`
}

// Failure is why a run gave no time. The values are those of the status column.
type Failure string

// The failures.
const (
	TimedOut    Failure = "timeout"
	OutOfMemory Failure = "oom"
	Failed      Failure = "error"
)

// Reply answers a [Request].
type Reply struct {
	Fault  string `json:",omitempty"` // the request could not be carried out, which says nothing about the function
	Digest string `json:",omitempty"` // for Setup: of the program's files
	Path   string `json:",omitempty"` // for Put

	Failure   Failure         `json:",omitempty"`
	Cause     string          `json:",omitempty"`
	Cold      bool            `json:",omitempty"` // the worker was started for this run
	Wall      time.Duration   `json:",omitempty"`
	CPU       time.Duration   `json:",omitempty"`
	Reported  float64         `json:",omitempty"` // seconds, by the function's own account
	PeakBytes int64           `json:",omitempty"`
	Spoiled   bool            `json:",omitempty"` // the function changed its input, so the copy is gone
	Output    json.RawMessage `json:",omitempty"`
}
