package timer

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Many images have an entry point that sets up an environment and then runs its arguments. To time a
// function in there, the timer starts the entry point with a link to itself as the argument. If that
// link is run, it fetches the first timer's stdin and stdout through a socket and starts a second timer
// on them. So the entry point may print, read, change user or start daemons, and none of it touches a run.

const (
	entrantName = "perfkit-entrant"
	socketName  = "socket"
	tookOver    = "took-over" // the second timer's argument
)

// handOver is a timer at work inside an entry point.
type handOver struct {
	run            Run // of the entry point
	entryPoint     *child
	stdout, stderr *Tail    // the entry point's, which the second timer writes to as well
	entrant        *os.File // gives the second timer's wait status
}

// ExitOutOfMemory is the timer's exit status when the second timer ended for lack of memory.
// The kernel may kill that one along with the function, and Podman does not report such a kill.
const ExitOutOfMemory = 3

// enter runs an entry point. If that runs its arguments, it is the second timer that replies.
func (t *timer) enter(ctx context.Context, enter Enter) (Reply, error) {
	t.setup.Secrets = enter.Secrets
	var script []byte
	if len(enter.Command) > 0 {
		script = readScript(enter.Command[0])
	}
	if enter.UnlessItKnows != "" && testsFor(script, enter.UnlessItKnows) {
		return Reply{}, nil
	}
	link, listener, err := t.prepareEntrant()
	if err != nil {
		return Reply{}, fmt.Errorf("preparing to run the image's entry point: %w", err)
	}
	defer listener.Close()
	if err := setEnvironment(enter.Env); err != nil {
		return Reply{}, err
	}
	stdin, err := os.Open(os.DevNull)
	if err != nil {
		return Reply{}, err
	}
	var stdout, stderr Tail
	command := append(slices.Clone(enter.Command), link)
	c, err := t.spawn(command, os.Environ(), stdin, &stdout, &stderr)
	if err != nil && enter.Required {
		return Reply{}, err
	} else if err != nil {
		return Reply{}, nil //nolint:nilerr // the target's own command may not need it
	}
	// Another entry point may be a server, which would run for ever.
	promising, run := enter.Required || execsArguments(script), Run{Command: command, Untimed: true}
	run.Timeout = EntryPatience / 12
	if promising {
		run.Timeout = EntryPatience
	}
	var entrant *os.File
	arrived := make(chan answer, 1)
	go func() {
		entrant = accept(listener)
		if entrant != nil {
			arrived <- answer{}
		}
	}()
	got, limit := t.await(ctx, c, arrived, run)
	if got != nil {
		t.handedOver = &handOver{run, c, &stdout, &stderr, entrant}
		t.oom.arm()
		t.sendPipes(entrant)
		return Reply{}, nil
	}
	c.kill()
	killLeftovers()
	c.finishReading()
	failed := t.fail(Reply{}, run, t.diagnose(limit, run, c.status), lastWords(&stderr, &stdout))
	if c.startErr != nil {
		failed.Cause = c.startErr.Error()
	}
	if promising {
		return Reply{}, fmt.Errorf("the image's entry point did not come to run its arguments (`entrypoint: false` "+
			"skips it): %s", failed.Cause)
	}
	return Reply{Failure: failed.Failure, Reason: failed.Reason}, nil
}

// readScript returns nothing for a program that is not a script.
func readScript(program string) []byte {
	const longestScript = 1 << 20
	path, _ := findProgram(program)
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, longestScript))
	if !bytes.HasPrefix(text, []byte("#!")) {
		return nil
	}
	return text
}

// execsArguments reports whether the last thing that a script does is to run its arguments.
func execsArguments(script []byte) bool {
	return regexp.MustCompile(`\sexec "\$@"(\s|;|fi|esac|#.*)*$`).Match(script)
}

// testsFor reports whether a script has a word in a comparison, or as a pattern of a case.
func testsFor(script []byte, word string) bool {
	quoted := `["']?` + regexp.QuoteMeta(word) + `["']?`
	return regexp.MustCompile(`\s!?==?\s+` + quoted + `\s|[\s|]` + quoted + `[|)]`).Match(script)
}

