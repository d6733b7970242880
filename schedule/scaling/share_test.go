package scaling

import (
	"testing"

	"github.com/perfkit/perfkit/segment"
)

// Here a request is its own limit.
func TestNoCallGetsMoreCompanyThanItsLimit(t *testing.T) {
	t.Parallel()
	p := &Pool[string, int]{Target: &segment.PricedTarget{}, limits: Limits{Instances: 1, Queue: 8}}
	own := func(limit *int) int { return *limit }
	want := func(what string, holds bool) {
		t.Helper()
		if !holds {
			t.Fatal(what)
		}
	}
	p.Admit(8)
	h := p.Occupy("a", 8, false)
	want("a second call joins", p.Join(2) == h)
	want("a third would be too many for the second", p.Join(8) == nil)
	p.Leave(h, 2)
	want("there is room again", p.Join(8) == h)
	want("and for a third", p.Join(8) == h)
	want("three are too many for a call that allows two", p.Join(2) == nil)
	_, decision := p.Admit(2)
	want("it waits, and is not overtaken", decision == Wait && p.Join(8) == nil)
	p.Leave(h, 8)
	_, next := p.Next(own)
	want("two are still too many", next == nil)
	p.Leave(h, 8)
	_, next = p.Next(own)
	want("now it runs", next == h && h.Calls() == 2)
	p.Leave(h, 2)
	p.Retire(h)
	want("a broken instance takes none", p.Join(8) == nil && p.Leave(h, 8))
}

func TestCallsFillTheFullestInstanceThatIsReady(t *testing.T) {
	t.Parallel()
	p := &Pool[string, int]{Target: &segment.PricedTarget{}, limits: Limits{Instances: 4}}
	starting, first, second := p.Occupy("", 3, true), p.Occupy("a", 3, false), p.Occupy("b", 3, false)
	for i, want := range []*Host[string]{first, first, second, second, starting} {
		if got := p.Join(3); got != want {
			t.Fatalf("call %d joined %+v", i, got)
		}
	}
	p.Done("c", 0)
	if got := p.Join(3); got != nil {
		t.Errorf("with an idle instance at hand, a call joined %+v", got)
	}
}
