package text

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/eet/sizing"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/segment"
)

// Imported gives a row to each of the first 40 curves.
func Imported(w io.Writer, curves []datasets.Extent) error {
	const mostListed = 40
	inputs := "sizes"
	if slices.ContainsFunc(curves, func(c datasets.Extent) bool { return c.Params != nil }) {
		inputs = "points"
	}
	t := terminal.NewTable("function", "target", "runs", "failed", inputs, "from", "to", "fastest", "slowest")
	for _, c := range curves[:min(len(curves), mostListed)] {
		cells := []string{c.Function, c.Target, strconv.Itoa(c.Runs), strconv.Itoa(c.Failed), strconv.Itoa(c.Sizes)}
		if c.Runs > 0 {
			from, to := units.Size(c.MinSize), units.Size(c.MaxSize)
			if c.Params != nil {
				from = strings.Join(list.Map(c.Params, func(p datasets.Param) string { return units.Size(p.Min) }), ",")
				to = strings.Join(list.Map(c.Params, func(p datasets.Param) string { return units.Size(p.Max) }), ",")
			}
			cells = append(cells, from, to, units.Seconds(c.MinSeconds), units.Seconds(c.MaxSeconds))
		}
		t.Add(cells...)
	}
	if len(curves) > mostListed {
		defer say(w, "and %d more curves, which the JSON lists", len(curves)-mostListed)
	}
	several := list.Where(curves[:min(len(curves), mostListed)], func(c datasets.Extent) bool { return c.Params != nil })
	for _, own := range slices.Backward(list.GroupBy(several, func(c datasets.Extent) string { return c.Function })) {
		defer say(w, "The parameters of %s are %s.", own[0].Function, strings.Join(own[0].Params.Names(), ","))
	}
	return t.Write(w)
}

// Profile says how far each curve was measured, and why measuring stopped.
func Profile(w io.Writer, curves []profile.Summary) error {
	inputs := "sizes"
	if slices.ContainsFunc(curves, func(c profile.Summary) bool { return c.Params != nil }) {
		inputs = "points"
	}
	t := terminal.NewTable("function", "target", "domain", inputs, "runs", "took", "cold start", "error", "stopped")
	for _, c := range curves {
		t.Add(c.Function, c.Target, profiledDomain(c), strconv.Itoa(len(c.Sizes)+c.Points), strconv.Itoa(c.Runs),
			units.Seconds(c.WallSeconds), units.Seconds(c.ColdStartSeconds), accuracyText(c.Accuracy), c.Stopped)
	}
	err := t.Write(w)
	for _, c := range curves {
		if c.QueueWaitSeconds > 0 {
			say(w, "%s on %s waited %s in the queue.", c.Function, c.Target, units.Seconds(c.QueueWaitSeconds))
		}
		if c.Disturbance.Busy() {
			say(w, "%s on %s met a busy machine: %s.", c.Function, c.Target, c.Disturbance)
		}
		if c.Simulated != "" {
			say(w, "%s on %s is simulated: %s", c.Function, c.Target, c.Simulated)
		}
	}
	return cmp.Or(err, saturation(w, curves))
}

func profiledDomain(c profile.Summary) string {
	if c.MaxSize > 0 {
		return units.Size(c.MinSize) + ".." + units.Size(c.MaxSize)
	}
	ranges := list.Map(c.Params, func(p datasets.Param) string { return units.Size(p.Min) + ".." + units.Size(p.Max) })
	return cmp.Or(strings.Join(ranges, " × "), "-")
}

// saturation says what one instance carries, if any curve was measured under load.
func saturation(w io.Writer, curves []profile.Summary) error {
	if !slices.ContainsFunc(curves, func(c profile.Summary) bool { return c.Saturation != nil }) {
		return nil
	}
	t := terminal.NewTable("function", "target", "size", "saturates at", "throughput", "latency")
	for _, c := range curves {
		for _, s := range c.Saturation {
			calls := fmt.Sprintf("%d in flight", s.Concurrency)
			if !s.Reached {
				calls = "over " + calls
			}
			t.Add(c.Function, c.Target, units.Size(s.Size), calls, units.Rate(s.Throughput), units.Seconds(s.Seconds))
		}
	}
	fmt.Fprintln(w)
	return t.Write(w)
}

