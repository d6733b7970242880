package main

import (
	"fmt"
	"io"
	"strconv"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
)

// results gathers the scores of all sources.
type results struct {
	models   map[[2]string][]outcome // by the names of trial and method
	plans    map[string][]verdict    // by the planner's name
	profiles []replay
}

func newResults() *results {
	return &results{models: map[[2]string][]outcome{}, plans: map[string][]verdict{}}
}

func (r *results) add(s source, seed uint64) error {
	for _, trial := range trials {
		tasks := trial.tasks(s, seed)
		for i := 0; i < len(methods) && tasks != nil; i++ {
			outcomes, err := score(methods[i], tasks)
			if err != nil {
				return err
			}
			name := [2]string{trial.name, methods[i].name}
			r.models[name] = append(r.models[name], outcomes...)
		}
	}
	profiles, err := replayAll(s, seed)
	if err != nil {
		return err
	}
	r.profiles = append(r.profiles, profiles...)
	return judgePlans(s, r.plans)
}

func (r *results) write(w io.Writer) error {
	if len(r.models) == 0 {
		return fmt.Errorf("no curve has the %d sizes that the smallest trial needs", trials[0].sizes+fewestUnseen)
	}
	percent := func(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }
	t := terminal.NewTable("trial", "curves", "method", "median error", "mean error", "inside interval")
	add := func(trial, method string, outcomes []outcome, hasInterval bool) {
		cells := []string{trial, strconv.Itoa(len(outcomes)), method,
			percent(list.Median(list.Map(outcomes, errorOf))), percent(mean(outcomes, errorOf))}
		if hasInterval {
			cells = append(cells, percent(mean(outcomes, insideOf)))
		}
		t.Add(cells...)
	}
	for _, trial := range trials {
		for _, m := range methods {
			if outcomes := r.models[[2]string{trial.name, m.name}]; outcomes != nil {
				add(trial.name, m.name, outcomes, m.hasInterval)
			}
		}
	}
	if r.profiles != nil {
		add("sampling", "perfkit", list.Map(r.profiles, func(p replay) outcome { return p.ours }), false)
		add("sampling", "grid", list.Map(r.profiles, func(p replay) outcome { return p.grid }), false)
	}
	if err := t.Write(w); err != nil {
		return err
	}
	if r.profiles != nil {
		fmt.Fprintf(w, "\nThe grid takes a median %s times the machine time. The true error is a median %s times the "+
			"reported.\n", units.Amount(list.Median(list.Map(r.profiles, func(p replay) float64 { return p.saving }))),
			units.Amount(list.Median(list.Map(r.profiles, func(p replay) float64 { return p.ours.error / p.reported }))))
	}
	if len(r.plans) == 0 {
		return nil
	}
	t = terminal.NewTable("planner", "plans", "late", "needlessly refused", "dearer")
	for _, name := range planners {
		v := r.plans[name]
		t.Add(name, strconv.Itoa(len(v)), percent(mean(v, func(v verdict) float64 { return v.late })),
			percent(mean(v, func(v verdict) float64 { return v.refused })),
			percent(mean(v, func(v verdict) float64 { return v.dearer })))
	}
	fmt.Fprintln(w)
	return t.Write(w)
}
