package harness

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/versions"
	imagespec "github.com/moby/docker-image-spec/specs-go/v1"

	"github.com/perfkit/perfkit/harness/internal/timer"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/secret"
)

// dockerPlace runs the timer as the entry point of a container of the target's image.
type dockerPlace struct {
	*engine
	target  Target
	image   image.InspectResponse
	timer   []byte     // a tar archive, to unpack at the container's root
	secrets secret.Set // the target's and the image's
	holder  string     // the container that keeps a built image from being removed
}

func openDocker(ctx context.Context, target Target) (*dockerPlace, error) {
	engine, err := dialEngine(ctx, target.Container.Host)
	if err != nil {
		return nil, err
	}
	p := &dockerPlace{engine: engine, target: target, secrets: target.secrets()}
	if err := p.prepare(ctx); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *dockerPlace) prepare(ctx context.Context) (err error) {
	p.removeLeftovers(ctx)
	version, err := p.ServerVersion(ctx)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(p.target.Devices, IsCDIName) && dropsCDIRequests(version) {
		return input.Errorf("Podman %s ignores CDI devices, so the times would be a CPU's: use 5.4 or later, "+
			"or name the device's nodes in `devices`", version.Version)
	}
	name := p.target.Image
	if p.target.Dockerfile != "" {
		if name, err = p.buildImage(ctx, p.target); err != nil {
			return err
		}
		if p.holder, err = p.hold(ctx, name); err != nil {
			return err
		}
	}
	if p.image, err = p.findImage(ctx, name); err != nil {
		return err
	}
	if p.image.Config == nil {
		p.image.Config = new(imagespec.DockerOCIImageConfig)
	}
	p.secrets.AddEnvironment(p.image.Config.Env)
	p.secrets.AddCommand(slices.Concat(p.image.Config.Entrypoint, p.image.Config.Cmd))
	if p.image.Architecture != version.Arch {
		return input.Errorf("its image is for %s and the engine runs on %s, so the times would be an emulator's: use an image for %[2]s",
			p.image.Architecture, version.Arch)
	}
	program, err := timerProgram(ctx, platform{version.Os, version.Arch})
	if err != nil {
		return err
	}
	p.timer, err = timerArchive(program)
	return err
}

// dropsCDIRequests is true of the engines that accept a CDI device and start the container without it.
func dropsCDIRequests(version types.Version) bool {
	isPodman := slices.ContainsFunc(version.Components, func(c types.ComponentVersion) bool {
		return strings.HasPrefix(c.Name, "Podman")
	})
	return isPodman && versions.LessThan(version.Version, "5.4")
}

var timerInContainer = path.Join(timer.ContainerDir, timer.Name)

func timerArchive(program []byte) ([]byte, error) {
	var buffer bytes.Buffer
	archive := tar.NewWriter(&buffer)
	err := errors.Join(
		archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: timer.ContainerDir[1:] + "/", Mode: 0o1777}),
		archive.WriteHeader(&tar.Header{Name: timerInContainer[1:], Mode: 0o755, Size: int64(len(program))}),
	)
	_, writeErr := archive.Write(program)
	err = errors.Join(err, writeErr, archive.Close())
	return buffer.Bytes(), err
}

// content identifies what the image runs. In containerd's store the ID will not do: it also covers
// attestations, which are new at each build.
func (p *dockerPlace) content() string {
	if p.image.Descriptor == nil {
		return p.image.ID
	}
	config := p.image.Config
	return digest(fmt.Sprintf("%q", [][]string{
		p.image.RootFS.Layers, config.Env, config.Entrypoint, config.Cmd, {config.User, config.WorkingDir},
	}))
}

func (p *dockerPlace) start(ctx context.Context) (*connection, error) {
	config, hostConfig := containerConfig(p.target, p.image.ID)
	// A request cut short would leave a container whose ID nobody knows.
	created, err := p.ContainerCreate(context.WithoutCancel(ctx), config, hostConfig, nil, nil, "")
	if err != nil {
		return nil, explainEngine(err)
	}
	c, err := p.attachAndStart(ctx, created)
	if err != nil {
		return nil, errors.Join(explainEngine(err), p.remove(created.ID))
	}
	return c, nil
}

func (p *dockerPlace) attachAndStart(ctx context.Context, created container.CreateResponse) (*connection, error) {
	for _, warning := range created.Warnings {
		if p.target.MemoryBytes > 0 && strings.Contains(warning, "memory limit capabilities") {
			return nil, fmt.Errorf("the engine cannot apply `memory`: %s", warning)
		}
	}
	if runtime := p.target.Container.Runtime; runtime != "" {
		state, err := p.ContainerInspect(ctx, created.ID)
		if err != nil {
			return nil, err
		}
		if state.HostConfig.Runtime != runtime {
			return nil, input.Errorf("the engine ignores `runtime: %s`: name the device's nodes in `devices`", runtime)
		}
	}
	if err := p.CopyToContainer(ctx, created.ID, "/", bytes.NewReader(p.timer), container.CopyToContainerOptions{}); err != nil {
		return nil, err
	}
	stream, err := p.ContainerAttach(context.WithoutCancel(ctx), created.ID, container.AttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		return nil, err
	}
	if err := p.ContainerStart(ctx, created.ID, container.StartOptions{}); err != nil {
		stream.Close()
		return nil, err
	}
	c := &connection{stdin: stream.Conn, notices: &timer.Tail{}, secrets: p.secrets}
	c.stdout = bufio.NewReaderSize(&stdoutFrames{stream: stream.Reader, stderr: c.notices}, 64<<10)
	c.stop = sync.OnceValue(func() ending {
		defer stream.Close()
		_ = stream.CloseWrite()
		return ending{cause: p.awaitExit(created.ID), cleanUp: p.remove(created.ID)}
	})
	return c, nil
}

// awaitExit gives a container time to end by itself, and says how it did.
func (p *dockerPlace) awaitExit(id string) error {
	ctx, cancel := context.WithTimeout(context.Background(), stopPatience)
	defer cancel()
	exited, failed := p.ContainerWait(ctx, id, container.WaitConditionNotRunning)
	select {
	case err := <-failed:
		return fmt.Errorf("its container was lost: %w", err)
	case exit := <-exited:
		if state, err := p.ContainerInspect(ctx, id); err == nil && state.State.OOMKilled && exit.StatusCode != 0 {
			return errTimerOutOfMemory
		}
		return fmt.Errorf("its container ended with status %d: it was stopped from outside, or `memory` is too small for it", exit.StatusCode)
	}
}

func (e *engine) remove(id string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	err := e.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if err != nil && !errdefs.IsNotFound(err) && !errdefs.IsConflict(err) { // a conflict is another's removal
		return fmt.Errorf("removing container %.12s: %w", id, err)
	}
	return nil
}

// confine leaves pinning to the timer. Changing a running container's limits can take its GPU away.
func (p *dockerPlace) confine(_ context.Context, _ *connection, cores []int, setup *timer.Setup) error {
	setup.Cores = cores
	for _, device := range p.target.Devices {
		if !IsCDIName(device) {
			setup.Devices = append(setup.Devices, deviceMapping(device).PathInContainer)
		}
	}
	return nil
}

func (p *dockerPlace) Close() (err error) {
	if p.holder != "" {
		err = p.remove(p.holder)
	}
	return errors.Join(err, p.engine.Close())
}

func (p *dockerPlace) isLocal() bool { return p.local }
