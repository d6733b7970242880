// Server is a web server whose behaviour is known: GET /work?n=SIZE holds one of a fixed number of slots for a
// time that grows with the size. Its flags make it misbehave.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"
	"sync/atomic"
	"time"
)

var (
	_       = flag.String("log", "", "a word by which the test finds the process")
	port    = flag.String("port", os.Getenv("PORT"), "where to listen")
	slots   = flag.Int("slots", 4, "calls that it serves at once")
	base    = flag.Duration("base", 0, "time of a call, beside that of its size")
	perUnit = flag.Duration("unit", 0, "time for each unit of size")
	limit   = flag.Int64("limit", 0, "calls in flight past which it answers 429")
	dieAt   = flag.Int("die", 0, "size from which it exits")
	delay   = flag.Duration("delay", 0, "time before it listens")
)

func main() {
	flag.Parse()
	taken := make(chan struct{}, *slots)
	var inFlight atomic.Int64
	http.HandleFunc("/work", func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.FormValue("n"))
		defer inFlight.Add(-1)
		if inFlight.Add(1) > *limit && *limit > 0 {
			http.Error(w, "too busy", http.StatusTooManyRequests)
			return
		}
		if size >= *dieAt && *dieAt > 0 {
			log.Fatal("cannot go on at size ", size)
		}
		taken <- struct{}{}
		time.Sleep(*base + time.Duration(size)**perUnit)
		<-taken
		fmt.Fprintf(w, `{"n": %d}`, size)
	})
	http.HandleFunc("/refuse", func(w http.ResponseWriter, r *http.Request) {
		_ = r.Header.Write(os.Stderr)
		http.Error(w, fmt.Sprintln(r.Header.Get("X-One"), r.URL, r.Header), http.StatusInternalServerError)
	})
	http.HandleFunc("/endless", func(w http.ResponseWriter, _ *http.Request) {
		zeros, _ := os.Open("/dev/zero")
		_, _ = io.Copy(w, zeros)
	})
	time.Sleep(*delay)
	log.Fatal(http.ListenAndServe("127.0.0.1:"+*port, nil))
}
