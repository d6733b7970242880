package harness

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/docker/docker/api/types/image"

	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
)

// Every image that a build leaves is tagged perfkit-build:DOCKERFILE-IMAGE, by a digest of the Dockerfile's
// path and by its own ID. Cleaning up is then only ever the removal of such a tag, without force: the engine
// keeps an image that has another name, a child or a container. The tags also keep the newest build, which
// is the next one's cache, from `docker image prune`.

const (
	buildRepository = "perfkit-build"
	// keptDockerfiles bounds what is left of folders that come and go, as in CI.
	keptDockerfiles = 16
)

// buildTagForm has the Dockerfile's digest as its group. Podman adds a registry to a bare name.
var buildTagForm = lazy.Regexp(`^(?:localhost/|docker\.io/library/)?` + buildRepository +
	`:([0-9a-f]{24})(?:-[0-9a-f]+)?$`)

// tagImages marks what a build of a Dockerfile left, and returns the images' full IDs.
func (e *engine) tagImages(ctx context.Context, dockerfile string, shortIDs []string) (ids []string) {
	for _, short := range shortIDs {
		if found, err := e.ImageInspect(ctx, short); err == nil {
			hex := strings.TrimPrefix(found.ID, "sha256:")
			_ = e.ImageTag(ctx, found.ID, buildRepository+":"+dockerfile+"-"+hex[:min(len(hex), 12)])
			ids = append(ids, found.ID)
		}
	}
	return ids
}

// removeOldBuilds removes a Dockerfile's images but for the current ones, and those of the Dockerfiles
// that were built longest ago. Tidying up is no reason to fail, and what is missed is tried at the next build.
func (e *engine) removeOldBuilds(ctx context.Context, dockerfile string, current []string) {
	images, _ := e.ImageList(ctx, image.ListOptions{})
	tags := map[string][]string{} // by Dockerfile
	for _, listed := range images {
		for _, tag := range listed.RepoTags {
			match := buildTagForm().FindStringSubmatch(tag)
			if match != nil && (match[1] != dockerfile || !slices.Contains(current, listed.ID)) {
				tags[match[1]] = append(tags[match[1]], tag)
			}
		}
	}
	old := tags[dockerfile]
	delete(tags, dockerfile)
	if len(tags) >= keptDockerfiles {
		for _, other := range e.newestFirst(ctx, tags)[keptDockerfiles-1:] {
			old = append(old, tags[other]...)
		}
	}
	for _, tag := range old {
		_, _ = e.ImageRemove(ctx, tag, image.RemoveOptions{PruneChildren: true})
	}
}

// newestFirst orders Dockerfiles by their last build.
func (e *engine) newestFirst(ctx context.Context, tags map[string][]string) []string {
	built := map[string]int64{}
	for dockerfile := range tags {
		for _, tag := range tags[dockerfile] {
			found, _ := e.ImageInspect(ctx, tag)
			created, _ := time.Parse(time.RFC3339Nano, found.Created) // all that Podman records
			built[dockerfile] = max(built[dockerfile], found.Metadata.LastTagTime.Unix(), created.Unix())
		}
	}
	return slices.SortedFunc(maps.Keys(tags), func(a, b string) int {
		return cmp.Or(cmp.Compare(built[b], built[a]), strings.Compare(a, b))
	})
}

var (
	stageStart = lazy.Regexp(`(?i)^(?:\[\d+/\d+\] )?step \d+(?:/\d+)? ?: FROM `)
	stepImage  = lazy.Regexp(`^ ?---?> ([0-9a-f]{11,64})$`)
)

// stageImages is a writer that finds the last image of each stage in the output of Docker's classic builder or
// of Podman. These would be left without a name. BuildKit keeps such things in a cache that it bounds itself.
type stageImages struct {
	ids  []string
	line []byte
}

func (s *stageImages) Write(p []byte) (int, error) {
	const longestLine = 100 // of those sought
	for _, b := range p {
		if b != '\n' {
			s.line = append(s.line[:min(len(s.line), longestLine)], b)
			continue
		}
		if stageStart().Match(s.line) {
			s.ids = append(s.ids, "")
		} else if match := stepImage().FindSubmatch(s.line); match != nil && len(s.ids) > 0 {
			s.ids[len(s.ids)-1] = string(match[1])
		}
		s.line = s.line[:0]
	}
	return len(p), nil
}

func (s *stageImages) found() []string {
	return list.Where(s.ids, func(id string) bool { return id != "" })
}
