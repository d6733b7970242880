package rawjson

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/perfkit/perfkit/internal/testkit"
)

// agree fails unless the package and encoding/json say the same of data.
func agree(t rapid.TB, data []byte) {
	if Valid(data) != json.Valid(data) {
		t.Fatalf("%.200q: valid is %v", data, Valid(data))
	}
	var members, others map[string]json.RawMessage
	if json.Unmarshal(data, &members) != nil {
		members = nil
	}
	rest, found := Cut(data, "a")
	if !bytes.Equal(found, members["a"]) || found == nil && !bytes.Equal(rest, data) {
		t.Fatalf("%q: cut into %q and %q", data, rest, found)
	}
	var want []json.RawMessage
	_ = json.Unmarshal(found, &want) // anything but an array has no elements
	same := func(a []byte, b json.RawMessage) bool { return bytes.Equal(a, b) }
	if left, got := Split(data, "a", nil); got == nil && !bytes.Equal(left, data) ||
		got != nil && (!slices.EqualFunc(got, want, same) || !bytes.Equal(left, rest)) {
		t.Fatalf("%q: split into %q and %q", data, left, got)
	}
	if found == nil {
		return
	}
	members["a"] = []byte("null")
	if err := json.Unmarshal(rest, &others); err != nil || !reflect.DeepEqual(others, members) {
		t.Fatalf("%q: %q is left", data, rest)
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, data)
	separators := strings.NewReplacer("\u2028", `\u2028`, "\u2029", `\u2029`)
	if got := Compact(data); string(got) != separators.Replace(compact.String()) {
		t.Fatalf("%q is compacted to %q", data, got)
	}
}

func TestEveryChangeOfOneByteIsJudgedAsByTheStandardLibrary(t *testing.T) {
	t.Parallel()
	document := []byte(`{"a": [0], "b":[true,false,null,{},[ ]], "a" :` + "\t[-10.500000000001e+3,\r\n0E1, " +
		`"` + strings.Repeat("some words of text, ", 6) + `\"\\\/\u00e9é` + "\u2028" + `, and more"]} `)
	for i := range document {
		agree(t, document[:i])
		agree(t, append(bytes.Clone(document[:i]), document[i+1:]...))
		for c := range 256 {
			changed := bytes.Clone(document)
			changed[i] = byte(c)
			agree(t, changed)
		}
	}
}

func TestAnyRunOfTokensIsJudgedAsByTheStandardLibrary(t *testing.T) {
	t.Parallel()
	tokens := rapid.SampledFrom(strings.Split(`{|}|[|]|,|:|"a":|"|\|\u12|34|0|-|.|e|null| |"eight bytes"`, "|"))
	rapid.Check(t, func(t *rapid.T) {
		run := strings.Join(rapid.SliceOfN(tokens, 0, 8).Draw(t, "tokens"), "")
		for _, data := range []string{run, `{"a":` + run + `}`, `["` + run + `"]`} {
			agree(t, []byte(data))
		}
	})
}

func TestDepthIsLimited(t *testing.T) {
	t.Parallel()
	for _, depth := range []int{maxDepth, maxDepth + 1} {
		agree(t, []byte(strings.Repeat("[", depth)+strings.Repeat("]", depth)))
		agree(t, []byte(strings.Repeat(`{"a":`, depth)+"1"+strings.Repeat("}", depth)))
	}
}

func BenchmarkValid(b *testing.B) {
	random, numbers := rand.New(rand.NewPCG(1, 1)), make([]float32, 10_000)
	for i := range numbers {
		numbers[i] = float32(random.NormFloat64())
	}
	for name, value := range map[string]any{"text": strings.Repeat("x", 100_000), "numbers": numbers} {
		data, _ := json.Marshal(value)
		for by, valid := range map[string]func([]byte) bool{"rawjson": Valid, "json": json.Valid} {
			b.Run(name+"/"+by, func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					valid(data)
				}
			})
		}
	}
}
