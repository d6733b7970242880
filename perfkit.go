// Package perfkit takes a function from its spec to a plan, and opens the files that perfkit writes.
//
// The stages are packages of their own: profile measures, model fits, segment plans, eet makes
// matrices for schedulers, and report draws them all.
package perfkit
