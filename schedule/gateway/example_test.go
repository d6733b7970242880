package gateway_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/schedule/gateway"
	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/segment"
)

// echo is a backend, and its own instance.
type echo struct{}

func (echo) Start(context.Context, string, string) (gateway.Instance, error) { return echo{}, nil }
func (echo) WarmUp(context.Context, int64) error                             { return nil }
func (echo) Close() error                                                    { return nil }

func (echo) Call(_ context.Context, size int64, input json.RawMessage) (gateway.Reply, error) {
	return gateway.Reply{Sample: datasets.Sample{Size: size, Seconds: 0.1}, Output: input}, nil
}

func Example() {
	plan, err := segment.Load("../../segment/testdata/plan-v1.json")
	if err != nil {
		log.Fatal(err)
	}
	g, err := gateway.New(
		context.Background(),
		plan,
		echo{},
		gateway.Options{Limits: scaling.Limits{Instances: 4, IdleSeconds: 10}},
	)
	if err != nil {
		log.Fatal(err)
	}
	defer g.Close()
	server := httptest.NewServer(g)
	defer server.Close()

	var answer gateway.Answer
	if response, err := http.Post(
		server.URL+"/functions/f",
		"application/json",
		strings.NewReader(`{"size": 1000, "input": "hello"}`),
	); err == nil {
		defer response.Body.Close()
		_ = json.NewDecoder(response.Body).Decode(&answer)
	}
	fmt.Printf("%s from %s for $%.4f\n", answer.Output, answer.Target, answer.CostUSD)
	// Output: "hello" from gpu for $0.0001
}

// This serves what "perfkit run examples/mandelbrot -o out" planned, until Ctrl-C.
func ExampleRun() {
	plan, err := segment.Load("out/plan.json")
	if err != nil {
		log.Fatal(err)
	}
	spec, err := profile.Load("examples/mandelbrot")
	if err != nil {
		log.Fatal(err)
	}
	stop, release := signal.NotifyContext(context.Background(), os.Interrupt)
	defer release()
	fmt.Println(gateway.Run(stop, context.Background(), plan, []*profile.Spec{spec}, gateway.RunOptions{
		Options: gateway.Options{Limits: scaling.Limits{Instances: 4, Queue: 100, IdleSeconds: 10}},
		Listen:  "127.0.0.1:8080",
	}))
}
