package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/model/concurrency"
	"github.com/perfkit/perfkit/profile"
)

// trial profiles a server whose calls sleep in one of its slots, and then loads it with a client of its own.
type trial struct {
	Root       string // of the repository
	Slots      int
	Base, Unit string // a call's time, and that of each unit of size
	Budget     string
	Calls      int // that each caller makes at a point
}

type point struct {
	concurrency.Prediction
	Seen datasets.Load
}

func (p point) miss() float64 { return p.Seconds/p.Seen.Latency.Mean - 1 }

func (t trial) run(ctx context.Context) (points []point, err error) {
	dir, err := os.MkdirTemp("", "perfkit-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	command := []string{filepath.Join(dir, "server"), "-slots", fmt.Sprint(t.Slots), "-base", t.Base, "-unit", t.Unit}
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", command[0], "./cmd/perfkit/testdata/server")
	build.Dir = t.Root
	if out, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the server: %w\n%s", err, out)
	}
	m, err := t.profile(ctx, dir)
	if err != nil {
		return nil, err
	}
	url, stop, err := start(ctx, command)
	if err != nil {
		return nil, err
	}
	defer stop()
	for _, size := range []int64{100, 700, 3000} {
		for _, callers := range []int{3, 7, 11, 27} {
			p := point{Prediction: m.UnderLoad(size, callers)}
			if p.Reason != "" {
				return nil, fmt.Errorf("size %d with %d in flight has no answer: %s", size, callers, p.Reason)
			}
			p.Seen, err = load(ctx, url, size, callers, max(8, t.Calls*t.Slots/max(callers, t.Slots)))
			if err != nil {
				return nil, err
			}
			points = append(points, p)
		}
	}
	return points, nil
}

func (t trial) profile(ctx context.Context, dir string) (*model.Model, error) {
	text := fmt.Sprintf(`{sizes: 64..4Ki, concurrency: 1..32, budget: %s, objective: 1s,
		command: "./server -slots %d -base %s -unit %s", http: {url: "http://127.0.0.1:{port}/work?n={size}"}}`,
		t.Budget, t.Slots, t.Base, t.Unit)
	if err := os.WriteFile(filepath.Join(dir, "perfkit.yaml"), []byte(text), 0o666); err != nil {
		return nil, err
	}
	spec, err := profile.Load(dir)
	if err != nil {
		return nil, err
	}
	study, err := perfkit.Run(ctx, filepath.Join(dir, "out"), []*profile.Spec{spec}, perfkit.RunOptions{})
	if err != nil {
		return nil, err
	}
	return study.Plan.Models()[0], nil
}

// start runs the server on a free port of the loopback interface.
func start(ctx context.Context, command []string) (url string, stop func(), err error) {
	free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return "", nil, err
	}
	address := free.Addr().(*net.TCPAddr)
	server := exec.CommandContext(ctx, command[0], append(command[1:], "-port", fmt.Sprint(address.Port))...)
	if err := errors.Join(free.Close(), server.Start()); err != nil {
		return "", nil, err
	}
	stop = func() { _, _ = server.Process.Kill(), server.Wait() }
	for range 1000 {
		if conn, err := net.Dial("tcp", address.String()); err == nil {
			return "http://" + address.String(), stop, conn.Close()
		}
		time.Sleep(10 * time.Millisecond)
	}
	stop()
	return "", nil, errors.New("the server did not listen")
}

// load has each caller make calls back to back. Its first and last are left out, as the load is not steady then.
func load(ctx context.Context, url string, size int64, callers, calls int) (datasets.Load, error) {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: callers}, Timeout: time.Minute}
	defer client.CloseIdleConnections()
	times := make([][]float64, callers)
	var all errgroup.Group
	for caller := range callers {
		all.Go(func() error {
			for range calls + 2 {
				began := time.Now()
				reply, err := client.Get(fmt.Sprint(url, "/work?n=", size))
				if err != nil {
					return err
				}
				_, err = io.Copy(io.Discard, reply.Body)
				if err := errors.Join(err, reply.Body.Close(), ctx.Err()); err != nil {
					return err
				}
				times[caller] = append(times[caller], time.Since(began).Seconds())
			}
			times[caller] = times[caller][1 : calls+1]
			return nil
		})
	}
	err := all.Wait()
	latency := datasets.TimesOf(slices.Concat(times...))
	return datasets.Load{
		Size: size, Concurrency: callers, Calls: callers * calls, Seconds: latency.Mean * float64(calls), Latency: latency,
	}, err
}