// prepareEntrant makes the link and the socket, for any user that the entry point may change to.
func (t *timer) prepareEntrant() (link string, listener *os.File, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", nil, err
	}
	link, err = t.scratchPath(entrantName)
	if err != nil {
		return "", nil, err
	}
	fd, address, err := socketBeside(link)
	if err != nil {
		return "", nil, err
	}
	err = errors.Join(
		syscall.Bind(fd, address), syscall.Listen(fd, 1), syscall.SetNonblock(fd, true),
		os.Symlink(self, link), os.Chmod(address.Name, 0o666), os.Chmod(filepath.Dir(link), 0o711),
	)
	return link, os.NewFile(uintptr(fd), socketName), err
}

func socketBeside(link string) (fd int, address *syscall.SockaddrUnix, err error) {
	fd, err = syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	syscall.CloseOnExec(fd)
	return fd, &syscall.SockaddrUnix{Name: filepath.Join(filepath.Dir(link), socketName)}, err
}

// sendPipes gives away stdin and stdout. It closes them first, so that this timer reads no further request.
func (t *timer) sendPipes(entrant *os.File) {
	var copies []int
	for fd, pipe := range t.pipes {
		copied, err := syscall.Dup(fd)
		if err != nil {
			return // the harness notices, as it does any timer's end
		}
		defer syscall.Close(copied)
		copies = append(copies, copied)
		_ = pipe.Close()
	}
	raw, _ := entrant.SyscallConn()
	_ = raw.Control(func(fd uintptr) { _ = syscall.Sendmsg(int(fd), []byte{0}, syscall.UnixRights(copies...), nil, 0) })
}

// awaitSecondTimer returns this timer's exit status, and says on stderr why the second one ended if it did so badly.
func (t *timer) awaitSecondTimer(ctx context.Context) int {
	h := t.handedOver
	status := h.wait(ctx)
	switch {
	case status == 0:
		return 0
	case ctx.Err() != nil:
		return 1
	}
	killLeftovers()
	h.entryPoint.finishReading()
	failed := t.fail(Reply{}, h.run, t.diagnose("", h.run, status), lastWords(h.stderr, h.stdout))
	fmt.Fprintln(os.Stderr, failed.Cause)
	if failed.Failure == OutOfMemory {
		return ExitOutOfMemory
	}
	return 1
}

// wait returns how the second timer ended, and gives the entry point a moment to tidy up after it.
func (h *handOver) wait(ctx context.Context) (status syscall.WaitStatus) {
	defer context.AfterFunc(ctx, func() { _ = h.entrant.Close() })()
	if binary.Read(h.entrant, binary.NativeEndian, &status) != nil {
		status = syscall.WaitStatus(syscall.SIGKILL) // the entrant itself was killed
	}
	select {
	case <-h.entryPoint.exited:
	case <-time.After(time.Second):
	}
	h.entryPoint.kill()
	return status
}

// runEntrant is what the entry point runs. The second timer is a child of it, because a timer kills all
// its own children after each run, and this process has inherited the entry point's.
func runEntrant() error {
	fd, address, err := socketBeside(os.Args[0])
	if err != nil {
		return err
	}
	if err := syscall.Connect(fd, address); err != nil {
		return err
	}
	control := make([]byte, syscall.CmsgSpace(2*4))
	if _, _, _, _, err := syscall.Recvmsg(fd, make([]byte, 1), control, 0); err != nil {
		return err
	}
	messages, err := syscall.ParseSocketControlMessage(control)
	if err != nil || len(messages) == 0 {
		return errors.New("the first timer sent no pipes")
	}
	pipes, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	second := exec.Command(self, tookOver)
	second.Args[0], second.Stderr = filepath.Join(filepath.Dir(self), Name), os.Stderr
	second.Stdin, second.Stdout = os.NewFile(uintptr(pipes[0]), "stdin"), os.NewFile(uintptr(pipes[1]), "stdout")
	for _, pipe := range pipes {
		syscall.CloseOnExec(pipe)
	}
	err = second.Run()
	if second.ProcessState == nil {
		return err
	}
	socket := os.NewFile(uintptr(fd), socketName)
	return errors.Join(err, binary.Write(socket, binary.NativeEndian, second.ProcessState.Sys()))
}

// stillToSet leaves out the variables that an entry point has kept or, as with PATH, added to.
func stillToSet(env []string) []string {
	extended := map[string]bool{}
	for _, entry := range env { // the last of a name counts
		name, value, _ := strings.Cut(entry, "=")
		extended[name] = value != "" && strings.Contains(":"+os.Getenv(name)+":", ":"+value+":")
	}
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return extended[name]
	})
}
