package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/profile"
)

// How often progress is shown: redrawn on a terminal, and as new lines in a log.
const (
	redrawInterval = 100 * time.Millisecond
	logInterval    = 10 * time.Second
)

// progress shows a line for each target of the function being profiled.
type progress struct {
	c       *cli.Context
	live    *terminal.Live // nil when stderr is not a terminal
	targets []profile.Status
	shown   time.Time
}

func newProgress(c *cli.Context) *progress {
	p := &progress{c: c}
	if !c.Bool("quiet") {
		p.live = terminal.NewLive(c.App.ErrWriter)
	}
	return p
}

func (p *progress) Step(text string) {
	p.erase()
	note(p.c, "%s", text)
}

func (p *progress) Status(status profile.Status) {
	if len(p.targets) == 0 || p.targets[0].Function != status.Function {
		p.Step("Measuring " + status.Function)
		p.targets, p.shown = nil, time.Now()
	}
	i, found := slices.BinarySearchFunc(p.targets, status, func(a, b profile.Status) int { return a.Index - b.Index })
	if !found {
		p.targets = slices.Insert(p.targets, i, profile.Status{})
	}
	// The call that follows a new size may be a long one, so that is always shown.
	resized := p.targets[i].Size < status.Size
	p.targets[i] = status
	switch waited := time.Since(p.shown); {
	case p.live != nil && (resized && waited > redrawInterval/5 || waited > redrawInterval || status.Runs == 0):
		p.live.Draw(p.lines()...)
	case p.live == nil && waited > logInterval:
		note(p.c, "%s", strings.Join(p.lines(), "\n"))
	default:
		return
	}
	p.shown = time.Now()
}

func (p *progress) lines() (lines []string) {
	width := 0
	for _, status := range p.targets {
		width = max(width, len(status.Target))
	}
	for _, status := range p.targets {
		now, left := "size "+units.Size(status.Size), "about "+units.Seconds(max(1, float64(int(status.SecondsLeft))))+" left"
		if status.Size == 0 {
			now, left = "done", status.Stopped
		}
		lines = append(lines, fmt.Sprintf("  %-*s  %-14s %5s runs at %2d sizes   error %-5s  %s",
			width, status.Target, now, strconv.Itoa(status.Runs), status.Sizes, accuracyText(status.Accuracy), left))
	}
	return lines
}

func (p *progress) erase() {
	if p.live != nil {
		p.live.Draw()
	}
}

func accuracyText(accuracy float64) string {
	if accuracy == 0 {
		return "-"
	}
	return units.Percent(accuracy)
}
