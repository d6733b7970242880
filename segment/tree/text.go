package tree

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/units"
)

// Products returns the products that a person can read, the plainest first: each parameter, each product of several,
// and each ratio of two. With more than four parameters it leaves out most products of three or more.
func Products(params int) (all []Vector) {
	for set := 1; set < 1<<params; set++ {
		var v Vector
		for i := range params {
			v[i] = float64(set >> i & 1)
		}
		if count := v.dot(&v); params <= 4 || count <= 2 || count >= float64(params-1) {
			all = append(all, v)
		}
	}
	slices.SortStableFunc(all, func(a, b Vector) int { return cmp.Compare(a.dot(&a), b.dot(&b)) })
	for i := range params {
		for j := range i {
			var v Vector
			v[j], v[i] = 1, -1
			all = append(all, v)
		}
	}
	return all
}

// RoundLimit is a [Grower.Limit] that takes the value with the fewest digits, or a power of two.
func RoundLimit(low, high float64) float64 {
	const slack = 1e-12 // a limit of exactly e^low holds the points at low
	if power := math.Ceil(low/math.Ln2-slack) * math.Ln2; power+2*slack < high {
		return power + slack
	}
	for unit := math.Pow10(int(math.Floor(high / math.Ln10))); ; unit /= 10 {
		if limit := math.Log(math.Ceil(math.Exp(low-slack)/unit) * unit); limit+2*slack < high || unit < slack*math.Exp(low) {
			return limit + slack
		}
	}
}

// Leaf is the part of the space that one leaf holds.
type Leaf struct {
	Node  int    // its index
	Where string // as in "m ≤ 64 and m·n·k > 2.1G"; empty for the whole space
}

// Leaves describes each leaf.
func (t Tree) Leaves(names []string) (leaves []Leaf) {
	type bound struct {
		powers      Vector
		above, upTo string
	}
	var visit func(at int, bounds []bound)
	visit = func(at int, bounds []bound) {
		n := t[at]
		if n.Above == 0 {
			var parts []string
			for _, b := range bounds {
				switch name := units.Product(names, b.powers[:]); {
				case b.above == "":
					parts = append(parts, name+" ≤ "+b.upTo)
				case b.upTo == "":
					parts = append(parts, name+" > "+b.above)
				default:
					parts = append(parts, b.above+" < "+name+" ≤ "+b.upTo)
				}
			}
			leaves = append(leaves, Leaf{at, strings.Join(parts, " and ")})
			return
		}
		i := slices.IndexFunc(bounds, func(b bound) bool { return b.powers == n.Powers })
		if i < 0 {
			i, bounds = len(bounds), append(slices.Clip(bounds), bound{powers: n.Powers})
		}
		below, above := slices.Clone(bounds), slices.Clone(bounds)
		below[i].upTo = units.Limit(math.Exp(n.LogLimit))
		above[i].above = below[i].upTo
		visit(at+1, below)
		visit(n.Above, above)
	}
	visit(0, nil)
	return leaves
}
