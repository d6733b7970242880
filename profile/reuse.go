package profile

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/digest"
	"github.com/perfkit/perfkit/internal/secret"
	"github.com/perfkit/perfkit/profile/internal/watch"
	"github.com/perfkit/perfkit/profile/sampling"
)

// This file decides what becomes of a target's earlier runs.

// EarlierFolder is the folder, beside the results file, for runs of functions that have changed since.
const EarlierFolder = "earlier-runs"

// judge decides whether a target's earlier runs are valid, as far as that shows before it starts.
func (p *profiler) judge(t *targetRun) error {
	t.void = p.opts.Existing == ReplaceCurves || p.opts.Existing == ReplaceFunctions || !worked(t.curve.Curve)
	if t.void {
		return nil
	}
	setup, view := t.curve.Setup, p.views[t.index]
	change := cmp.Or(changeOf(setup.Provenance.Fingerprint, t.fingerprint), view.Change)
	switch {
	case change != "":
	case t.Running():
		t.unchecked = "nothing shows whether a running service has changed"
	case view.Unchecked != nil:
		t.unchecked = fmt.Sprintf("its files cannot be checked: %v (use a folder of its own, or a %s)",
			view.Unchecked, watch.IgnoreFile)
	case setup.Provenance.Files == p.filesDigest(t):
	case setup.Provenance.Files == "" || view.Unknown:
		t.unchecked = "nothing records what its files were"
	default:
		change = "its files, its build or its environment have changed"
	}
	if t.unchecked == "" || p.opts.Existing == Reuse {
		return p.outdate(t, cmp.Or(change, t.unchecked))
	}
	setup.Provenance.Files = "" // today's files say nothing about the earlier runs
	return p.results.add(t.curve, record{Setup: &setup})
}

// filesDigest covers the files, the build and the inherited variables. It is empty if the files could not be checked.
func (p *profiler) filesDigest(t *targetRun) string {
	if p.views[t.index].Unchecked != nil {
		return ""
	}
	// The ID is random and stays out of the results, so the digest confirms no guess at a secret.
	files := fmt.Sprintf("%s %q %q", p.views[t.index].ID, p.spec.Build, t.Build)
	return digest.Of(slices.Insert(p.spec.inherited(t.TargetSpec), 0, files)...)
}

// outdate acts on the reason, if there is one, not to continue a target's earlier runs.
func (p *profiler) outdate(t *targetRun, reason string) error {
	if reason == "" {
		return nil
	}
	if p.opts.Existing != Reuse || t.reused > 0 { // the sampler cannot forget runs
		return input.At(p.results.path, 0, "its runs of %s %w, because %s", t.curve.Key(), ErrChanged, reason)
	}
	t.void, t.stale = true, true
	p.step("Measuring %s anew, because %s", t.curve.Key(), reason)
	return nil
}

// takeUp tells the sampler of a target's earlier runs, if they are valid.
func (p *profiler) takeUp(t *targetRun) {
	if t.void {
		return
	}
	for _, sample := range t.curve.Samples {
		cold, spent := false, 0.0 // the file has lost which calls followed a start, but it has their marks
		if run := t.curve.journaled[startOf(sample)]; run != nil {
			cold, spent = run.Cold, run.SpentSeconds
		} else if sample.Detail != nil {
			spent = sample.Detail.WallSeconds
		}
		p.observe(t, sample, cold, spent)
	}
	for _, load := range t.curve.Loads {
		const withRamp = 1.25
		t.load.spent += withRamp * load.Seconds
	}
	p.sampler.Started(t.index)
	t.reused, t.done = len(t.curve.Samples), p.isFinished(t)
}

// effort returns the budget and the accuracy that sampling is asked for.
func (s *Spec) effort() (budgetSeconds, accuracy float64) {
	return cmp.Or(s.BudgetSeconds, sampling.DefaultBudgetSeconds), cmp.Or(s.Accuracy, sampling.DefaultAccuracy)
}

// isFinished reports whether sampling has stopped, and was asked for no less than it is now.
func (p *profiler) isFinished(t *targetRun) bool {
	was := t.curve.Setup.Provenance
	switch budget, accuracy := p.spec.effort(); {
	case t.void || !stoppedForGood(was):
		return false
	case was.BudgetSeconds == 0: // the file does not say
		return p.spec.BudgetSeconds == 0 && p.spec.Accuracy == 0
	default:
		return budget <= was.BudgetSeconds && accuracy >= was.Accuracy
	}
}

