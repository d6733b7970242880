package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/image"

	"github.com/perfkit/perfkit/harness/internal/timer"
)

func TestWhichShellCommandsGetTheSize(t *testing.T) {
	t.Parallel()
	for line, gets := range map[string]bool{
		`./f`: true, `sh f.sh -c x`: true, `sh -c 'f {size}'`: true, `sh -c 'f $PERFKIT_SIZE'`: true,
		`sh -c 'f $0'`: true, `sh -c 'f "${1}"'`: true, `sh -c 'exec "$0" "$@"' ./f`: true,
		`env N={size} sh -c 'f $N'`: true, `sh -c "echo \"it's \$2\"" a b {size}`: true,

		`sh -c f`: false, `/bin/bash --norc -o pipefail -ec 'f | g'`: false, `nice sh -c f {size}`: false,
		`sh -c 'f $1' {size}`: false, `sh -c "f | awk '{print \$1}'"`: false, `sh -c 'f $0' name`: false,
	} {
		command, err := SplitCommand(line)
		if got := CheckGetsSize(command); err != nil || (got == nil) != gets {
			t.Errorf("%s: %v", line, errors.Join(err, got))
		}
	}
}

func TestEngineErrorsGetTheirOwnAdvice(t *testing.T) {
	t.Parallel()
	const starting = "OCI runtime create failed: error running hook #0: "
	for message, want := range map[string]string{
		"failed to discover GPU vendor from CDI: no known GPU vendor found":                 "Container Toolkit",
		starting + "nvidia-container-cli: requirement error: unsatisfied condition: cuda>=": "driver does not suit",
		starting + "nvidia-container-cli: device error: 7: unknown device":                  "check `gpus`",
		starting + "invoking the NVIDIA Container Runtime Hook directly":                    "`runtime: nvidia`",
		starting + "error setting rlimits":                                                  "`ulimits`",
	} {
		if got := explainEngine(errors.New(message)); !strings.Contains(got.Error(), want) {
			t.Errorf("got %v", got)
		}
	}
}

func TestWhichGPUsTheTimerLooksFor(t *testing.T) {
	t.Setenv("CUDA_VISIBLE_DEVICES", "")
	for want, target := range map[int]Target{
		0: {Devices: []string{"intel.com/gpu=card0"}},
		1: {GPUs: GPUs{IDs: []string{"MIG-a", "MIG-b"}}},
		2: {Devices: []string{"nvidia.com/gpu=0:0", "nvidia.com/gpu=0:1", "nvidia.com/gpu=3"}},
	} {
		if got := target.cards(); got != want {
			t.Errorf("%d cards for %+v", got, target)
		}
	}
	var setup timer.Setup
	Target{GPUs: GPUs{IDs: []string{"3"}}}.selectGPUs(&setup)
	want := []string{"CUDA_DEVICE_ORDER=PCI_BUS_ID", "CUDA_VISIBLE_DEVICES=3", "HIP_VISIBLE_DEVICES=3"}
	if setup.GPUs != 4 || !slices.Equal(setup.Env, want) {
		t.Errorf("%+v", setup)
	}
}

func TestANewAttestationIsNoNewImage(t *testing.T) {
	t.Parallel()
	content := func(id, layer string) string {
		var found image.InspectResponse
		text := fmt.Sprintf(`{"Id": %q, "Descriptor": {}, "Config": {}, "RootFS": {"Layers": [%q]}}`, id, layer)
		if err := json.Unmarshal([]byte(text), &found); err != nil {
			t.Fatal(err)
		}
		return (&dockerPlace{image: found}).content()
	}
	if content("a", "x") != content("b", "x") || content("a", "x") == content("a", "y") {
		t.Error("it does not follow the layers alone")
	}
}

func TestStagesInTheClassicBuildersOutput(t *testing.T) {
	t.Parallel()
	var stages stageImages
	fmt.Fprint(&stages, "Step 1/5 : ARG A\nStep 2/5 : FROM base AS one\n ---> aaaaaaaaaaaa\nStep 3/5 : RUN make\n"+
		" ---> Running in cccccccccccc\n ---> Removed intermediate container cccccccccccc\n ---> bbbbbbbbbbbb\n"+
		"Step 4/5 : from scratch\n ---> \nStep 5/5 : COPY missing /\n")
	if got := stages.found(); !slices.Equal(got, []string{"bbbbbbbbbbbb"}) {
		t.Errorf("got %q", got)
	}
}

// The stand-in answers as BuildKit does when it is asked without a session.
func TestAnImageThatBuildKitCannotPullIsPulledForIt(t *testing.T) {
	var pulled []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		switch path := r.URL.Path; {
		case strings.HasSuffix(path, "/images/create"):
			pulled = append(pulled, r.FormValue("fromImage")+":"+r.FormValue("tag"))
		case strings.HasSuffix(path, "/build") && pulled == nil:
			fmt.Fprint(w, `{"errorDetail": {"message": "tools:2: failed to resolve source metadata for `+
				`registry.example/tools:2: no active sessions"}}`)
		case strings.HasSuffix(path, "/build"):
			fmt.Fprint(w, `{"id": "moby.image.id", "aux": {"ID": "sha256:built"}}`)
		case strings.HasSuffix(path, "/json") && pulled == nil:
			w.WriteHeader(http.StatusNotFound)
		default:
			fmt.Fprint(w, "{}")
		}
	}))
	defer server.Close()
	dir := t.TempDir()
	t.Setenv("DOCKER_CONFIG", dir)
	t.Setenv("DOCKER_CERT_PATH", "")
	t.Setenv("DOCKER_TLS_VERIFY", "")
	dockerfile := "FROM scratch\nRUN --mount=from=registry.example/tools:2,target=/t /t/make"
	if err := os.WriteFile(filepath.Join(dir, "Dockerfile"), []byte(dockerfile), 0o600); err != nil {
		t.Fatal(err)
	}
	engine, err := dialEngine(t.Context(), "tcp://"+server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	id, err := engine.buildImage(t.Context(), Target{Dir: dir, Dockerfile: "Dockerfile"})
	if id != "sha256:built" || !slices.Equal(pulled, []string{"registry.example/tools:2"}) {
		t.Errorf("built %q after pulling %q: %v", id, pulled, err)
	}
}
