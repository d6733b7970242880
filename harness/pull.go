package harness

import (
	"context"
	"fmt"
	"io"

	"github.com/containerd/errdefs"
	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/registry"
	"github.com/docker/docker/pkg/jsonmessage"

	"github.com/perfkit/perfkit/input"
)

// findImage returns the engine's image of that name, and pulls it if the engine has none.
func (e *engine) findImage(ctx context.Context, name string) (image.InspectResponse, error) {
	found, err := e.ImageInspect(ctx, name)
	if err == nil || !errdefs.IsNotFound(err) && !errdefs.IsInvalidArgument(err) {
		return found, err
	}
	if err := e.pull(ctx, name); err != nil {
		return found, input.Errorf("image %s is not on the engine and cannot be pulled: "+
			"check its name, or use `docker login`\n%w", name, err)
	}
	return e.ImageInspect(ctx, name)
}

// pull sends the credentials that `docker login` stored for the image's registry, and no other's.
func (e *engine) pull(ctx context.Context, name string) error {
	named, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		return err
	}
	stored, err := e.settings.GetAuthConfig(reference.Domain(named))
	if err != nil {
		return fmt.Errorf("reading registry credentials: %w", err)
	}
	encoded, err := registry.EncodeAuthConfig(registry.AuthConfig{
		Username: stored.Username, Password: stored.Password, ServerAddress: stored.ServerAddress,
		IdentityToken: stored.IdentityToken, RegistryToken: stored.RegistryToken,
	})
	if err != nil {
		return err
	}
	progress, err := e.ImagePull(ctx, name, image.PullOptions{RegistryAuth: encoded})
	if err != nil {
		return err
	}
	defer progress.Close()
	// A failure arrives inside the stream.
	return jsonmessage.DisplayJSONMessagesStream(progress, io.Discard, 0, false, nil)
}
