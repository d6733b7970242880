// Fn is a function for the tests to profile. Its flags make it misbehave in the ways that real ones do.
package main

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"
)

var (
	logPath    = flag.String("log", "", "append a line to this file for each call")
	worker     = flag.Bool("worker", false, "speak the line protocol")
	startup    = flag.Duration("startup", 0, "sleep before the first call")
	sleep      = flag.Duration("sleep", 0, "sleep in each call")
	report     = flag.Float64("report", 0, "report these seconds, plus a nanosecond for each earlier call")
	drift      = flag.Float64("drift", 0, "report this share more for each earlier call")
	slowFirst  = flag.Int("slow-first", 0, "report three times as much for this many calls")
	hangAbove  = flag.Int("hang-above", 1<<30, "never finish above this size")
	crashAbove = flag.Int("crash-above", 1<<30, "exit with 7 above this size")
	crashCall  = flag.Int("crash-call", -1, "exit with 7 in this call")
	allocate   = flag.Bool("allocate", false, "touch a MiB for each unit of size, modulo 1000")
	flood      = flag.Int("flood", 0, "print this many MiB to each output")
	say        = flag.String("say", "", "print this line")
	daemon     = flag.Bool("daemon", false, "leave a daemon behind")
	read       = flag.String("read", "", "log the digest of this file")
	probe      = flag.String("probe", "", "log whether this path can be read")
)

// entry is a line of the log.
type entry struct {
	Size, PID, Cores  int
	Start, End        time.Time
	Seconds           float64
	Threads, Digest   string
	Probed, Networked bool
}

type request struct {
	ID, Size  int
	Dir, File string
}

func main() {
	flag.Parse()
	time.Sleep(*startup)
	if !*worker {
		size, _ := strconv.Atoi(flag.Arg(0))
		if seconds := call(request{Size: size, File: *read}); seconds > 0 {
			fmt.Printf("perfkit: seconds=%g\n", seconds)
		}
		return
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var r request
		check(json.Unmarshal(lines.Bytes(), &r))
		if r.Dir != "" {
			r.File = filepath.Join(r.Dir, "input")
		}
		fmt.Printf("{\"id\":%d,\"seconds\":%g}\n", r.ID, call(r))
	}
}

func call(r request) float64 {
	e := entry{Size: r.Size, PID: os.Getpid(), Cores: runtime.NumCPU(), Threads: os.Getenv("OMP_NUM_THREADS"),
		Start: time.Now()}
	log, _ := os.ReadFile(*logPath)
	earlier := bytes.Count(log, []byte("\n"))
	if *report > 0 {
		e.Seconds = *report*(1+*drift*float64(earlier)) + 1e-9*float64(earlier)
	}
	if earlier < *slowFirst {
		e.Seconds *= 3
	}
	misbehave(r.Size)
	if r.File != "" {
		content, err := os.ReadFile(r.File)
		check(err)
		e.Digest = fmt.Sprintf("%d:%x", len(content), sha256.Sum256(content))
	}
	if *probe != "" {
		file, err := os.Open(*probe)
		interfaces, _ := net.Interfaces()
		e.Probed, e.Networked = err == nil && file.Close() == nil, len(interfaces) > 1
	}
	time.Sleep(*sleep)
	e.End = time.Now()
	if *logPath != "" {
		file, err := os.OpenFile(*logPath, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
		check(err)
		check(json.NewEncoder(file).Encode(e))
		check(file.Close())
	}
	if r.Size > *hangAbove {
		time.Sleep(time.Hour)
	}
	if r.Size > *crashAbove || earlier == *crashCall {
		fmt.Fprintf(os.Stderr, "starting up\nboom at %d %s\n", r.Size, os.Getenv("TOKEN"))
		os.Exit(7)
	}
	return e.Seconds
}

func misbehave(size int) {
	if *daemon {
		child := exec.Command(os.Args[0], "-startup", "1h", "-log", *logPath)
		child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		child.Stdout = os.Stdout
		check(child.Start())
	}
	if *allocate {
		runtime.KeepAlive(bytes.Repeat([]byte{1}, size%1000<<20))
		debug.FreeOSMemory()
	}
	if *flood > 0 {
		chunk := bytes.Repeat([]byte("x"), 1<<20)
		for range *flood {
			_, _ = os.Stdout.Write(chunk)
			_, _ = os.Stderr.Write(chunk)
		}
		fmt.Println()
	}
	if *say != "" {
		fmt.Println(*say)
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
