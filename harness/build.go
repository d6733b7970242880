package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/build"
	"github.com/docker/docker/pkg/jsonmessage"
	"github.com/moby/go-archive"
	"github.com/moby/patternmatcher/ignorefile"

	"github.com/perfkit/perfkit/harness/internal/timer"
	"github.com/perfkit/perfkit/internal/input"
)

// buildKitSyntax matches what the classic builder, whose output explains a failure better, rejects.
var buildKitSyntax = regexp.MustCompile(`(?im)^\s*#\s*syntax\s*=|^\s*(RUN|COPY|ADD)\b.*<<|^\s*RUN\s+--|` +
	`^\s*(COPY|ADD)\b.*--(chmod|link|parents|exclude|checksum|keep-git-dir)\b|\$\{?(BUILD|TARGET)(PLATFORM|OS|ARCH)\b`)

// buildImage builds the target's Dockerfile, whose folder is the context, and returns the image's ID.
func (e *engine) buildImage(ctx context.Context, target Target) (id string, err error) {
	path := target.Dockerfile
	if !filepath.IsAbs(path) {
		if path, err = filepath.Abs(filepath.Join(target.Dir, path)); err != nil {
			return "", err
		}
	}
	dockerfile, err := input.ReadFile(path)
	if err != nil {
		return "", err
	}
	// Pulled here because BuildKit, asked through the plain API, has no way to get credentials.
	for _, base := range baseImages(dockerfile) {
		if _, err := e.findImage(ctx, base); err != nil {
			return "", err
		}
	}
	files, err := buildContext(path, target.Unrelated)
	if err != nil {
		return "", err
	}
	defer files.Close()
	// The tag keeps the newest build, and so the cache, safe from `docker image prune`.
	options := build.ImageBuildOptions{Dockerfile: filepath.Base(path), Tags: []string{"perfkit-build:" + digest(path)}, Remove: true, ForceRemove: true}
	if buildKitSyntax.Match(bytes.ReplaceAll(dockerfile, []byte("\\\n"), nil)) {
		options.Version = build.BuilderBuildKit
	}
	response, err := e.ImageBuild(ctx, files, options)
	if err != nil {
		return "", input.At(path, 0, "%w", err)
	}
	defer response.Body.Close()
	var log timer.Tail
	err = jsonmessage.DisplayJSONMessagesStream(response.Body, &log, 0, false, func(message jsonmessage.JSONMessage) {
		var built build.Result
		if json.Unmarshal(*message.Aux, &built) == nil {
			id = cmp.Or(built.ID, id)
		}
	})
	if err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", target.Dockerfile, err, cmp.Or(log.Take(), "`docker build` shows the step's output"))
	}
	return id, nil
}

var (
	fromLine   = regexp.MustCompile(`(?im)^\s*FROM\s+(?:--\S+\s+)*(\S+)(?:[ \t]+AS[ \t]+(\S+))?\s*$`)
	syntaxLine = regexp.MustCompile(`(?i)\A\s*#\s*syntax\s*=\s*(\S+)`)
	copyLine   = regexp.MustCompile(`(?im)^\s*COPY\s.*--from=(\S*[:/]\S*)`)
	argLine    = regexp.MustCompile(`(?im)^\s*ARG\s+(\w+)=["']?([^\s"']*)`)
)

// baseImages lists the images that a Dockerfile takes from a registry.
func baseImages(dockerfile []byte) (images []string) {
	text, stages := string(dockerfile), []string{"scratch"}
	defaults := map[string]string{}
	for _, match := range slices.Backward(argLine.FindAllStringSubmatch(text, -1)) {
		defaults[match[1]] = match[2]
	}
	for _, pattern := range []*regexp.Regexp{syntaxLine, fromLine, copyLine} {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			name := os.Expand(match[1], func(variable string) string { return cmp.Or(defaults[variable], "$") })
			// A name that only the builder can complete is left to it.
			if !slices.Contains(stages, strings.ToLower(name)) && !strings.Contains(name, "$") {
				images = append(images, name)
			}
			if pattern == fromLine {
				stages = append(stages, strings.ToLower(match[2]))
			}
		}
	}
	return images
}

func buildContext(dockerfile string, unrelated []string) (io.ReadCloser, error) {
	dir := filepath.Dir(dockerfile)
	var excluded []string
	if path := cmp.Or(ifExists(dockerfile+".dockerignore"), ifExists(filepath.Join(dir, ".dockerignore"))); path != "" {
		rules, err := input.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if excluded, err = ignorefile.ReadAll(bytes.NewReader(rules)); err != nil {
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
