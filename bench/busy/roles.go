package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"time"
)

// oneSize makes a run of about 40 ms.
const oneSize = "40000"

// playRole makes this program the one that is measured, "work SIZE PERCENT", or "neighbour TRIAL NUMBER".
func playRole(args []string) (played bool) {
	if len(args) != 3 || args[0] != "work" && args[0] != "neighbour" {
		return false
	}
	a, _ := strconv.ParseUint(args[1], 10, 64)
	b, _ := strconv.ParseUint(args[2], 10, 64)
	if args[0] == "work" {
		spin(5 * a * b)
	} else {
		comeAndGo(rand.New(rand.NewPCG(a, b)))
	}
	return true
}

var state uint64

func spin(steps uint64) {
	x := state
	for range steps {
		x = x*6364136223846793005 + 1
		x ^= x >> 13
	}
	state = x
}

// comeAndGo works and rests in spells of up to a few seconds, until its stdin ends.
func comeAndGo(random *rand.Rand) {
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	for busy := random.IntN(3) > 0; ; busy = !busy {
		spell := 200*time.Millisecond + time.Duration(random.Int64N(int64(3*time.Second)))
		if !busy {
			time.Sleep(spell * 2 / 3)
			continue
		}
		for end := time.Now().Add(spell); time.Now().Before(end); {
			spin(100_000)
		}
	}
}

// underLoad calls do among the neighbours of a trial, who keep the same hours whenever its number is the same.
func (b bench) underLoad(trial int, do func() error) (err error) {
	for number := range b.neighbours {
		neighbour := exec.Command(b.self, "neighbour", strconv.Itoa(trial), strconv.Itoa(number))
		stdin, pipeErr := neighbour.StdinPipe()
		if err := errors.Join(pipeErr, neighbour.Start()); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, stdin.Close(), neighbour.Wait()) }()
	}
	return do()
}

func (b bench) command(size string, percent int) string {
	return fmt.Sprintf("'%s' work %s %d", b.self, size, percent)
}
