package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// subject is a server, and the sizes of the grid on it.
type subject struct {
	name     string
	resource string
	sizes    []int64
	listed   bool // it has no other sizes
	command  func(dir, port string, sizes []int64) (*exec.Cmd, error)
}

// On much larger files it is wrk that saturates, and not nginx.
var subjects = []subject{
	{"nginx", "/{size}", []int64{64, 256, 1 << 10, 4 << 10, 16 << 10}, true, nginx},
	{"slots", "/work?n={size}", []int64{100, 200, 400, 800, 1600}, false, slots},
}

func nginx(dir, port string, sizes []int64) (*exec.Cmd, error) {
	const configuration = `daemon off; master_process off; pid pid; events {}
		http { access_log off; sendfile on; server { listen 127.0.0.1:%s; root .; } }`
	err := os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, configuration, port), 0o644)
	for _, size := range sizes {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, strconv.FormatInt(size, 10)), make([]byte, size), 0o644))
	}
	return exec.Command("nginx", "-p", dir, "-c", "nginx.conf", "-e", "stderr"), err
}

func slots(dir, port string, _ []int64) (*exec.Cmd, error) {
	program := filepath.Join(dir, "server")
	build := exec.Command("go", "build", "-o", program, "github.com/perfkit/perfkit/cmd/perfkit/testdata/server")
	build.Stderr = os.Stderr
	return exec.Command(program, "-port", port, "-slots", "4", "-base", "2ms", "-unit", "10us"), build.Run()
}

func (b *bench) startServer() (stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := listener.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	server, err := b.command(b.dir, port, b.sizes)
	server.Stderr, b.url = os.Stderr, "http://"+address+b.resource
	if err := errors.Join(err, listener.Close()); err != nil {
		return nil, err
	}
	if err := server.Start(); err != nil {
		return nil, err
	}
	stop = func() { _, _ = server.Process.Signal(syscall.SIGTERM), server.Wait() }
	for range 1000 {
		if conn, err := net.Dial("tcp", address); err == nil {
			return stop, conn.Close()
		}
		time.Sleep(10 * time.Millisecond)
	}
	stop()
	return nil, errors.New("its port did not open")
}

// figures are what a run found, in seconds and calls a second.
type figures struct{ mean, median, throughput float64 }

var wrkReport = regexp.MustCompile(`(?s) 50% +(\S+).*Requests/sec: +(\S+)`)

func (b *bench) wrk(size int64, concurrency int, duration time.Duration) (figures, error) {
	url := strings.ReplaceAll(b.url, "{size}", strconv.FormatInt(size, 10))
	out, err := exec.Command("wrk", "--threads=1", fmt.Sprint("--connections=", concurrency), "--latency",
		fmt.Sprintf("--duration=%.0fs", duration.Seconds()), url).CombinedOutput()
	found := wrkReport.FindStringSubmatch(string(out))
	if found == nil || strings.Contains(string(out), "Non-2xx") {
		return figures{}, errors.Join(fmt.Errorf("wrk failed:\n%s", out), err)
	}
	median, medianErr := time.ParseDuration(found[1])
	throughput, err := strconv.ParseFloat(found[2], 64)
	// The mean is by Little's law, since that which wrk prints has made-up calls added for every stall.
	return figures{float64(concurrency) / throughput, median.Seconds(), throughput}, errors.Join(medianErr, err)
}
