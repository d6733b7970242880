package timer

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/perfkit/perfkit/internal/secret"
)

// session is a real timer, made of the test's own program, with the test as its harness.
type session struct {
	*testing.T
	process *exec.Cmd
	stdin   io.WriteCloser
	stdout  *bufio.Reader
	hello   Hello
}

func startTimer(t *testing.T, attributes *syscall.SysProcAttr, env ...string) *session {
	self, err := os.Executable()
	s := &session{T: t, process: exec.Command(self)}
	s.must(err)
	scratch, err := os.MkdirTemp("", "timer") // a socket's path has to be short
	s.must(err)
	s.process.Args[0], s.process.SysProcAttr, s.process.Dir = Name, attributes, scratch
	s.process.Env = append(append(os.Environ(), "TMPDIR="+scratch), env...)
	s.stdin, err = s.process.StdinPipe()
	s.must(err)
	stdout, err := s.process.StdoutPipe()
	s.must(err)
	s.stdout = bufio.NewReader(stdout)
	s.must(s.process.Start())
	t.Cleanup(func() { _, _, _ = s.stdin.Close(), s.process.Wait(), os.RemoveAll(scratch) })
	s.receive(&s.hello)
	return s
}

func (s *session) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *session) receive(message any) {
	s.Helper()
	line, err := s.stdout.ReadString('\n')
	s.must(err)
	s.must(Decode([]byte(strings.TrimPrefix(line, Marker)), message))
}

func (s *session) ask(request Request) (reply Reply) {
	s.Helper()
	s.must(Send(s.stdin, "", &request))
	s.receive(&reply)
	return reply
}

func (s *session) setUp(setup Setup) *session {
	s.Helper()
	if fault := s.ask(Request{Setup: &setup}).Fault; fault != "" {
		s.Fatal(fault)
	}
	return s
}

func (s *session) run(script string) Reply {
	s.Helper()
	return s.ask(Request{Run: &Run{Env: []string{"PERFKIT_SIZE=7"}, Command: shell(script), KeepOutput: true}})
}

func shell(script string) []string { return []string{"sh", "-c", script} }

func TestWhichExitsAreSuccesses(t *testing.T) {
	t.Parallel()
	s := startTimer(t, nil).setUp(Setup{SuccessCodes: []int{0, 1, 9}})
	for script, want := range map[string]string{
		"exit 0": "", "exit 1": "", "exit 2": "exit status 2", "kill -9 $$": "ended by signal 9 (killed)",
	} {
		if got := s.run(script); got.Reason != want || (got.Failure == "") != (want == "") {
			t.Errorf("%s: %+v", script, got)
		}
	}
	if got := s.ask(Request{Run: &Run{Command: shell("exit 1"), Untimed: true}}); got.Failure != Failed {
		t.Errorf("an untimed step took the function's codes: %+v", got)
	}
}

func TestAFailureKeepsTheFunctionsWordsApartAndMasked(t *testing.T) {
	t.Parallel()
	s := startTimer(t, nil, "HOST_TOKEN=the-hosts", "API_KEY=replaced").setUp(Setup{
		Env: []string{"API_KEY=the-specs", "STORE=memory"}, Secrets: secret.Set{"memory": "$STORE"},
	})
	got := s.run(`echo out of $STORE with $HOST_TOKEN $API_KEY replaced >&2; exit 3`)
	want := "exit status 3; its stderr ends:\nout of $STORE with $HOST_TOKEN $API_KEY $API_KEY"
	if got.Failure != OutOfMemory || got.Reason != "exit status 3" || got.Cause != want {
		t.Errorf("%+v", got)
	}
}

func TestAQuoteIsMaskedBeforeItIsCut(t *testing.T) {
	t.Parallel()
	reply := `printf '{"id":1,"error":"%0990d %s"}\n' 0 $TOKEN`
	s := startTimer(t, nil, "TOKEN=longer-than-what-fits")
	s.setUp(Setup{Worker: true, Command: shell("read r; " + reply)})
	if got := s.ask(Request{Run: &Run{Size: 1}}); !strings.HasSuffix(got.Cause, "0 $TOKEN") {
		t.Errorf("%+v", got)
	}
}

