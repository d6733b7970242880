package harness

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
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
	"github.com/docker/docker/pkg/stdcopy"
	imagespec "github.com/moby/docker-image-spec/specs-go/v1"

	"github.com/perfkit/perfkit/harness/internal/timer"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/digest"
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
	podman  bool
}

// openImage connects to the target's engine, builds or pulls its image, and settles what to run in it.
func (f *Function) openImage(ctx context.Context) error {
	engine, err := dialEngine(ctx, f.target.Container.Host)
	if err != nil {
		return err
	}
	p := &dockerPlace{engine: engine, target: f.target, secrets: f.secrets}
	f.docker, f.place = p, p.start
	p.removeLeftovers(ctx)
	version, err := p.ServerVersion(ctx)
	if err != nil {
		return err
	}
	p.podman = isPodman(version)
	if slices.ContainsFunc(p.target.Devices, IsCDIName) && dropsCDIRequests(version) {
		return input.Errorf("Podman %s ignores CDI devices, so the times would be a CPU's: use 5.4 or later, "+
			"or name the device's nodes in `devices`", version.Version)
	}
	p.image, err = p.getImage(ctx)
	if err != nil {
		return err
	}
	config := cmp.Or(p.image.Config, &imagespec.DockerOCIImageConfig{})
	p.image.Config = config
	f.image, f.content = p.image.ID, p.content()
	f.secrets.AddEnvironment(config.Env)
	f.secrets.AddCommand(slices.Concat(config.Entrypoint, config.Cmd))
	if p.image.Architecture != version.Arch {
		return input.Errorf("its image is for %s and the engine runs on %s, so the times would be an emulator's: "+
			"use an image for %[2]s", p.image.Architecture, version.Arch)
	}
	p.timer, err = timerArchive(ctx, version.Os+"-"+version.Arch)
	if err != nil {
		return err
	}
	return f.chooseCommand(ctx, config.Entrypoint, config.Cmd)
}

func (p *dockerPlace) getImage(ctx context.Context) (image.InspectResponse, error) {
	if p.target.Dockerfile == "" {
		return p.findImage(ctx, p.target.Image)
	}
	id, err := p.buildImage(ctx, p.target)
	if err != nil {
		return image.InspectResponse{}, err
	}
	// A container that is never started keeps another perfkit from removing the image between this one's containers.
	p.holder, err = p.create(ctx, Target{}, id)
	if err != nil {
		return image.InspectResponse{}, err
	}
	return p.ImageInspect(ctx, id)
}

// dropsCDIRequests is true of the engines that accept a CDI device and start the container without it.
func dropsCDIRequests(version types.Version) bool {
	return isPodman(version) && versions.LessThan(version.Version, "5.4")
}

func isPodman(version types.Version) bool {
	return slices.ContainsFunc(version.Components, func(c types.ComponentVersion) bool {
		return strings.HasPrefix(c.Name, "Podman")
	})
}

var timerInContainer = path.Join(timer.ContainerDir, timer.Name)

func timerArchive(ctx context.Context, platform string) ([]byte, error) {
	program, err := timerProgram(ctx, platform)
	if err != nil {
		return nil, err
	}
	var buffer bytes.Buffer
	archive := tar.NewWriter(&buffer)
	err = errors.Join(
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
	return digest.Of(fmt.Sprintf("%q", [][]string{
		p.image.RootFS.Layers, config.Env, config.Entrypoint, config.Cmd, {config.User, config.WorkingDir},
	}))
}

// create returns the new container's ID, also if it is not fit for use.
func (e *engine) create(ctx context.Context, target Target, imageID string) (string, error) {
	config, hostConfig := containerConfig(target, imageID)
	// A request cut short would leave a container whose ID nobody knows.
	created, err := e.ContainerCreate(context.WithoutCancel(ctx), config, hostConfig, nil, nil, "")
	for _, warning := range created.Warnings {
		if target.MemoryBytes > 0 && strings.Contains(warning, "memory limit capabilities") {
			return created.ID, fmt.Errorf("the engine cannot apply `memory`: %s", warning)
		}
	}
	return created.ID, err
}

func (p *dockerPlace) start(ctx context.Context) (l *link, err error) {
	id, err := p.create(ctx, p.target, p.image.ID)
	if err == nil {
		l, err = p.attachAndStart(ctx, id)
	}
	if err != nil {
		return nil, errors.Join(explainEngine(err), p.remove(id))
	}
	return l, nil
}

func (p *dockerPlace) attachAndStart(ctx context.Context, id string) (*link, error) {
	if runtime := p.target.Container.Runtime; runtime != "" {
		state, err := p.ContainerInspect(ctx, id)
		if err != nil {
			return nil, err
		}
		if state.HostConfig.Runtime != runtime {
			return nil, input.Errorf("the engine ignores `runtime: %s`: name the device's nodes in `devices`", runtime)
		}
	}
	err := p.CopyToContainer(ctx, id, "/", bytes.NewReader(p.timer), container.CopyToContainerOptions{})
	if err != nil {
		return nil, err
	}
	all := container.AttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true}
	stream, err := p.ContainerAttach(context.WithoutCancel(ctx), id, all)
	if err != nil {
		return nil, err
	}
	if err := p.ContainerStart(ctx, id, container.StartOptions{}); err != nil {
		stream.Close()
		return nil, err
	}
	l := &link{stdin: stream.Conn, notices: &timer.Tail{}, secrets: p.secrets}
	l.stdout = bufio.NewReaderSize(&stdoutFrames{stream: stream.Reader, stderr: l.notices}, 64<<10)
	l.stop = sync.OnceValue(func() ending {
		defer stream.Close()
		_ = stream.CloseWrite()
		return ending{cause: p.awaitExit(id), cleanUp: p.remove(id)}
	})
	return l, nil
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
		state, err := p.ContainerInspect(ctx, id)
		if exit.StatusCode == timer.ExitOutOfMemory || err == nil && state.State.OOMKilled && exit.StatusCode != 0 {
			return errTimerOutOfMemory
		}
		return fmt.Errorf("its container ended with status %d: it was stopped from outside, "+
			"or `memory` is too small for it", exit.StatusCode)
	}
}

// remove does nothing for an empty id.
func (e *engine) remove(id string) error {
	if id == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	err := e.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if err != nil && !errdefs.IsNotFound(err) && !errdefs.IsConflict(err) { // a conflict is another's removal
		return fmt.Errorf("removing container %.12s: %w", id, err)
	}
	return nil
}

// stdoutFrames reads a container's stdout out of the engine's framed stream, and copies all else to
// stderr. [stdcopy.StdCopy] would need a goroutine of its own, and waking that slows every call.
type stdoutFrames struct {
	stream io.Reader
	stderr io.Writer
	left   int64 // of the current frame
}

func (f *stdoutFrames) Read(p []byte) (int, error) {
	for f.left == 0 {
		var header [8]byte // the stream's number, three zeros, and the length
		if _, err := io.ReadFull(f.stream, header[:]); err != nil {
			return 0, err
		}
		length := int64(binary.BigEndian.Uint32(header[4:]))
		if stdcopy.StdType(header[0]) == stdcopy.Stdout {
			f.left = length
		} else if _, err := io.CopyN(f.stderr, f.stream, length); err != nil {
			return 0, err
		}
	}
	n, err := f.stream.Read(p[:min(int64(len(p)), f.left)])
	f.left -= int64(n)
	return n, err
}
