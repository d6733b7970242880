// Package tree divides a space of several parameters by a decision tree. A split compares a product of powers of
// the parameters with a limit, as in m·n·k ≤ 2G, because that is how the lines of equal time and cost run.
// In logs such a split is a plane.
package tree

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/datasets"
)

// Vector has a number for each parameter: the logs of a point's values, or the powers of a split.
type Vector [datasets.MaxParams]float64

// Logs returns the natural logs of a point's values.
func Logs(p datasets.Point) (logs Vector) {
	for i := 0; i < len(p) && p[i] > 0; i++ {
		logs[i] = math.Log(float64(p[i]))
	}
	return logs
}

func (v *Vector) dot(w *Vector) float64 {
	return v[0]*w[0] + v[1]*w[1] + v[2]*w[2] + v[3]*w[3] + v[4]*w[4] + v[5]*w[5]
}

// Node is a leaf with a label, or a split. Below a split is the next node, and above it the node Above.
type Node struct {
	Label    int // of a leaf
	Above    int // 0 in a leaf
	Powers   Vector
	LogLimit float64 // a point is below if its product of powers is at most the limit
}

// Tree lists its nodes in preorder.
type Tree []Node

// Label returns that of a point's leaf. It does not allocate.
func (t Tree) Label(logs *Vector) int {
	at := 0
	for t[at].Above != 0 {
		if n := &t[at]; n.Powers.dot(logs) > n.LogLimit {
			at = n.Above
		} else {
			at++
		}
	}
	return t[at].Label
}

// Check reports what would keep a decoded tree from giving every point a label below the given number.
func (t Tree) Check(labels int) error {
	for i, n := range t {
		if n.Above == 0 && (n.Label < 0 || n.Label >= labels) || n.Above != 0 && (n.Above <= i+1 || n.Above >= len(t)) {
			return fmt.Errorf("node %d refers to a segment or a later node that does not exist", i)
		}
	}
	if len(t) == 0 {
		return errors.New("it is empty")
	}
	return nil
}

// MarshalText writes a leaf as its label, and a split as the node above, the log of the limit and the powers.
func (n Node) MarshalText() ([]byte, error) {
	if n.Above == 0 {
		return strconv.AppendInt(nil, int64(n.Label), 10), nil
	}
	powers := n.Powers[:]
	for len(powers) > 1 && powers[len(powers)-1] == 0 {
		powers = powers[:len(powers)-1]
	}
	return fmt.Appendf(nil, "%d %g %s", n.Above, n.LogLimit, strings.Trim(fmt.Sprint(powers), "[]")), nil
}

// UnmarshalText reads what MarshalText wrote.
func (n *Node) UnmarshalText(text []byte) error {
	var numbers [2 + datasets.MaxParams]float64
	words := strings.Fields(string(text))
	valid := len(words) > 0 && len(words) != 2 && len(words) <= len(numbers)
	for i := 0; valid && i < len(words); i++ {
		number, err := strconv.ParseFloat(words[i], 64)
		numbers[i], valid = number, err == nil && math.Abs(number) < 1e9
	}
	if !valid || numbers[0] != math.Trunc(numbers[0]) {
		return fmt.Errorf("the node %.80q is neither a segment's index, nor a node's index, a limit and powers", text)
	}
	*n = Node{Label: int(numbers[0])}
	if len(words) > 1 {
		*n = Node{Above: int(numbers[0]), LogLimit: numbers[1], Powers: Vector(numbers[2:])}
	}
	return nil
}
