package list

import (
	"fmt"
	"testing"
)

func TestOperationsKeepTheOrder(t *testing.T) {
	t.Parallel()
	words, length := []string{"ccc", "a", "bbb", "d"}, func(word string) int { return len(word) }
	long := Where(words, func(word string) bool { return len(word) > 1 })
	got := fmt.Sprint(Map(words, length), long, GroupBy(words, length), Distinct(words, length), words)
	if want := "[3 1 3 1] [ccc bbb] [[ccc bbb] [a d]] [3 1] [ccc a bbb d]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
