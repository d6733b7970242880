package profile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/input"
)

// Check reports the first thing that would keep the spec from being profiled as it reads.
func (s *Spec) Check() error {
	if err := cmp.Or(s.checkSizeOf(), s.checkDomain()); err != nil {
		return err
	}
	names := s.TargetNames()
	if len(names) == 0 {
		return s.origin.at("targets", "%s has no targets", s.Name)
	}
	for i, target := range s.Targets {
		if err := target.CheckKind(); err != nil {
			return input.At(s.origin.file, target.lineOf(err.Error()), "target %s: %w", target.entry(), err)
		}
		err := errors.Join(s.checkCommands(target), checkPlace(target))
		if slices.Index(names, target.Name) < i {
			err = errors.New("its name is taken")
			if target.Group != "" {
				err = fmt.Errorf("%w: the values of a setting must differ in more than spaces and punctuation", err)
			}
		}
		if err != nil {
			return input.At(s.origin.file, target.line, "target %s: %w", target.Name, err)
		}
		if err := s.checkNames(target); err != nil {
			return err
		}
	}
	return nil
}

func (s *Spec) checkDomain() error {
	step := max(s.Step, 1)
	switch {
	case s.Params != nil:
		return s.checkParams()
	case s.Inputs != nil && !slices.Equal(s.Sizes, slices.Sorted(maps.Keys(s.Inputs))):
		return s.origin.at("inputs",
			"the sizes of `inputs` are its files' bytes, or what `size_of` prints, so leave `sizes` out")
	case len(s.Sizes) == 0 && s.MaxSize == 0 && s.origin.file == "":
		return input.Errorf("%s has %w", s.Name, ErrNoSizes)
	case len(s.Sizes) == 0 && s.MaxSize == 0:
		return s.origin.at("sizes", "`sizes` is missing: add a range such as `sizes: 1Ki..1Mi`, or a list; "+
			"or `params`")
	case len(s.Sizes) == 0 && s.MaxSize/step*step < s.MinSize:
		return s.origin.at("step", "the domain is empty: no multiple of %d lies in %d..%d", step, s.MinSize, s.MaxSize)
	case len(s.SizeOf) > 0: // its sizes are not known yet
		return nil
	}
	if i := slices.IndexFunc(s.Sizes, func(size int64) bool { return size%step != 0 }); i >= 0 {
		return s.origin.at("sizes", "size %d is not a multiple of the step, %d", s.Sizes[i], step)
	}
	return nil
}

func (s *Spec) checkCommands(t TargetSpec) error {
	command := t.command()
	all := slices.Concat(command, t.BeforeEach, s.Prepare, t.Request())
	isService := t.HTTP != nil || t.Lambda != nil
	severalSizes := len(s.Sizes) > 1 || s.MaxSize > s.MinSize
	switch {
	case len(command) == 0 && !t.InDocker() && !t.Running():
		return errors.New("`command` is missing")
	case t.Worker && harness.HasPlaceholder(command):
		return errors.New("a worker starts once and gets size, dir and file in each request: " +
			"take the placeholder out of its command")
	case harness.Mentions(all, harness.DirPlaceholder) && len(s.Prepare) == 0:
		return errors.New("{dir} needs a `prepare` command that fills it")
	case harness.Mentions(all, harness.InputPlaceholder) && s.Inputs == nil:
		return errors.New("{input} needs `inputs` to name the files")
	case isService && (severalSizes || s.Inputs != nil) && !harness.HasPlaceholder(append(t.Request(), t.BeforeEach...)):
		return errors.New("its request is the same at every size: put {size} in it or, for a file, {input}")
	case t.loaded() && len(t.BeforeEach) > 0:
		return errors.New("`before_each` would run during other calls, so it does not combine with `concurrency`")
	case s.Inputs != nil && !t.Resident() && len(command) > 0 && !harness.Mentions(all, harness.InputPlaceholder):
		return errors.New("its command never gets the files of `inputs`: put {input} in it")
	case t.Worker && t.SuccessCodes != nil:
		return errors.New("`success_codes` is for one process a run: a worker fails a call with \"error\" in its reply")
	}
	if severalSizes && !t.Resident() && !harness.HasPlaceholder(t.BeforeEach) {
		return harness.CheckGetsSize(command)
	}
	return nil
}

// checkPlace refuses settings that the kind of target would have to ignore.
func checkPlace(t TargetSpec) error {
	c := t.Container
	dockerOnly := map[string]bool{
		"host": c.Host != "", "network": c.Network != "", "runtime": c.Runtime != "", "capabilities": c.Capabilities != nil,
		"ulimits": c.Ulimits != nil, "shm_size": c.ShmBytes != 0, "privileged": c.Privileged,
		"user": c.User != "", "group_add": c.Groups != nil, "entrypoint": c.SkipEntrypoint,
		"mounts":  c.Mounts != nil && t.Image == "",
		"devices": slices.ContainsFunc(t.Devices, harness.IsCDIName),
	}
	for _, key := range slices.Sorted(maps.Keys(dockerOnly)) {
		if dockerOnly[key] && !t.InDocker() {
			return fmt.Errorf("`%s` is for a Docker target, with `image` or `dockerfile`; "+
				"for a process on another machine use `launcher`", key)
		}
	}
	switch {
	case t.Launcher != nil && (t.Slurm != nil || t.InDocker()):
		return errors.New("`launcher` does not combine with `slurm` or an image; for a remote Docker engine use `host`")
	case t.Slurm != nil && t.Dockerfile != "":
		return errors.New("a Slurm job cannot build a `dockerfile`: push or convert the image, and name it with `image`")
	case t.Slurm != nil && t.CPUSet != nil:
		return errors.New("under Slurm the job gets its cores from the queue: leave `cpuset` out")
	case t.Slurm != nil && t.Slurm.Exclusive && t.CPUs == 0:
		return errors.New("`exclusive` needs `cpus`: srun would hold the whole node and give the function one core of it")
	case t.Slurm != nil && (t.GPUs.IDs != nil || t.GPUs.Count == harness.AllGPUs):
		return errors.New("under Slurm `gpus` is a count: choose a type with `gres`")
	}
	return nil
}