// Run gives a profile, its plan, which may be nil, and the HEET of one machine of each type.
func Run(w io.Writer, curves []profile.Summary, plan *segment.Plan, heet *sizing.Assessment) error {
	err := Profile(w, curves)
	fmt.Fprintln(w)
	if plan == nil {
		say(w, "There is no objective, so there is no plan: add `objective` to the spec.")
	} else if err := segments(w, plan); err != nil {
		return err
	}
	machines := strings.Join(heet.System.Matrix.MachineTypes, ", ")
	if heet.HEETSeconds != nil {
		say(w, "\nWith one machine of each target (%s), an even mix of the matrix's %s runs at %s. "+
			"HEET is %s: the time of a task on as many equal machines with that throughput.",
			machines, counted(len(heet.Mix), "task type"), units.Rate(heet.Throughput), units.Seconds(*heet.HEETSeconds))
	} else {
		say(w, "\nThere is no HEET score: none of %s can run every task type of the matrix.", machines)
	}
	return err
}

func accuracyText(accuracy float64) string {
	if accuracy == 0 {
		return "-"
	}
	return units.Percent(accuracy)
}

// How often progress is shown: redrawn on a terminal, and as new lines in a log.
const (
	redrawInterval = 100 * time.Millisecond
	logInterval    = 10 * time.Second
)

// Progress is a [profile.Watcher] that shows a line for each target of the function being profiled.
type Progress struct {
	w       io.Writer
	live    *terminal.Live // nil when w is not a terminal
	targets []profile.Status
	shown   time.Time
}

// NewProgress redraws its lines in place if w is a terminal.
func NewProgress(w io.Writer) *Progress { return &Progress{w: w, live: terminal.NewLive(w)} }

// Erase clears the lines from a terminal, to make way for other text.
func (p *Progress) Erase() {
	if p.live != nil {
		p.live.Draw()
	}
}

// Step implements [profile.Watcher].
func (p *Progress) Step(text string) {
	p.Erase()
	say(p.w, "%s", text)
}

// Status implements [profile.Watcher].
func (p *Progress) Status(status profile.Status) {
	if len(p.targets) == 0 || p.targets[0].Function != status.Function {
		p.Step("Measuring " + status.Function)
		p.targets, p.shown = nil, time.Now()
	}
	i, found := slices.BinarySearchFunc(p.targets, status, func(a, b profile.Status) int { return a.Index - b.Index })
	if !found {
		p.targets = slices.Insert(p.targets, i, profile.Status{})
	}
	// The call that follows a new size may be a long one, so that is always shown.
	resized := p.targets[i].Size < status.Size || p.targets[i].At != status.At
	p.targets[i] = status
	switch waited := time.Since(p.shown); {
	case p.live != nil && (resized && waited > redrawInterval/5 || waited > redrawInterval || status.Runs == 0):
		p.live.Draw(p.lines()...)
	case p.live == nil && waited > logInterval:
		say(p.w, "%s", strings.Join(p.lines(), "\n"))
	default:
		return
	}
	p.shown = time.Now()
}

func (p *Progress) lines() (lines []string) {
	const mostShown = 16 // more would scroll a terminal, and could not be redrawn
	shown := p.targets
	if len(shown) > mostShown {
		shown = list.Where(shown, func(status profile.Status) bool { return running(status) != "" })
	}
	unfinished := len(shown)
	shown = shown[:min(unfinished, mostShown)]
	width, nowWidth := 0, 14
	for _, status := range shown {
		width, nowWidth = max(width, len(status.Target)), max(nowWidth, len(running(status)))
	}
	for _, status := range shown {
		now, inputs := running(status), "sizes"
		left := "about " + units.Seconds(max(1, float64(int(status.SecondsLeft)))) + " left"
		if now == "" {
			now, left = "done", status.Stopped
		} else if status.Concurrency > 0 {
			left = fmt.Sprintf("%d in flight", status.Concurrency)
		}
		if status.Params != nil {
			inputs = "points"
		}
		lines = append(lines, fmt.Sprintf("  %-*s  %-*s %5d runs at %2d %s   error %-5s  %s",
			width, status.Target, nowWidth, now, status.Runs, status.Sizes, inputs, accuracyText(status.Accuracy), left))
	}
	if len(shown) < len(p.targets) {
		lines = append(lines, fmt.Sprintf("  %d of %d targets are done", len(p.targets)-unfinished, len(p.targets)))
	}
	return lines
}

// running names the size or point about to run, and is empty for a target that has stopped.
func running(status profile.Status) string {
	point := status.At
	if status.Params == nil {
		point[0] = status.Size
	}
	if point[0] == 0 {
		return ""
	}
	return units.Point(status.Params.Names(), point[:])
}
