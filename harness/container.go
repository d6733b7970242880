package harness

import (
	"cmp"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/perfkit/perfkit/input"
)

// containerConfig is a target in the engine's terms.
func containerConfig(target Target, imageID string) (*container.Config, *container.HostConfig) {
	config := &container.Config{
		Image:       imageID,
		Entrypoint:  []string{timerInContainer},
		User:        target.Container.User,
		Labels:      map[string]string{ownerLabel: owner()},
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}}, // it would run during calls
		OpenStdin:   true, StdinOnce: true, AttachStdin: true, AttachStdout: true, AttachStderr: true,
	}
	// Vendors' runtimes read these. The timer sets the others, out of sight of `docker inspect`.
	for _, entry := range target.environment() {
		if strings.HasPrefix(entry, "NVIDIA_") || strings.HasPrefix(entry, "XILINX_") || strings.HasPrefix(entry, "AMD_") {
			config.Env = append(config.Env, entry)
		}
	}
	options := target.Container
	host := &container.HostConfig{
		NetworkMode: container.NetworkMode(cmp.Or(options.Network, "none")),
		LogConfig:   container.LogConfig{Type: "none"},
		Runtime:     options.Runtime,
		CapAdd:      options.Capabilities,
		GroupAdd:    options.Groups,
		Privileged:  options.Privileged,
		ShmSize:     options.ShmBytes,
		// Without a limit on swap, a run over its memory would crawl and not fail.
		Resources: container.Resources{Memory: target.MemoryBytes, MemorySwap: target.MemoryBytes},
	}
	if !options.Privileged {
		host.SecurityOpt = []string{"no-new-privileges"}
	}
	for _, m := range options.Mounts {
		bind := mount.Mount{Type: mount.TypeBind, Source: m.Source, Target: m.Destination, ReadOnly: m.ReadOnly}
		host.Mounts = append(host.Mounts, bind)
	}
	for name, limit := range options.Ulimits {
		host.Ulimits = append(host.Ulimits, &container.Ulimit{Name: name, Soft: limit, Hard: limit})
	}
	if target.GPUs.atLeast() > 0 {
		gpus := container.DeviceRequest{Count: target.GPUs.Count, DeviceIDs: target.GPUs.IDs}
		gpus.Capabilities = [][]string{{"gpu"}}
		host.DeviceRequests = append(host.DeviceRequests, gpus)
	}
	for _, device := range target.Devices {
		if IsCDIName(device) {
			request := container.DeviceRequest{Driver: "cdi", DeviceIDs: []string{device}}
			host.DeviceRequests = append(host.DeviceRequests, request)
		} else {
			host.Devices = append(host.Devices, deviceMapping(device))
		}
	}
	return config, host
}

// IsCDIName tells a name such as vendor.com/gpu=0 from the path of a device node.
func IsCDIName(device string) bool {
	return !strings.HasPrefix(device, "/") && strings.Contains(device, "/") && strings.Contains(device, "=")
}

func deviceMapping(device string) container.DeviceMapping {
	parts := strings.Split(device, ":")
	mapping := container.DeviceMapping{PathOnHost: parts[0], PathInContainer: parts[0], CgroupPermissions: "rwm"}
	for _, part := range parts[1:] {
		if strings.HasPrefix(part, "/") {
			mapping.PathInContainer = part
		} else {
			mapping.CgroupPermissions = part
		}
	}
	return mapping
}

// explainEngine adds the fix to the engine's refusal of a container.
func explainEngine(err error) error {
	const (
		noToolkit = "the engine has no GPU support: install the NVIDIA Container Toolkit and restart it, " +
			"or set `host` to an engine with a GPU"
		noDevice = "a device is missing on the engine's host: load its driver, or correct `devices`"
	)
	if input.Is(err) {
		return err
	}
	// The first sign counts. Whatever fails while a container starts has the word "runtime" in it.
	for _, known := range []struct{ sign, fix string }{
		{`device driver "cdi"`, "the engine does not know CDI devices: use Docker 28.2 or later, or `gpus`"},
		{"CDI device", "the engine has no such CDI device: generate its spec into /etc/cdi"},
		{"could not select device driver", noToolkit},
		{"failed to discover GPU vendor", noToolkit},
		{"Runtime Hook directly", "on this machine, as on Jetson, a GPU needs NVIDIA's runtime: add `runtime: nvidia`"},
		{"unsatisfied condition", "the NVIDIA driver does not suit the image's CUDA: update it, or use an older image"},
		{"nvidia-container", "NVIDIA's toolkit could not add the GPU: check `gpus`, and nvidia-smi on its host"},
		{"error gathering device information", noDevice},
		{"stat /dev/", noDevice},
		{"unable to find user", "the image has no such `user`: give its number"},
		{"find group", "the image has no such group: give its number in `user` or `group_add`"},
		{"bind source path", "a path in `mounts` is missing on the engine's host"},
		{"runtime", "the engine could not start it: check `runtime`, `ulimits` and `capabilities`"},
	} {
		if strings.Contains(err.Error(), known.sign) {
			return input.Errorf("%s\n%w", known.fix, err)
		}
	}
	if errdefs.IsInvalidArgument(err) {
		return input.Errorf("%w", err)
	}
	return err
}
