package timer

import (
	"bufio"
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http/httputil"
	"os/exec"
	"regexp"
	"slices"
	"testing"
	"testing/iotest"
)

// Even net/netip has a local timer set up all of perfkit's networking before it takes over.
func TestTheTimerLinksNoNetworkingPackage(t *testing.T) {
	t.Parallel()
	deps, err := exec.Command("go", "list", "-deps", ".").Output()
	if found := regexp.MustCompile(`(?m)^net\b.*$`).Find(deps); err != nil || found != nil {
		t.Errorf("it links %s (%v)", found, err)
	}
}

func TestChunksAreReadWhereverTheyAreCut(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	var wire, body bytes.Buffer
	wire.WriteString("HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip, Chunked\r\n\r\n")
	chunks := httputil.NewChunkedWriter(&wire)
	for range 20 {
		chunk := bytes.Repeat(fmt.Appendf(nil, "%d\r\n", random.Int()), random.IntN(3000))
		body.Write(chunk)
		_, _ = chunks.Write(chunk)
	}
	_ = chunks.Close()
	wire.WriteString("Server-Timing: late;dur=2\r\n\r\n")
	for _, keep := range []int{0, 100, math.MaxInt} {
		var m message
		r := bufio.NewReaderSize(iotest.HalfReader(bytes.NewReader(bytes.Repeat(wire.Bytes(), 2))), readBufferBytes)
		for range 2 {
			if err := m.readHead(r); err != nil || m.readBody(r, keep) != nil {
				t.Fatal(keep, err)
			}
			seconds, _ := m.namedTime("late")
			if !bytes.Equal(m.body, body.Bytes()[:min(keep, body.Len())]) || m.received != int64(body.Len()) ||
				seconds != 0.002 {
				t.Errorf("keeping %d: %d bytes of %d, and %v s", keep, len(m.body), m.received, seconds)
			}
		}
	}
}

func TestAHistogramsQuantilesAreThoseOfItsTimes(t *testing.T) {
	t.Parallel()
	random, shares := rand.New(rand.NewPCG(1, 2)), []float64{0, 0.05, 0.5, 0.99, 0.999, 1}
	for _, count := range []int{1, 7, 100_000} {
		var h histogram
		times := make([]float64, count)
		for i := range times {
			times[i] = 1e-3 * math.Exp(2*random.NormFloat64())
			h.add(times[i])
		}
		slices.Sort(times)
		for i, got := range h.times(shares).Quantiles {
			if want := times[max(0, int(math.Ceil(shares[i]*float64(count)))-1)]; math.Abs(got/want-1) > 0.004 {
				t.Errorf("of %d times, share %v: %v, want %v", count, shares[i], got, want)
			}
		}
	}
}
