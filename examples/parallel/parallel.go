// Package parallel spreads the examples' loops over the cores that their target has.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls body on runs of at most grain indexes that together cover 0 to n-1.
// It uses as many goroutines as GOMAXPROCS, which perfkit sets from a target's cpus.
func For(n, grain int, body func(from, to int)) {
	var next atomic.Int64
	work := func() {
		for {
			from := int(next.Add(int64(grain))) - grain
			if from >= n {
				return
			}
			body(from, min(from+grain, n))
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), (n+grain-1)/grain) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}
