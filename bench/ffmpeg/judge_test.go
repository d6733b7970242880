package main

import (
	"testing"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/segment"
)

func TestAPlanIsChargedForLatenessWasteAndRefusals(t *testing.T) {
	spec := &profile.Spec{ObjectiveSeconds: 2, Targets: []profile.TargetSpec{
		{Target: harness.Target{Name: "small"}, USDPerHour: new(1.0)},
		{Target: harness.Target{Name: "large"}, USDPerHour: new(4.0)},
	}}
	points := []datasets.Point{{1, 1}, {2, 2}, {3, 3}, {4, 4}}
	seen := map[string]times{
		"small": {{1, 1}: {1, 1}, {2, 2}: {1, 3}, {3, 3}: {3, 3}, {4, 4}: {9, 9}},
		"large": {{1, 1}: {1, 1}, {2, 2}: {3, 3}, {3, 3}: {2, 2}, {4, 4}: {5, 5}},
	}
	route := func(p datasets.Point) *segment.PricedTarget {
		return []*segment.PricedTarget{{Name: "large"}, {Name: "small"}, nil, nil}[p[0]-1]
	}
	want := planVerdict{served: 2, refused: 1, late: 0.25, extraCost: 3}
	if got := judgePlan(route, spec, points, seen); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
