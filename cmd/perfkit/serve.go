package main

import (
	"cmp"
	"context"
	"flag"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/text"
	"github.com/perfkit/perfkit/schedule/gateway"
)

const tokenVariable = "PERFKIT_TOKEN"

func serveCommand() *cli.Command {
	specFlags := slices.DeleteFunc(measuringFlags(), func(f cli.Flag) bool {
		return !slices.Contains([]string{"name", "worker", "image", "url", "prepare", "timeout"}, f.Names()[0])
	})
	return readsTables("price=Spot", &cli.Command{
		Name:      "serve",
		Usage:     "answer HTTP requests with the targets that a plan chooses",
		ArgsUsage: "[PLAN [FN… | -- COMMAND]]",
		Description: `It sends each request to the target that the plan chooses for its input. It keeps the plan's
instances running, and starts more when requests need them. On Ctrl-C or SIGTERM it finishes the requests in hand
and stops.

    perfkit serve plan.json ./nbody --log calls.csv
    curl -d '{"size": 4096, "input": {"seed": 7}}' localhost:8080/functions/nbody
    curl -d '{"params": {"batch": 4, "seq": 300}}' localhost:8080/functions/infer`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "listen", Value: "127.0.0.1:8080",
				Usage: "listen on `HOST:PORT`; an address other than loopback needs a token"},
			fileFlag("token-file", "require the bearer token in `FILE` (default: $"+tokenVariable+")"),
			fileFlag("log", "append each call to `FILE`, a CSV that fit and compare read"),
			fileFlag("prices", "to serve models or results, plan them with the prices in `FILE`"),
			&cli.StringFlag{Name: "max-body", Value: units.Size(gateway.DefaultBodyBytes), Usage: "refuse a body above `BYTES`"},
			&cli.StringFlag{Name: "drain", Value: "60s", Usage: "on a signal, give requests `TIME` to finish"},
		}, limitFlags("", gateway.DefaultInstances, gateway.DefaultQueue), specFlags),
		Action: runServe,
	})
}

// runServe opens the first argument for its plan, and reads the rest as profile reads its own.
func runServe(c *cli.Context) error {
	args := c.Args().Slice()
	if len(args) == 0 || args[0] == "--" {
		args = append([]string{"."}, args...)
	}
	f := &flagReader{Context: c}
	opts := gateway.RunOptions{Listen: c.String("listen"), Log: c.String("log")}
	opts.Limits, opts.BodyBytes, opts.Token = limitsOf(f), read(f, "max-body", units.ParseSize), tokenOf(f)
	drain := units.Duration(read(f, "drain", units.ParseSeconds))
	files, err := perfkit.Open(f.options(perfkit.Plan), args[0])
	if err := cmp.Or(f.err, err); err != nil {
		return err
	}
	plan, err := planToRun(f, files)
	rest := flag.NewFlagSet("", flag.ContinueOnError)
	_ = rest.Parse(append([]string{"--"}, args[1:]...)) // nothing after "--" can be a bad flag
	specs, specErr := specsOf(cli.NewContext(c.App, rest, c))
	if err := cmp.Or(f.err, err, specErr, checkColumns(c)); err != nil {
		return err
	}
	var printing sync.Mutex
	opts.Warn = func(err error) {
		printing.Lock()
		defer printing.Unlock()
		warn(c, "%v", err)
	}
	opts.Ready = func(e gateway.Endpoint) error {
		header := ""
		if opts.Token != "" {
			header = `-H "Authorization: Bearer $` + tokenVariable + `" ` // names the token without showing it
		}
		defer wrote(c, "", text.FirstCall(e.Plan, e.URL, header, gateway.Request))
		return printResult(c, e, func(w io.Writer) error { return text.Gateway(w, e.Plan, e.URL) })
	}
	stop, abort, release := shutdownSignals(c.Context, drain)
	defer release()
	note(c, "Building, and starting the instances that stay running")
	return gateway.Run(stop, abort, plan, specs, opts)
}

func tokenOf(f *flagReader) string {
	token := os.Getenv(tokenVariable)
	_ = os.Unsetenv(tokenVariable) // functions would inherit it
	if path := f.String("token-file"); path != "" {
		token = string(read(f, "token-file", input.ReadFile))
		f.refuse(strings.TrimSpace(token) == "", "%s: the token file is empty", path)
	}
	return strings.TrimSpace(token)
}

// shutdownSignals returns a context that the first signal ends, and one that a second ends, or the time to drain.
func shutdownSignals(parent context.Context, drain time.Duration) (stop, abort context.Context, release func()) {
	stop, stopNow := context.WithCancel(parent)
	abort, abortNow := context.WithCancel(parent)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer abortNow()
		<-signals
		stopNow()
		select {
		case <-signals:
		case <-time.After(drain):
		}
		signal.Stop(signals) // a third ends perfkit at once
	}()
	return stop, abort, func() { signal.Stop(signals); close(signals) }
}
