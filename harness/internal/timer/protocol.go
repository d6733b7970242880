package timer

import (
	"encoding/json"
	"io"
	"io/fs"
	"time"

	"github.com/perfkit/perfkit/internal/secret"
)

// Protocol numbers the messages below. A ready-built timer of another number is refused.
const Protocol = 6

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
	Cores       []int   // those it may use, the best first
	CPUQuota    float64 // the cores' worth of time that it may use; 0 for no limit
	CanPin      bool
}

// Request is a line from the harness. Beside Slot one field is set, and a [Reply] with the same Slot answers it.
type Request struct {
	// Slot has one request at a time, and several slots work at once. Only Put and Run use another than 0.
	Slot int `json:",omitempty"`

	Load   *Load  `json:",omitempty"`
	Enter  *Enter `json:",omitempty"`
	Setup  *Setup `json:",omitempty"`
	Put    *Put   `json:",omitempty"`
	Run    *Run   `json:",omitempty"`
	Survey bool   `json:",omitempty"` // watch the cores for a moment

	line *Line // holds its payload
}

// Enter moves the timer inside an image's entry point, if that runs its arguments. It precedes Setup.
type Enter struct {
	Command  []string // empty to start the second timer directly
	Env      []string
	Secrets  secret.Set
	Required bool // it is known to run its arguments, so anything else is a fault
	// UnlessItKnows is a first argument. A script that tests for it is left alone: it would do something else with it.
	UnlessItKnows string
}

// EntryPatience is how long an entry point may take to set up.
const EntryPatience = 4 * time.Minute

// Setup holds for every run.
type Setup struct {
	Command      []string // checked and digested; started only if the function stays up
	BeforeEach   []string // only digested
	Worker       bool
	Dir          string
	Env          []string
	Cores        []int // pin to these
	MemoryBytes  int64 // fail a run that holds more
	GPUs         int   // at least this many must be present
	Devices      []string
	SuccessCodes []int      // of a timed process; empty for 0 alone
	Secrets      secret.Set // to mask, beside those that the timer finds

	Service      *Service      // the function is an HTTP server: Command, or with none one that is running
	Lambda       *Lambda       // the function is a Lambda runtime
	StartTimeout time.Duration // for either to be ready
	SparesMemory bool          // no copy of the function may sit idle during a window of load
}

func (s *Setup) resident() bool { return s.Worker || s.Service != nil || s.Lambda != nil }

// PortPlaceholder stands for a server's port in its command and environment.
const PortPlaceholder = "{port}"

// Service is where an HTTP server listens.
type Service struct {
	Host   string
	IP     []byte // if Host is one; nil for either loopback address
	Port   int    // 0 for a free one
	TLS    bool
	Ready  *HTTPRequest // succeeds once it is ready; nil if an open port will do
	Timing string       // the Server-Timing metric that is a call's time
}

// HTTPRequest is a request but for what only the timer knows.
type HTTPRequest struct {
	Method   string
	Head     []string // without Content-Length and the blank line; the port goes between the parts
	Body     []byte   `json:",omitempty"`
	BodyFile string   `json:",omitempty"`
}

// Lambda is what a runtime is told of its function.
type Lambda struct{ MemoryBytes int64 }

// Put makes a folder, link or file in the timer's scratch folder. A file's bytes follow the line.
type Put struct {
	Name     string
	Mode     fs.FileMode
	Link     string `json:",omitempty"`
	Bytes    int64
	Modified time.Time
	Content  io.Reader `json:"-"` // where the harness takes those bytes from
}

// Run is one call of the function, or one untimed step.
type Run struct {
	Size       int64           `json:",omitempty"` // for a worker
	Params     json.RawMessage `json:",omitempty"` // for a worker, in place of Size
	Env        []string        `json:",omitempty"` // for a process, over that of the setup
	Command    []string        `json:",omitempty"` // empty for a function that stays up
	Untimed    bool            `json:",omitempty"` // what it leaves running lives until the timer ends
	Timeout    time.Duration   `json:",omitempty"` // 0 for none
	Dir        string          `json:",omitempty"`
	File       string          `json:",omitempty"`
	Input      []byte          `json:",omitempty"` // JSON
	KeepOutput bool            `json:",omitempty"`
	Unwatched  bool            `json:",omitempty"` // nobody asks what it used of the machine
	HTTP       *HTTPRequest    `json:",omitempty"`

	watched bool // its use of the machine is read
	loaded  bool // it is one of a window's
	terse   bool // if it fails, nobody will read the cause
}

// Load is a window of steady load.
type Load struct {
	Runs        []Run // one for each slot, or one for all
	Concurrency int
	// The window lasts until it has both.
	Duration time.Duration
	Calls    int
	Warmup   time.Duration // of a new copy, after its first call
	Shares   []float64     // at which to give quantiles
}

// Window answers a [Load].
type Window struct {
	Seconds                 float64
	Calls, Failed, TimedOut int
	Cause                   string // of the first failure
	Latency, FirstByte      Times
	PeakBytes               int64
	Others                  float64 // the share of the function's cores that other programs took
	OwnCores                float64 // the cores' worth of time that the timer used
	Threads                 int     // that it had
}

// Times are in seconds, and zero when there are none.
type Times struct {
	Mean      float64
	Quantiles []float64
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
	Slot int `json:",omitempty"`

	Fault   string `json:",omitempty"` // the request could not be carried out, which says nothing about the function
	Digest  string `json:",omitempty"` // for Setup: of the program's files
	Path    string `json:",omitempty"` // for Put
	Entered *Hello `json:",omitempty"` // for Enter: from the timer that has taken over

	Busy map[int]float64 `json:",omitempty"` // for Survey: the share of time in which each core worked

	Failure   Failure       `json:",omitempty"`
	Reason    string        `json:",omitempty"` // holds nothing that the function printed
	Cause     string        `json:",omitempty"` // Reason, and what it printed
	Cold      bool          `json:",omitempty"` // the function was started for this run
	Wall      time.Duration `json:",omitempty"`
	CPU       time.Duration `json:",omitempty"`
	Waited    time.Duration `json:",omitempty"` // of Wall, for cores that other work had; 0 if it cannot be known
	Stolen    time.Duration `json:",omitempty"` // of Wall, by a hypervisor
	Reported  float64       `json:",omitempty"` // seconds, by the function's own account
	Joules    float64       `json:",omitempty"` // likewise
	PeakBytes int64         `json:",omitempty"`
	HeldBytes int64         `json:",omitempty"` // by a function that stays up, after the call
	Spoiled   bool          `json:",omitempty"` // the function changed its input, so the copy is gone

	FirstByte   time.Duration `json:",omitempty"`
	Body        []byte        `json:",omitempty"` // the output, if the run asked to keep it
	ContentType string        `json:",omitempty"`
	Notice      string        `json:",omitempty"` // what went wrong outside any call
	Window      *Window       `json:",omitempty"` // for Load

	Line *Line `json:"-"` // holds its Body, in the harness

	fatal bool // the server has died
}
