// Echo is a worker for the gateway's tests. It answers with its input and its process ids,
// unless the input names a fault.
package main

import (
	"os"
	"time"

	"github.com/perfkit/perfkit/harness/worker"
)

func main() {
	worker.Serve(func(call *worker.Call) error {
		switch string(call.Input) {
		case `"crash"`:
			os.Exit(7)
		case `"hang"`:
			time.Sleep(time.Hour)
		case `"slow"`:
			time.Sleep(500 * time.Millisecond)
		}
		call.Output = map[string]any{"input": call.Input, "pid": os.Getpid(), "parent": os.Getppid(),
			"token": os.Getenv("PERFKIT_TOKEN")}
		return nil
	})
}
