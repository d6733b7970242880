package harness

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/distribution/reference"
	"github.com/docker/cli/cli/config"
	"github.com/docker/cli/cli/config/configfile"
	"github.com/docker/cli/cli/connhelper"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/registry"
	"github.com/docker/docker/client"
	"github.com/docker/docker/pkg/jsonmessage"
	"github.com/docker/go-connections/tlsconfig"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/store"
)

// engine is a Docker engine, with the settings of the user's docker command.
type engine struct {
	*client.Client
	settings *configfile.ConfigFile
	local    bool
}

// endpoint is where an engine listens.
type endpoint struct {
	Host          string
	SkipTLSVerify bool
	certificates  string // a folder with ca.pem, cert.pem and key.pem; empty for no TLS
}

// dialEngine connects to host: a URL, the name of a Docker context, or empty for the docker command's own choice.
func dialEngine(ctx context.Context, host string) (*engine, error) {
	settings := config.LoadDefaultConfigFile(io.Discard)
	host = cmp.Or(host, os.Getenv(client.EnvOverrideHost), os.Getenv("DOCKER_CONTEXT"), settings.CurrentContext)
	at, err := findEndpoint(host)
	if err != nil {
		return nil, err
	}
	docker, err := at.newClient()
	if err != nil {
		return nil, input.Errorf("host %s: %w", at.Host, err)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if _, err := docker.Ping(ctx); err != nil {
		_ = docker.Close()
		return nil, fmt.Errorf("no Docker engine answers at %s: start one, or set `host` or DOCKER_HOST\n%w", at.Host, err)
	}
	// An engine behind a local socket may be in a virtual machine, which still shares this hardware.
	return &engine{Client: docker, settings: settings, local: strings.HasPrefix(at.Host, "unix://")}, nil
}

func findEndpoint(host string) (endpoint, error) {
	if host == "" || host == "default" {
		host = cmp.Or(os.Getenv(client.EnvOverrideHost), client.DefaultDockerHost)
	}
	if strings.Contains(host, "://") {
		at := endpoint{Host: host}
		if strings.HasPrefix(host, "tcp://") {
			at.certificates = os.Getenv(client.EnvOverrideCertPath)
			if os.Getenv(client.EnvTLSVerify) != "" {
				at.certificates = cmp.Or(at.certificates, config.Dir())
			}
		}
		return at, nil
	}
	// The docker command's own package for contexts would link a second API client.
	id := fmt.Sprintf("%x", sha256.Sum256([]byte(host)))
	var meta struct{ Endpoints struct{ Docker endpoint } }
	err := store.ReadJSON(filepath.Join(config.ContextStoreDir(), "meta", id, "meta.json"), &meta)
	if errors.Is(err, fs.ErrNotExist) {
		return endpoint{}, input.Errorf(
			"host %q is neither a URL such as ssh://%[1]s nor a name in `docker context ls`", host)
	}
	at := meta.Endpoints.Docker
	at.certificates = ifExists(filepath.Join(config.ContextStoreDir(), "tls", id, "docker"))
	return at, err
}

func ifExists(path string) string {
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}

func (at endpoint) newClient() (*client.Client, error) {
	negotiate := client.WithAPIVersionNegotiation()
	ssh, err := connhelper.GetConnectionHelper(at.Host)
	switch {
	case err != nil:
		return nil, err
	case ssh != nil:
		return client.NewClientWithOpts(client.WithHost(ssh.Host), client.WithDialContext(ssh.Dialer), negotiate)
	case at.certificates == "" && !at.SkipTLSVerify:
		return client.NewClientWithOpts(client.WithHost(at.Host), negotiate)
	}
	secure, err := tlsconfig.Client(tlsconfig.Options{
		CAFile:             ifExists(filepath.Join(at.certificates, "ca.pem")),
		CertFile:           ifExists(filepath.Join(at.certificates, "cert.pem")),
		KeyFile:            ifExists(filepath.Join(at.certificates, "key.pem")),
		InsecureSkipVerify: at.SkipTLSVerify,
		ExclusiveRootPools: true,
	})
	if err != nil {
		return nil, err
	}
	transport := &http.Client{Transport: &http.Transport{TLSClientConfig: secure}, CheckRedirect: client.CheckRedirect}
	return client.NewClientWithOpts(client.WithHTTPClient(transport), client.WithHost(at.Host), negotiate)
}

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
