// Package parallel spreads the examples' loops over the cores that their target has.
package parallel

import "github.com/perfkit/perfkit/internal/parallel"

// For calls body on runs of at most grain indexes that together cover 0 to n-1.
// It uses as many goroutines as GOMAXPROCS, which perfkit sets from a target's cpus.
func For(n, grain int, body func(from, to int)) {
	parallel.For((n+grain-1)/grain, func(run int) { body(run*grain, min((run+1)*grain, n)) })
}
