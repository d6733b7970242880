package terminal

import (
	"strings"
	"testing"
)

func TestTableAlignsNumbersAndDisarmsControlCharacters(t *testing.T) {
	t.Parallel()
	table := NewTable("name", "time")
	table.Add("a\x1b[2J", "5 µs")
	table.Add("b", "12.5 ms")
	var out strings.Builder
	if err := table.Write(&out); err != nil || out.String() != "name      time\na\ufffd[2J     5 µs\nb      12.5 ms\n" {
		t.Errorf("%v\n%s", err, &out)
	}
}

func TestLongTextFitsTheWidth(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("word ", 60)
	table := NewTable("a", "b")
	table.Add(long, long)
	var out strings.Builder
	if err := table.Write(&out); err != nil {
		t.Fatal(err)
	}
	text := out.String() + Wrap(long)
	for line := range strings.SplitSeq(text, "\n") {
		if len(line) > Width {
			t.Errorf("%d columns: %s", len(line), line)
		}
	}
	if words := strings.Count(text, "word"); words != 180 {
		t.Errorf("%d words", words)
	}
}
