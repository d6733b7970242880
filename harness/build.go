package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/build"
	"github.com/docker/docker/pkg/jsonmessage"
	"github.com/moby/go-archive"
	"github.com/moby/patternmatcher/ignorefile"

	"github.com/perfkit/perfkit/harness/internal/timer"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/digest"
	"github.com/perfkit/perfkit/internal/lazy"
)

// buildKitSyntax matches what the classic builder, whose output explains a failure better, rejects.
var buildKitSyntax = lazy.Regexp(`(?im)^\s*#\s*syntax\s*=|^\s*(RUN|COPY|ADD)\b.*<<|^\s*RUN\s+--|` +
	`^\s*(COPY|ADD)\b.*--(chmod|link|parents|exclude|checksum|keep-git-dir)\b|\$\{?(BUILD|TARGET)(PLATFORM|OS|ARCH)\b`)

// buildImage builds the target's Dockerfile, whose folder is the context, and returns the image's ID.
func (e *engine) buildImage(ctx context.Context, target Target) (string, error) {
	path := target.resolve(target.Dockerfile)
	dockerfile, err := input.ReadFile(path)
	if err != nil {
		return "", err
	}
	text := strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace(string(dockerfile))
	// Pulled here because BuildKit, asked through the plain API, has no way to get credentials.
	for bases := baseImages(text); ; {
		for _, base := range bases {
			if _, err := e.findImage(ctx, base); err != nil {
				return "", err
			}
		}
		id, err := e.build(ctx, target, path, text)
		missing := unresolvedImage().FindStringSubmatch(fmt.Sprint(err))
		if missing == nil {
			return id, err
		}
		if slices.Contains(bases, missing[1]) {
			return "", fmt.Errorf("%w\nbuild it with `docker build`, and name the result in `image`", err)
		}
		bases = append(bases, missing[1])
	}
}

// unresolvedImage matches BuildKit's complaint about an image that it would have to pull itself.
var unresolvedImage = lazy.Regexp(`(?:metadata for )?([\w./:@-]+): no active sessions`)

// build builds the Dockerfile at path, which holds text, and clears away its earlier builds.
func (e *engine) build(ctx context.Context, target Target, path, text string) (id string, err error) {
	files, err := buildContext(path, target.Unrelated)
	if err != nil {
		return "", err
	}
	defer files.Close()
	name := digest.Of(path)
	options := build.ImageBuildOptions{
		Dockerfile: filepath.Base(path), Tags: []string{buildRepository + ":" + name}, Remove: true, ForceRemove: true,
	}
	if buildKitSyntax().MatchString(text) {
		options.Version = build.BuilderBuildKit
	}
	response, err := e.ImageBuild(ctx, files, options)
	if err != nil {
		return "", input.At(path, 0, "%w", err)
	}
	defer response.Body.Close()
	log, stages := &timer.Tail{}, &stageImages{}
	noteID := func(message jsonmessage.JSONMessage) {
		var built build.Result
		if json.Unmarshal(*message.Aux, &built) == nil {
			id = cmp.Or(built.ID, id)
		}
	}
	err = jsonmessage.DisplayJSONMessagesStream(response.Body, io.MultiWriter(log, stages), 0, false, noteID)
	if err != nil {
		e.tagImages(ctx, name, stages.found()) // for the next good build to clear away
		secrets := target.secrets()
		secrets.AddText(text)
		output := cmp.Or(log.Take(secrets), "`docker build` shows the step's output")
		err = maskedError{secrets.Mask(err.Error()), err}
		return "", fmt.Errorf("building %s: %w\n%s", target.Dockerfile, err, output)
	}
	if current := e.tagImages(ctx, name, append(stages.found(), id)); len(current) > 0 {
		e.removeOldBuilds(ctx, name, current)
	}
	return id, nil
}

func buildContext(dockerfile string, unrelated []string) (io.ReadCloser, error) {
	dir := filepath.Dir(dockerfile)
	var excluded []string
	if path := cmp.Or(ifExists(dockerfile+".dockerignore"), ifExists(filepath.Join(dir, ".dockerignore"))); path != "" {
		rules, err := input.ReadFile(path)
		if err != nil {
			return nil, err
		}
		excluded, err = ignorefile.ReadAll(bytes.NewReader(rules))
		if err != nil {
			return nil, input.At(path, 0, "%w", err)
		}
	}
	for _, path := range unrelated {
		absolute, _ := filepath.Abs(path)
		if relative, err := filepath.Rel(dir, absolute); err == nil && filepath.IsLocal(relative) {
			excluded = append(excluded, relative)
		}
	}
	excluded = append(excluded, "!"+filepath.Base(dockerfile), "!.dockerignore")
	return archive.TarWithOptions(dir, &archive.TarOptions{ExcludePatterns: excluded, ChownOpts: &archive.ChownOpts{}})
}
