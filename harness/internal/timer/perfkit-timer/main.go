// Perfkit-timer is the static program that perfkit places beside a function in a
// container or on another machine. Release archives ship it ready-built.
package main

import "github.com/perfkit/perfkit/harness/internal/timer"

func main() { timer.Main() }
