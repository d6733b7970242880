// Package harness starts one function on one target and times one call of it.
//
// Every kind of target works alike. A small timer program is started where the
// function runs (as a local process, inside a container, in a Slurm job or behind
// a launcher such as ssh), starts the function, and times it there. The kinds
// differ only in how the timer's stdin and stdout are reached, so starting a
// container or crossing a network is never in a figure, and closing that stdin,
// on purpose or by dying, ends all that was started.
//
// [Open] builds or pulls what a [Target] needs, [Function.Start] gives an
// [Instance], and [Instance.Call] measures one call and [Instance.Load] many at once.
// A call that times out, crashes or runs out of memory is a [Result]; an error
// means that the target itself is unusable.
// Package profile decides what to call, and package worker helps write functions.
package harness

import (
	"encoding/json"
	"path/filepath"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness/internal/timer"
)

// Target is a function together with one configuration of resources for it.
// With no Image, Dockerfile, Slurm or Launcher it is a local process.
type Target struct {
	Name string `json:"-"`
	Dir  string `json:"-"` // the folder that a local process starts in and that paths are relative to

	// Command is run without a shell. Its words may hold {size}, {dir} and {input}.
	// In an image it replaces an entry point that is the function, and runs inside one that runs its arguments.
	// DefaultCommand is for a target that has neither a Command nor the first kind of entry point.
	Command        []string          `json:",omitempty"`
	DefaultCommand []string          `json:",omitempty"`
	Worker         bool              `json:",omitempty"` // stays up and speaks the line protocol
	Sizeless       bool              `json:",omitempty"` // the size is not added to a Command that lacks it
	BeforeEach     []string          `json:",omitempty"` // runs beside the function, untimed, before every call
	Env            map[string]string `json:",omitempty"`
	Workdir        string            `json:",omitempty"` // where the function starts, on its own machine
	Timeout        time.Duration     `json:",omitempty"` // for a call; 0 means DefaultTimeout
	SuccessCodes   []int             `json:",omitempty"` // exit statuses that mean success; empty for 0 alone

	// Params names the parameters of a function that has several, in the order of [Call.At]. Each is a placeholder
	// {NAME} in place of {size}, also in the Env of a process, and is in a worker's request.
	Params []string `json:",omitempty"`
	// Settings fill their placeholders {NAME} in the commands, the request, Env, Workdir, Image and Dockerfile.
	Settings []datasets.Setting `json:",omitempty"`

	HTTP         *HTTP         `json:",omitempty"`
	Lambda       *Lambda       `json:",omitempty"`
	StartTimeout time.Duration `json:"-"` // for either of those to be ready; 0 means Timeout

	CPUs        int      `json:",omitempty"` // how many cores to pin to; 0 for those of CPUSet
	CPUSet      []int    `json:",omitempty"` // the cores to choose among; nil for all
	MemoryBytes int64    `json:",omitempty"`
	GPUs        GPUs     `json:",omitzero"`
	Devices     []string `json:",omitempty"` // nodes as PATH[:PATH INSIDE[:rwm]], or CDI names

	Image      string    `json:",omitempty"`
	Dockerfile string    `json:",omitempty"`
	Container  Container `json:",omitzero"`
	Slurm      *Slurm    `json:",omitempty"`
	Launcher   []string  `json:",omitempty"` // a prefix that runs a command elsewhere with its stdin attached

	// Unrelated names files to leave out of an image's build context, such as the results.
	Unrelated []string `json:"-"`
	// Spread gives instances that run at once different cores. When nil, all of this program share the
	// cores that were least busy when the first started.
	Spread *CorePool `json:"-"`
}

// DefaultTimeout bounds a call of a target that sets none.
const DefaultTimeout = time.Minute

// Container is how Docker runs a target's image. The zero value is unprivileged and has no network.
type Container struct {
	Host           string           `json:",omitempty"` // an engine's URL, or the name of a Docker context
	Mounts         []Mount          `json:",omitempty"`
	Network        string           `json:",omitempty"`
	Runtime        string           `json:",omitempty"`
	Capabilities   []string         `json:",omitempty"`
	Ulimits        map[string]int64 `json:",omitempty"` // -1 is unlimited
	ShmBytes       int64            `json:",omitempty"`
	Privileged     bool             `json:",omitempty"`
	User           string           `json:",omitempty"` // USER[:GROUP]; empty for the image's
	Groups         []string         `json:",omitempty"` // more groups, such as the one that owns a device
	SkipEntrypoint bool             `json:",omitempty"` // treat the image as if it had none
}

// Mount shows a path of the engine's host inside a container.
type Mount struct {
	Source, Destination string
	ReadOnly            bool
}

// InDocker reports whether a Docker engine runs the target.
func (t Target) InDocker() bool { return t.Slurm == nil && (t.Image != "" || t.Dockerfile != "") }

// resolve makes a path absolute that is relative to the target's folder.
func (t Target) resolve(path string) string {
	if !filepath.IsAbs(path) {
		path, _ = filepath.Abs(filepath.Join(t.Dir, path)) // with no working folder, nothing else works either
	}
	return path
}

// Accelerated reports whether the target takes a GPU or a device, which it may hold while idle.
func (t Target) Accelerated() bool {
	return t.GPUs.atLeast() > 0 || len(t.Devices) > 0 || t.Container.Runtime != ""
}

// Call is one request to a function.
type Call struct {
	Size int64          // 0 for a function of several parameters
	At   datasets.Point // their values
	// Dir or File is an input on this machine. The function gets a copy, which is the same at every call.
	Dir, File string
	// Input goes into a worker's request or to a process's stdin, or replaces a request's body or a Lambda's event.
	// It must be valid JSON, and is not checked.
	Input json.RawMessage
	// KeepOutput asks for a worker's "output", or else a process's stdout or a response's body: as it is if it is
	// JSON, as a string if it is other text, and else as {"base64": "…"}.
	KeepOutput bool
	// Unwatched spares a short call the reading of its CPU time, memory and waits, which the sample may then lack.
	Unwatched bool

	params   []string
	settings []datasets.Setting
}

// CallAt returns the call at a point, for a function of one size or of several parameters.
func CallAt(point datasets.Point) Call {
	if point[1] == 0 {
		return Call{Size: point[0]}
	}
	return Call{At: point}
}

// Point undoes [CallAt].
func (c Call) Point() datasets.Point {
	if c.Size > 0 {
		return datasets.Point{c.Size}
	}
	return c.At
}

// Sample returns a sample with the call's size or point, and no outcome yet.
func (c Call) Sample() datasets.Sample {
	if c.At[0] == 0 {
		return datasets.Sample{Size: c.Size}
	}
	return datasets.Sample{At: new(c.At)}
}

// Result is how a call went.
type Result struct {
	Sample datasets.Sample // its Detail is never nil
	Cold   bool            // the function was started for this call, or this is the instance's first
	Output json.RawMessage
	// Body is an HTTP or Lambda function's output as it came. ContentType is the former's.
	Body        []byte
	ContentType string
	Warning     string // what went wrong outside any call
	// Reason says why the call failed. Unlike the sample's Cause, it holds nothing that the function printed.
	Reason string

	line *timer.Line
}

// Release lets a later call reuse the memory of Output and Body. It is optional, and may be called once.
func (r Result) Release() {
	if r.line != nil {
		r.line.Release()
	}
}
