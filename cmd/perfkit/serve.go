package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/schedule/gateway"
	"github.com/perfkit/perfkit/segment"
)

const tokenVariable = "PERFKIT_TOKEN"

func serveCommand() *cli.Command {
	specFlags := slices.DeleteFunc(measuringFlags(), func(f cli.Flag) bool {
		return !slices.Contains([]string{"name", "worker", "image", "prepare", "timeout"}, f.Names()[0])
	})
	return &cli.Command{
		Name:      "serve",
		Usage:     "answer HTTP requests with the targets that a plan chooses",
		ArgsUsage: "[PLAN [FN… | -- COMMAND]]",
		Description: `Starts the plan's minimum instance group and sends each request to the target for its
size, starting more instances on demand. SIGTERM or Ctrl-C finishes the requests in
hand and stops everything.

    perfkit serve plan.json ./nbody --log calls.csv
    curl -d '{"size": 4096, "input": {"seed": 7}}' localhost:8080/functions/nbody`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "listen", Value: "127.0.0.1:8080", Usage: "`HOST:PORT`; any but loopback needs a token"},
			&cli.StringFlag{Name: "token-file", Usage: "require the bearer token in `FILE` (default: $" + tokenVariable + ")", TakesFile: true},
			&cli.StringFlag{Name: "log", Usage: "append each call to `FILE`, a CSV that fit and compare read", TakesFile: true},
			&cli.StringFlag{Name: "max-body", Value: units.Size(gateway.DefaultBodyBytes), Usage: "refuse a body above `BYTES`"},
			&cli.StringFlag{Name: "drain", Value: "60s", Usage: "on a signal, give requests `TIME` to finish"},
		}, limitFlags("", gateway.DefaultInstances, gateway.DefaultQueue), specFlags),
		Action: runServe,
	}
}

func runServe(c *cli.Context) (err error) {
	opts, err := gatewayOptions(c)
	if err != nil {
		return err
	}
	drain, err := parsed(c, "drain", units.ParseSeconds)
	if err != nil {
		return err
	}
	plan, specs, err := planAndSpecs(c)
	if err != nil {
		return err
	}
	listener, err := listen(c, opts.Token)
	if err != nil {
		return err
	}
	defer listener.Close()
	if path := c.String("log"); path != "" {
		log, err := formats.OpenLog(path)
		if err != nil {
			return err
		}
		defer log.Close()
		opts.Record = recorder(log, opts.Warn)
	}
	stop, abort, release := shutdownSignals(c.Context, units.Duration(drain))
	defer release()

	note(c, "Building, and starting the minimum instance group")
	backend, served, err := gateway.OpenSpecs(stop, plan, specs)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, backend.Close()) }()
	g, err := gateway.New(stop, served, backend, opts)
	if err != nil {
		return err
	}
	if left := len(plan.Functions) - len(served.Functions); left > 0 {
		warn(c, "%d of the plan's functions have no spec among the arguments, and are not served", left)
	}
	if err := announce(c, served, "http://"+listener.Addr().String(), opts.Token); err != nil {
		return errors.Join(err, g.Close())
	}
	return g.Serve(stop, abort, listener)
}

func gatewayOptions(c *cli.Context) (opts gateway.Options, err error) {
	if opts.Limits, err = limitsOf(c); err != nil {
		return opts, err
	}
	if opts.BodyBytes, err = parsed(c, "max-body", units.ParseSize); err != nil {
		return opts, err
	}
	opts.Token = strings.TrimSpace(os.Getenv(tokenVariable))
	_ = os.Unsetenv(tokenVariable) // functions would inherit it
	if path := c.String("token-file"); path != "" {
		token, err := input.ReadFile(path)
		if err != nil {
			return opts, err
		}
		if opts.Token = strings.TrimSpace(string(token)); opts.Token == "" {
			return opts, input.At(path, 0, "the token file is empty")
		}
	}
	var printing sync.Mutex
	opts.Warn = func(err error) {
		printing.Lock()
		defer printing.Unlock()
		warn(c, "%v", err)
	}
	return opts, opts.Check()
}

// planAndSpecs reads the first argument as a plan, and the rest as profile reads its own.
func planAndSpecs(c *cli.Context) (*segment.Plan, []*profile.Spec, error) {
	args := c.Args().Slice()
	if len(args) == 0 || args[0] == "--" {
		args = append([]string{planFile}, args...)
	}
	plan, err := segment.Load(inFolder(args[0], planFile))
	if err != nil {
		return nil, nil, err
	}
	rest := flag.NewFlagSet("", flag.ContinueOnError)
	_ = rest.Parse(append([]string{"--"}, args[1:]...)) // nothing after "--" can be a bad flag
	specs, err := specsOf(cli.NewContext(c.App, rest, c))
	return plan, specs, err
}

func listen(c *cli.Context, token string) (net.Listener, error) {
	address, err := gateway.Resolve(c.String("listen"), token)
	if err != nil {
		return nil, err
	}
	if !address.IP.IsLoopback() {
		warn(c, "the gateway speaks plain HTTP, so the token crosses the network unencrypted: put a TLS proxy in front of it")
	}
	return net.ListenTCP("tcp", address)
}

// recorder keeps serving when the log cannot be written, and says so once.
func recorder(log *formats.Log, warn func(error)) func(string, string, datasets.Sample) {
	var once sync.Once
	return func(function, target string, sample datasets.Sample) {
		if err := log.Append(function, target, sample); err != nil {
			once.Do(func() { warn(errors.Join(errors.New("calls are missing from the log"), err)) })
		}
	}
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

// firstCall is a command that makes a request which the plan can serve. It names the token without showing it.
func firstCall(plan *segment.Plan, address, token string) string {
	header := ""
	if token != "" {
		header = `-H "Authorization: Bearer $` + tokenVariable + `" `
	}
	for _, f := range plan.Functions {
		for _, s := range f.Segments {
			if s.Target != "" {
				return fmt.Sprintf(`curl %s-d '{"size": %d}' %s`, header, s.Min, shellWord(address+"/functions/"+url.PathEscape(f.Name)))
			}
		}
	}
	return ""
}

func announce(c *cli.Context, plan *segment.Plan, address, token string) error {
	document := struct {
		URL       string   `json:"url"`
		Functions []string `json:"functions"`
	}{URL: address}
	for _, f := range plan.Functions {
		document.Functions = append(document.Functions, f.Name)
	}
	defer wrote(c, "", firstCall(plan, address, token))
	return printResult(c, document, func(w io.Writer) error {
		for _, f := range plan.Functions {
			lowest, highest := f.Domain()
			say(w, "POST %s/functions/%s for sizes %s..%s, on %s", address, f.Name, units.Size(lowest), units.Size(highest), strings.Join(candidateTypes(f), ", "))
		}
		say(w, "Listening on %s, with /healthz and /metrics. Ctrl-C drains and stops.", address)
		return nil
	})
}
