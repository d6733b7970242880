// Handler is a Lambda function on AWS's own runtime, which does what its event's size says.
package main

import (
	"context"
	"errors"
	"io"
	"log"
	"os"
	"strings"
	"testing/iotest"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambdacontext"
)

type event struct {
	Size int
	Text string
}

func handle(ctx context.Context, e event) (any, error) {
	switch e.Size {
	case 2:
		return nil, errors.New("no such bucket")
	case 3:
		panic("out of range")
	case 4:
		log.Fatal("giving up")
	case 5:
		time.Sleep(time.Hour)
	case 6:
		return io.MultiReader(strings.NewReader("a stream"), iotest.ErrReader(errors.New("it broke"))), nil
	case 7:
		time.Sleep(20 * time.Millisecond)
	}
	invocation, _ := lambdacontext.FromContext(ctx)
	deadline, _ := ctx.Deadline()
	return map[string]any{
		"pid": os.Getpid(), "id": invocation.AwsRequestID, "left": time.Until(deadline).Seconds(),
		"memory": lambdacontext.MemoryLimitInMB, "text": e.Text,
	}, nil
}

func main() {
	if delay, err := time.ParseDuration(os.Getenv("INIT")); err == nil {
		time.Sleep(delay)
	}
	lambda.Start(handle)
}