func TestFailedAllocations(t *testing.T) {
	t.Parallel()
	for message, want := range map[string]Failure{
		"cudaErrorMemoryAllocation":                        OutOfMemory,
		"CUDA_ERROR_OUT_OF_MEMORY":                         OutOfMemory,
		"hipErrorOutOfMemory":                              OutOfMemory,
		"CUBLAS_STATUS_ALLOC_FAILED":                       OutOfMemory,
		"OOM when allocating tensor with shape[8,8]":       OutOfMemory,
		"memory allocation of 8000000000 bytes failed":     OutOfMemory,
		"CL_MEM_OBJECT_ALLOCATION_FAILURE":                 OutOfMemory,
		"VK_ERROR_OUT_OF_DEVICE_MEMORY":                    OutOfMemory,
		"terminate called after throwing 'std::bad_alloc'": OutOfMemory,
		"MemoryError": OutOfMemory,
		"CUDA error: an illegal memory access was encountered":     Failed,
		"cannot open shared memory: error 2":                       Failed,
		"invalid memory address or nil pointer dereference: boom!": Failed,
	} {
		if got := failureFor(message); got != want {
			t.Errorf("%s is %s", message, got)
		}
	}
}

func TestTailKeepsOnlyTheEnd(t *testing.T) {
	t.Parallel()
	var tail Tail
	for line := range 100_000 {
		fmt.Fprintln(&tail, line)
	}
	got := tail.Take(nil)
	if !strings.HasPrefix(got, "99988\n") || !strings.HasSuffix(got, "\n99999") || tail.Take(nil) != "" {
		t.Errorf("got %q", got)
	}
}

func TestTailLeavesNoPartOfASecretWhereverItCuts(t *testing.T) {
	t.Parallel()
	for after := tailBytes - 40; after < tailBytes+5; after++ {
		var tail Tail
		fmt.Fprint(&tail, strings.Repeat(".", 3*keptBytes), "SECRETVALUE --token=")
		fmt.Fprint(&tail, "ANOTHER ", strings.Repeat(".", after))
		if got := tail.Take(secret.Set{"SECRETVALUE": "***"}); got != strings.ToLower(got) {
			t.Fatalf("got %.40s", got)
		}
	}
}

func TestTheEndOfStdinEndsARunAndRemovesItsFiles(t *testing.T) {
	t.Parallel()
	s := startTimer(t, nil).setUp(Setup{})
	folder := s.ask(Request{Put: &Put{Name: "input", Mode: os.ModeDir}}).Path
	s.must(Send(s.stdin, "", &Request{Run: &Run{Command: shell("echo $$ > pid; exec sleep 600")}}))
	pid := 0
	for deadline := time.Now().Add(time.Minute); pid == 0 && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		text, _ := os.ReadFile(filepath.Join(s.process.Dir, "pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
	}
	s.must(s.stdin.Close())
	rest, _ := io.ReadAll(s.stdout)
	s.must(s.process.Wait())
	if _, err := os.Stat(folder); len(rest) > 0 || err == nil || syscall.Kill(pid, 0) == nil {
		t.Errorf("it replied %q, or left %s or process %d", rest, folder, pid)
	}
}

func TestASecondTimerTakesOverInsideAnEntryPoint(t *testing.T) {
	t.Parallel()
	s := startTimer(t, nil)
	env := []string{"LIST=spec", "MODE=spec"}
	entry := append(shell(`echo banner; cat; LIST=entry:$LIST MODE=entry OWN=entry "$@"; echo > tidied`), "entry")
	if reply := s.ask(Request{Enter: &Enter{Command: entry, Env: env}}); reply.Entered == nil {
		t.Fatalf("%+v", reply)
	}
	got := s.setUp(Setup{Env: env}).run("printf %s $LIST,$MODE,$OWN")
	s.must(s.stdin.Close())
	s.must(s.process.Wait())
	if _, err := os.Stat(s.process.Dir + "/tidied"); string(got.Body) != "entry:spec,spec,entry" || err != nil {
		t.Errorf("output %s; %v", got.Body, err)
	}
}

func TestTheFirstTimerGoesOnAfterAnEntryPointThatIsNoWrapper(t *testing.T) {
	t.Parallel()
	s := startTimer(t, nil)
	entry := shell("echo usage >&2; exit 2")
	if reply := s.ask(Request{Enter: &Enter{Command: entry}}); reply.Entered != nil || reply.Fault != "" {
		t.Errorf("%+v", reply)
	}
	if got := s.setUp(Setup{}).run("echo perfkit: seconds=$PERFKIT_SIZE"); got.Reported != 7 {
		t.Errorf("%+v", got)
	}
	reply := startTimer(t, nil).ask(Request{Enter: &Enter{Command: entry, Required: true}})
	if !strings.Contains(reply.Fault, "exit status 2; its stderr ends:\nusage") {
		t.Errorf("%+v", reply)
	}
}
