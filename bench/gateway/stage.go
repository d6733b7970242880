package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/segment"
)

const longestLine = 2 << 20

// stage is the processes of one run. It keeps the first error.
type stage struct {
	running []*exec.Cmd
	dirs    []string
	err     error
}

func (s *stage) start(words []string) (io.Writer, *bufio.Reader) {
	command := exec.Command(words[0], words[1:]...)
	command.Stderr = os.Stderr
	stdin, inErr := command.StdinPipe()
	stdout, outErr := command.StdoutPipe()
	s.err = cmp.Or(s.err, inErr, outErr, command.Start())
	s.running = append(s.running, command)
	return stdin, bufio.NewReaderSize(stdout, longestLine)
}

// server starts a program that prints its URL as JSON.
func (s *stage) server(words []string) string {
	var address struct{ URL string }
	if _, stdout := s.start(words); s.err == nil {
		s.err = json.NewDecoder(stdout).Decode(&address)
	}
	return address.URL
}

func (s *stage) worker() route { return pipes(s.start(self("worker"))) }

// gateway serves this program in a role, by a made-up plan of one target.
func (s *stage) gateway(perfkit, role string, flags ...string) string {
	dir, dirErr := os.MkdirTemp("", "gateway-")
	s.dirs = append(s.dirs, dir)
	path := filepath.Join(dir, "plan.json")
	plan, err := segment.Make([]*model.Model{{
		Function: "echo", Target: "local", MinSize: 1, MaxSize: 2,
		Table: []model.Knot{{Size: 1, Seconds: 0.001}}, Setup: datasets.Setup{USDPerHour: new(1.0)},
	}}, segment.Options{ObjectiveSeconds: 1})
	s.err = cmp.Or(s.err, dirErr, err)
	if s.err != nil {
		return ""
	}
	s.err = plan.Save(path)
	serve := []string{perfkit, "serve", path, "--name", "echo", "--listen", "127.0.0.1:0", "--json", "--quiet"}
	return s.server(slices.Concat(serve, flags, []string{"--"}, self(role)))
}

func (s *stage) close() {
	for _, command := range s.running {
		if command.Process != nil {
			_ = command.Process.Signal(syscall.SIGTERM)
			_ = command.Wait()
		}
	}
	for _, dir := range s.dirs {
		_ = os.RemoveAll(dir)
	}
}

// play is the worker, the service, or the proxy in front of that.
func play(role, behind string) error {
	if role == "worker" {
		return echoLines()
	}
	var handler http.Handler = http.HandlerFunc(echoBody)
	if role == "proxy" {
		service, err := url.Parse(behind)
		if err != nil {
			return err
		}
		proxy := httputil.NewSingleHostReverseProxy(service)
		handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).EnableFullDuplex() // or an early answer closes the body that it still reads
			proxy.ServeHTTP(w, r)
		})
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+cmp.Or(os.Getenv("PORT"), "0"))
	if err != nil {
		return err
	}
	fmt.Printf(`{"url": "http://%s"}`+"\n", listener.Addr())
	return http.Serve(listener, handler)
}

var bodies = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func echoBody(w http.ResponseWriter, r *http.Request) {
	body := bodies.Get().(*bytes.Buffer)
	defer bodies.Put(body)
	body.Reset()
	_, _ = body.ReadFrom(r.Body) // the client checks what comes back
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", fmt.Sprint(body.Len()))
	_, _ = body.WriteTo(w)
}

// echoLines answers a request with the same line, whose "input" it renames.
func echoLines() error {
	var reply []byte
	for stdin := bufio.NewReaderSize(os.Stdin, longestLine); ; {
		line, err := stdin.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		head, input, found := bytes.Cut(line, []byte(`"input":`))
		reply = append(reply[:0], head...)
		if found {
			reply = append(append(reply, `"output":`...), input...)
		}
		if _, failed := os.Stdout.Write(reply); err != nil || failed != nil {
			return cmp.Or(err, failed)
		}
	}
}