// stoppedForGood is false for a beaten combination: with other prices, rivals or objective it may be beaten no longer.
func stoppedForGood(was datasets.Provenance) bool {
	return was.Stopped != "" && !was.IsBeaten()
}

// makeWay comes before the first new run of a target replaces its earlier ones.
func (p *profiler) makeWay(t *targetRun) error {
	p.clearing.Lock()
	defer p.clearing.Unlock()
	if p.opts.Existing == ReplaceFunctions && !p.cleared {
		p.cleared = true
		return p.results.drop(p.spec.Name)
	}
	if !t.stale {
		return nil
	}
	var curves []datasets.Curve
	for _, other := range p.targets {
		if other.stale {
			curves = append(curves, other.curve.Curve)
		}
	}
	path := filepath.Join(p.results.earlierFolder(), earlierName(curves))
	if _, err := os.Stat(path); err != nil { // an attempt that failed may have written it
		if err := formats.Write(path, curves); err != nil {
			return err
		}
	}
	for _, other := range p.targets {
		other.stale = false
	}
	p.step("The earlier runs of %s are kept in %s", p.spec.Name, path)
	return nil
}

// earlierName says when the curves were measured. It is the same only for the same runs.
func earlierName(curves []datasets.Curve) string {
	hash, first := digest.New(), startOf(curves[0].Samples[0])
	for _, curve := range curves {
		fmt.Fprintf(hash, "%q %q", curve.Function, curve.Target)
		for _, sample := range curve.Samples {
			fmt.Fprintln(hash, sample.Size, sample.Seconds, startOf(sample))
		}
	}
	return fmt.Sprintf("%s-%x.parquet", time.UnixMicro(first).UTC().Format("2006-01-02-150405"), hash.Sum(nil)[:4])
}

// describeChecks says what was found unchanged of a target whose runs were reused, and warns of what was not.
func (p *profiler) describeChecks(t *targetRun) (checked string, warnings []string) {
	view := p.views[t.index]
	switch {
	case t.reused == 0:
	case t.unchecked != "":
		checked = "its settings, programs or machine"
		warnings = append(warnings, "earlier runs were continued, although "+t.unchecked)
	case view.Files == 0:
		checked = "its settings, programs, machine or files"
	default:
		checked = fmt.Sprintf("its settings, programs, machine or files (%d checked, in %s)",
			view.Files, strings.Join(view.Roots, ", "))
	}
	if len(t.curve.Samples) == t.reused {
		return checked, warnings
	}
	if path := p.files.EditedMidway(view); path != "" {
		warnings = append(warnings, path+" changed while it was measured, so the runs may be of two versions "+
			"and will not be reused")
	}
	return checked, warnings
}

// A stored fingerprint has three parts: the function's settings and inputs, the
// target's settings and image, and the program and machine as an instance sees them.
// Prices, objective, work and budget are in none: they do not change what is measured.
const fingerprintSeparator = "."

// fingerprint digests the domain, and the inputs or the program that prepares them.
func (s *Spec) fingerprint() (string, error) {
	sum := digest.New()
	fmt.Fprintf(sum, "%d %d %d %d %q", s.Sizes, s.MinSize, s.MaxSize, max(s.Step, 1), s.Prepare)
	for _, p := range s.Params {
		fmt.Fprintf(sum, " %s %d %d %d %d", p.Name, p.Values, p.Min, p.Max, max(p.Step, 1))
	}
	if len(s.Prepare) > 0 {
		programs := digest.Programs(s.Dir, s.Prepare)
		if salt := secret.Salt(harness.JoinCommand(s.Prepare)); salt != "" {
			programs = digest.Of(programs, salt)
		}
		fmt.Fprint(sum, programs)
	}
	for _, size := range slices.Sorted(maps.Keys(s.Inputs)) {
		if err := sum.AddFile(s.Inputs[size]); err != nil {
			return "", input.Unreadable(s.Inputs[size], err)
		}
	}
	return sum.String(), nil
}

// changeOf says how a function differs from its stored fingerprint, of which parts may be the start. It is
// empty if nothing does.
func changeOf(stored string, parts []string) string {
	changes := []string{
		"its sizes or inputs have changed", "its settings or image have changed", "its program or machine has changed",
	}
	storedParts := strings.Split(stored, fingerprintSeparator)
	if len(storedParts) != len(changes) {
		return "nothing records what was run"
	}
	for i, part := range parts {
		if storedParts[i] != part {
			return changes[i]
		}
	}
	return ""
}
