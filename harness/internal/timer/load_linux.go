package timer

import (
	"bytes"
	"strconv"
	"time"
)

// tick is the unit of /proc/stat, on every architecture that Go has.
const tick = 10 * time.Millisecond

// coreTime is what one core has spent since the machine started.
type coreTime struct{ idle, stolen time.Duration }

// reading is the state of every core at one moment.
type reading struct {
	at    time.Time
	cores map[int]coreTime
	own   time.Duration // CPU time of the function's finished runs
}

// parseCoreTimes reads /proc/stat.
func parseCoreTimes(stat []byte) map[int]coreTime {
	const idle, ioWait, steal = 4, 5, 8 // columns
	cores := map[int]coreTime{}
	for line := range bytes.Lines(stat) {
		if !bytes.HasPrefix(line, []byte("cpu")) {
			break
		}
		fields := bytes.Fields(line)
		if core, err := strconv.Atoi(string(fields[0][len("cpu"):])); err == nil && len(fields) > steal {
			column := func(i int) time.Duration { return time.Duration(leadingNumber(fields[i])) * tick }
			cores[core] = coreTime{column(idle) + column(ioWait), column(steal)}
		}
	}
	return cores
}

// loadSince returns the load on some cores between an earlier reading and this one. It goes by their idle time,
// which kernels measure, and not by their busy time, which most only sample.
func (r reading) loadSince(earlier reading, cores []int) load {
	var busy, stolen, all time.Duration
	for _, core := range cores {
		if now, known := r.cores[core]; known {
			all += r.at.Sub(earlier.at)
			busy += r.at.Sub(earlier.at) - (now.idle - earlier.cores[core].idle)
			stolen += now.stolen - earlier.cores[core].stolen
		}
	}
	others := busy - stolen - (r.own - earlier.own) - tick // a tick can be lost to rounding
	return load{
		others: float64(max(0, others)) / float64(max(all, 1)),
		stolen: float64(max(0, stolen)) / float64(max(busy, stolen+tick)),
	}
}

// gauge follows the load on the cores. Reading it costs more than a short run, and it counts in ticks, so it is
// read only now and then.
type gauge struct {
	procReader
	stat         uintptr
	older, newer reading
	own          time.Duration
}

const gaugeInterval = 5 * tick

// refresh takes a reading if the last is old, and reports whether it did.
func (g *gauge) refresh() bool {
	now := time.Now()
	if now.Sub(g.newer.at) < gaugeInterval {
		return false
	}
	if g.newer.at.IsZero() {
		g.stat = openProc("/proc/stat")
	}
	g.older, g.newer = g.newer, reading{now, parseCoreTimes(g.reread(g.stat)), g.own}
	return !g.older.at.IsZero()
}

// leadingNumber reads the digits that text starts with.
func leadingNumber(text []byte) (n int64) {
	for _, c := range text {
		if c < '0' || c > '9' {
			break
		}
		n = 10*n + int64(c-'0')
	}
	return n
}

// survey watches the cores for a moment, and returns the share of it in which each was busy.
func survey() map[int]float64 {
	read := func() reading { return reading{at: time.Now(), cores: parseCoreTimes(readProc("/proc/stat"))} }
	before := read()
	time.Sleep(gaugeInterval)
	after, busy := read(), map[int]float64{}
	for core := range after.cores {
		busy[core] = after.loadSince(before, []int{core}).others
	}
	return busy
}
