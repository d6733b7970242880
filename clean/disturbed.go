package clean

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
)

// Disturbance sums up how much other work held up a curve's runs. The zero value says that nothing is known.
type Disturbance struct {
	Watched   int     `json:"watched"`             // timed runs whose wait for a core is known
	Waited    float64 `json:"waited"`              // the share of their time in which they waited, or it was stolen
	Stolen    float64 `json:"stolen,omitempty"`    // the part of that share which a hypervisor took
	Disturbed int     `json:"disturbed,omitempty"` // the runs that were held up by more than a little
	SetAside  int     `json:"set_aside,omitempty"` // those of them that gave way to undisturbed runs

	// Unsettled lists the sizes that have only disturbed runs. UnsettledWaited is the share that those runs waited,
	// and TakenOff how much of that wait was taken off their times: what the runs show it to add, from 0 to 1.
	Unsettled       []int64 `json:"unsettled,omitempty"`
	UnsettledPoints int     `json:"unsettled_points,omitempty"` // their number, in its place, with several parameters
	UnsettledWaited float64 `json:"unsettled_waited,omitempty"`
	TakenOff        float64 `json:"taken_off,omitempty"`
	Doubt           float64 `json:"doubt,omitempty"` // the mean of their points'

	// What is known of the machine even where waits were not watched.
	Drift      float64 `json:"drift,omitempty"`        // standard deviation of its log speed over the profile
	WallPerCPU float64 `json:"wall_per_cpu,omitempty"` // the runs' wall time, less known waits, over their CPU time
}

// Wait returns the share of a run's seconds in which other work had its cores. It is 0 for an undisturbed run,
// and for one that was not watched.
func Wait(s datasets.Sample) float64 {
	const (
		leastShare, mostShare = 0.04, 0.99
		leastSeconds          = 300e-6 // the harness and the kernel hold up a run by less
		wakeUps               = 10e-3  // seconds
	)
	d := s.Detail
	if d == nil || d.WaitedSeconds+d.StolenSeconds < leastSeconds || s.Seconds > d.WallSeconds+leastSeconds {
		return 0 // or its time is from another clock, such as a simulator's
	}
	waited, wall := d.WaitedSeconds+d.StolenSeconds, d.WallSeconds
	// A function that times itself does not see the waits to take its request and to deliver its reply.
	unseen := min(max(0, wall-cmp.Or(s.Seconds, wall)), waited, wakeUps)
	if share := (waited - unseen) / (wall - unseen); share >= leastShare && waited-unseen >= leastSeconds {
		return min(share, mostShare)
	}
	return 0
}

// LessWait returns a run's seconds less its [Wait]: about the least that it would have taken on an idle machine.
// A time for part of the call, such as a device's, is left alone: one run cannot show that waits add to it.
func LessWait(s datasets.Sample) float64 {
	if wait := Wait(s); wait > 0 && isWholeCall(&s) {
		return s.Seconds * (1 - wait)
	}
	return s.Seconds
}

func isWholeCall(s *datasets.Sample) bool {
	const nearly = 0.8
	return s.Seconds > nearly*s.Detail.WallSeconds
}

// stretchOf returns the log of the factor by which a share of waiting lengthens a run, if all of it adds.
func stretchOf(wait float64) float64 { return -math.Log1p(-wait) }

// Watch sums up the samples' waits. What cleaning makes of them is left out.
func Watch(samples []datasets.Sample) (d Disturbance) {
	var seconds, wall, cpu float64
	for i := range samples {
		s := &samples[i]
		if s.Detail == nil || !isTimed(s) {
			continue
		}
		if s.Detail.CPUSeconds > 0 && s.Seconds > s.Detail.WallSeconds/2 && s.Seconds < 2*s.Detail.WallSeconds {
			wall, cpu = wall+s.Detail.WallSeconds*(1-Wait(*s)), cpu+s.Detail.CPUSeconds
			d.WallPerCPU = wall / cpu
		}
		if s.Detail.WaitedSeconds > 0 {
			d.Watched, seconds = d.Watched+1, seconds+s.Seconds
			if wait := Wait(*s); wait > 0 {
				d.Disturbed, d.Waited = d.Disturbed+1, d.Waited+wait*s.Seconds
				d.Stolen += wait * s.Seconds * s.Detail.StolenSeconds / (s.Detail.WaitedSeconds + s.Detail.StolenSeconds)
			}
		}
	}
	if d.Disturbed > 0 {
		d.Waited, d.Stolen = d.Waited/seconds, d.Stolen/seconds
	}
	return d
}

