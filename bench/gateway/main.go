// Gateway sets the time that "perfkit serve" adds to a call beside what httputil.ReverseProxy adds.
//
//	go build ./cmd/perfkit && go run ./bench/gateway -perfkit ./perfkit
//
// The functions only echo. Each is called directly too, a worker through its pipes, and what a route adds is its
// median less that one. Every server is a process of its own on loopback, and the routes take turns.
package main

import (
	"bufio"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/perfkit/perfkit/internal/list"
)

// route sends an input and reads the answer into the buffer.
type route func(input []byte, answer *bytes.Buffer) error

func main() {
	perfkit := flag.String("perfkit", "perfkit", "the perfkit binary")
	calls := flag.Int("calls", 1000, "calls of each route with each input")
	only := flag.String("input", "", "measure only the inputs whose names start so")
	role := flag.String("role", "", "be one of the servers; the benchmark sets it")
	flag.Parse()
	run := func() error { return measure(*perfkit, *only, *calls) }
	if *role != "" {
		run = func() error { return play(*role, flag.Arg(0)) }
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func measure(perfkit, only string, calls int) error {
	var s stage
	defer s.close()
	service := s.server(self("service"))
	routes := []route{
		post(service), post(s.server(self("proxy", service))), post(s.gateway(perfkit, "service", "--url", "/")),
		s.worker(), post(s.gateway(perfkit, "worker", "--worker")),
	}
	if s.err != nil {
		return s.err
	}
	fmt.Print("| Input | The proxy adds | The gateway adds, to a service | To a worker |\n|---|---:|---:|---:|\n")
	for _, in := range []struct {
		name  string
		value []byte
	}{
		{"16 bytes of text", text(16)}, {"10 kB of text", text(10e3)}, {"100 kB of text", text(100e3)},
		{"1 MB of text", text(1e6)}, {"10 kB of numbers", numbers(10e3)}, {"100 kB of numbers", numbers(100e3)},
	} {
		if !strings.HasPrefix(in.name, only) {
			continue
		}
		took, err := medians(routes, in.value, calls)
		if err != nil {
			return fmt.Errorf("%s: %w", in.name, err)
		}
		proxy, toService, toWorker := took[1]-took[0], took[2]-took[0], took[4]-took[3]
		fmt.Printf("| %s | %.0f µs | %.0f µs, %.1f times that | %.0f µs, %.1f times |\n",
			in.name, proxy, toService, toService/proxy, toWorker, toWorker/proxy)
	}
	return nil
}

// medians returns the microseconds of each route.
func medians(routes []route, input []byte, calls int) ([]float64, error) {
	const turn = 20
	times, answer := make([][]float64, len(routes)), new(bytes.Buffer)
	request := fmt.Appendf(nil, `{"size":1,"input":%s}`+"\n", input)
	for call := range calls * len(routes) {
		i := call / turn % len(routes)
		answer.Reset()
		began := time.Now()
		err := routes[i](request, answer)
		times[i] = append(times[i], 1e6*time.Since(began).Seconds())
		if err != nil || !bytes.Contains(answer.Bytes(), input) {
			return nil, errors.Join(err, fmt.Errorf("route %d answered %.300q", i, answer))
		}
	}
	return list.Map(times, list.Median), nil
}

func post(url string) route {
	client := &http.Client{Timeout: time.Minute, Transport: &http.Transport{}}
	return func(request []byte, answer *bytes.Buffer) error {
		response, err := client.Post(url+"/functions/echo", "application/json", bytes.NewReader(request))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		_, err = answer.ReadFrom(response.Body)
		return err
	}
}

func pipes(stdin io.Writer, stdout *bufio.Reader) route {
	return func(request []byte, answer *bytes.Buffer) error {
		if _, err := stdin.Write(request); err != nil {
			return err
		}
		line, err := stdout.ReadSlice('\n')
		answer.Write(line)
		return err
	}
}

// text is a JSON string, as base64 is.
func text(length int) []byte {
	random, letters := rand.New(rand.NewPCG(1, 1)), make([]byte, length-2)
	for i := range letters {
		letters[i] = 'a' + byte(random.IntN(26))
	}
	return fmt.Appendf(nil, "%q", letters)
}

// numbers is a JSON array, as a tensor is.
func numbers(length int) []byte {
	random, array := rand.New(rand.NewPCG(1, 1)), []byte("[0")
	for len(array) < length {
		array = strconv.AppendFloat(append(array, ','), random.NormFloat64(), 'g', -1, 32)
	}
	return append(array, ']')
}

func self(role string, args ...string) []string {
	program, _ := os.Executable() // starting it reports a failure
	return append([]string{program, "-role", role}, args...)
}
