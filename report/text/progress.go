package text

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/profile"
)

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
	if status.Params == nil {
		return "size " + units.RoundingLike(point[0]).Down(point[0])
	}
	return units.Point(status.Params.Names(), point[:])
}