// giveWay sets aside the disturbed runs of each size that has undisturbed ones. Those that must stay lose the time
// that their wait added, and leave their size in doubt.
func (d *Disturbance) giveWay(groups []group) {
	const (
		indirect = 0.12 // of the stretch: what the wait does not show, such as caches that others emptied
		sure     = 0.15
	)
	if d.Disturbed == 0 {
		return
	}
	adds, unsure := effectOfWaiting(groups)
	if adds == 0 && unsure < sure {
		*d = Disturbance{Watched: d.Watched, WallPerCPU: d.WallPerCPU} // the waits did not touch its times
		return
	}
	var waited, seconds float64
	for i := range groups {
		g := &groups[i]
		if g.waits == nil {
			continue
		}
		var quiet []float64
		for run, wait := range g.waits {
			if wait == 0 {
				quiet = append(quiet, g.seconds[run])
			}
		}
		if len(quiet) > 0 && !g.stalledBeyond(list.Median(quiet)) {
			d.SetAside, g.seconds = d.SetAside+len(g.seconds)-len(quiet), quiet
			continue
		}
		for run, wait := range g.waits {
			if len(quiet) == 0 {
				waited, seconds = waited+wait*g.seconds[run], seconds+g.seconds[run]
			}
			g.seconds[run] *= math.Exp(-adds * stretchOf(wait))
			g.doubt += math.Hypot(unsure, indirect) * stretchOf(wait) / float64(len(g.waits))
		}
		if len(quiet) == 0 {
			d.Unsettled, d.Doubt = append(d.Unsettled, g.size), d.Doubt+g.doubt
		}
	}
	if len(d.Unsettled) > 0 {
		d.UnsettledWaited, d.TakenOff, d.Doubt = waited/seconds, adds, d.Doubt/float64(len(d.Unsettled))
	}
}

// stalledBeyond reports whether a disturbed run took far longer than its wait explains. That stall is the
// function's own. Long runs are the likelier to be disturbed, so setting such runs aside would hide the slow ones.
func (g *group) stalledBeyond(usual float64) bool {
	const leastSeconds = 1e-3
	for run, wait := range g.waits {
		seconds := g.seconds[run]
		if wait > 0 && seconds*(1-wait)-usual > max(usual, seconds*wait/2, leastSeconds) {
			return true
		}
	}
	return false
}

// WaitAdds returns how much of a [Wait] adds to a run's time in some curves of one function. It is 1 for a function
// that computes, and 0 for one that spins until a device is done or reports another clock than the wall's.
func WaitAdds(curves ...[]datasets.Sample) float64 {
	adds, _ := effectOfWaiting(slices.Concat(list.Map(curves, bySize)...))
	return adds
}

// effectOfWaiting returns [WaitAdds] and its standard error.
// It is the slope of log time against the stretch among the repeats of each size, with a normal prior. A
// function whose times are far below its round trips gets nothing taken off until its repeats call for that.
func effectOfWaiting(groups []group) (adds, unsure float64) {
	const (
		likely, priorError  = 0.7, 0.45
		usualNoise, forRuns = 0.05, 2 // stands in while there are few repeats
		distinct            = 1.5     // standard errors
		leastEffect         = 0.1
	)
	var xx, xy, yy, freedom, prior float64
	var byWall, disturbed int
	for _, g := range groups {
		byWall, disturbed = byWall+g.byWall, disturbed+len(list.Where(g.waits, func(wait float64) bool { return wait > 0 }))
		var x, y, n float64
		for run, wait := range g.waits {
			a, b := stretchOf(wait), math.Log(g.seconds[run]/g.seconds[0])
			x, y, n, xx, xy, yy = x+a, y+b, n+1, xx+a*a, xy+a*b, yy+b*b
		}
		if n > 0 {
			xx, xy, yy, freedom = xx-x*x/n, xy-x*y/n, yy-y*y/n, freedom+n-1
		}
	}
	if 2*byWall > disturbed {
		prior = likely
	}
	noise := (max(0, yy-xy*xy/max(xx, 1e-12)) + forRuns*usualNoise*usualNoise) / (max(0, freedom-1) + forRuns)
	precision := xx/noise + 1/(priorError*priorError)
	adds = (xy/noise + prior/(priorError*priorError)) / precision
	unsure = 1 / math.Sqrt(precision)
	if adds < max(distinct*unsure, leastEffect) {
		return 0, math.Hypot(unsure, max(0, adds))
	}
	return min(adds, 1), unsure
}

// doubtDisturbedSizes gives each point the doubt that disturbed runs leave, and lists the sizes to run again.
// Under a load that stays, a few tries are enough. More are worth it if a long run has since gone undisturbed.
func (r *Result) doubtDisturbedSizes(groups []group, samples []datasets.Sample) {
	const enoughTries, mostTries, negligible, longSeconds = 8, 24, 0.015, 0.02
	calmedDown := func(g group) bool {
		for _, s := range slices.Backward(samples) {
			if g.smallest <= s.Size && s.Size <= g.largest {
				break
			} else if isTimed(&s) && s.Seconds >= min(g.seconds[0], longSeconds) && Wait(s) == 0 {
				return true
			}
		}
		return false
	}
	for _, g := range groups {
		at, kept := r.find(g.size)
		if !kept || g.doubt == 0 {
			continue
		}
		r.Points[at].Doubt = g.doubt
		_, unsettled := slices.BinarySearch(r.Disturbance.Unsettled, g.size)
		if unsettled && g.doubt > negligible && (g.timed < enoughTries || g.timed < mostTries && calmedDown(g)) {
			r.Repeat = append(r.Repeat, g.size)
		}
	}
}
