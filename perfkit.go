// Package perfkit takes a function from its spec to a plan, and opens the files that perfkit writes.
//
// [Run] is the whole pipeline. [Open] takes a run's folder, or any files of results, models, a plan, a matrix
// and prices, and works out from them whatever is asked for. [Compare] finds regressions between two of those.
//
// The stages are packages of their own: profile measures, model fits, segment plans, eet makes
// matrices for schedulers, and report draws them all. Package report/text writes any result for a terminal.
package perfkit
