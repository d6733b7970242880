package harness

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/testkit"
)

func TestEveryKindOfFunctionGetsItsParametersAndSettings(t *testing.T) {
	t.Parallel()
	echo := func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.RequestURI, " ", r.Header.Get("X-Seq"), " ", string(testkit.Must(io.ReadAll(r.Body))))
	}
	request := HTTP{URL: "/{batch}?m={mode}", Headers: map[string]string{"X-Seq": "{seq}"}, Body: `{"m":"{mode}"}`}
	for want, target := range map[string]Target{
		`"4 300 a\"b"`: {Command: []string{"printf", "%s %s %s", "{batch}", "{seq}", "{mode}"}},
		`"4 300 300-a\"b own 0"`: {
			Command: shell(`seq=own; printf '%s %s %s %s %s' $PERFKIT_BATCH $PERFKIT_SEQ $BOTH ${seq} $#$PERFKIT_SIZE`),
			Env:     map[string]string{"BOTH": "{seq}-{mode}"},
		},
		`{"id":1,"params":{"batch":4,"seq":300}}`: {
			Worker: true, Command: shell(`read -r request; echo "{\"id\":1,\"output\":$request}"`),
		},
		`"/4?m=a%22b 300 {\"m\":\"a\\\"b\"}"`: running(t, request, echo),
	} {
		target.Params, target.Settings = []string{"batch", "seq"}, []datasets.Setting{{Name: "mode", Value: `a"b`}}
		call := CallAt(datasets.Point{4, 300})
		call.KeepOutput = true
		instance := start(t, target)
		got := mustCall(t, instance, call)
		if string(got.Output) != want || got.Sample.Size != 0 || got.Sample.Point() != call.At {
			t.Errorf("got %s at %v (%s), want %s", got.Output, got.Sample.Point(), got.Sample.Detail.Cause, want)
		}
		if _, err := instance.Call(t.Context(), Call{Size: 4}); !input.Is(err) {
			t.Errorf("a call with only a size: %v", err)
		}
	}
}

func TestALambdaGetsItsParametersAsAWorkerDoes(t *testing.T) {
	target := Target{Lambda: &Lambda{}, Params: []string{"m", "n"}}
	event, err := target.Lambda.event(target.bind(CallAt(datasets.Point{2, 3})), "")
	if string(event) != `{"params": {"m": 2, "n": 3}}` {
		t.Errorf("%s, %v", event, err)
	}
}

func TestAFunctionReportsJoules(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		`echo perfkit: seconds=2 joules=1.5`:                            "ok function 1.5",
		`echo; echo perfkit: joules=9; echo perfkit: joules=3; echo`:    "ok harness 3",
		`echo perfkit: joules=4 >&2; echo perfkit: seconds=2`:           "ok function 4",
		`echo perfkit: joules=-1`:                                       "error  0",
		`read request; echo '{"id":1,"seconds":2,"joules":0.25}'`:       "ok function 0.25",
		`read request; echo '{"id":1,"seconds":2,"joules":"a little"}'`: "error  0",
	} {
		target := Target{Command: shell(script), Worker: strings.HasPrefix(script, "read")}
		sample := mustCall(t, start(t, target), Call{Size: 1}).Sample
		if got := fmt.Sprintf("%v %s %v", sample.Status, sample.Detail.Timer, sample.Detail.Joules); got != want {
			t.Errorf("%s: got %s, want %s", script, got, want)
		}
	}
}
