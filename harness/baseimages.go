package harness

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/lazy"
)

var (
	fromLine   = lazy.Regexp(`(?im)^\s*FROM\s+(?:--\S+\s+)*(\S+)(?:[ \t]+AS[ \t]+(\S+))?\s*$`)
	syntaxLine = lazy.Regexp(`(?i)\A\s*#\s*syntax\s*=\s*(\S+)`)
	copyLine   = lazy.Regexp(`(?im)^\s*COPY\s.*--from=(\S*[:/]\S*)`)
	argLine    = lazy.Regexp(`(?im)^\s*ARG\s+(.*)`)
	unquote    = strings.NewReplacer(`"`, "", "'", "")
)

// baseImages lists the images that a Dockerfile, with its continued lines joined, takes from a registry.
func baseImages(text string) (images []string) {
	stages, defaults := []string{"scratch"}, globalArgs(text)
	for _, pattern := range []*regexp.Regexp{syntaxLine(), fromLine(), copyLine()} {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			name := expandArgs(match[1], defaults)
			// A name that only the builder can complete is left to it.
			if !slices.Contains(stages, strings.ToLower(name)) && !strings.Contains(name, "$") && name != "" {
				images = append(images, name)
			}
			if pattern == fromLine() {
				stages = append(stages, strings.ToLower(match[2]))
			}
		}
	}
	return images
}

// globalArgs returns the ARGs before the first FROM, each of which may use those before it.
func globalArgs(text string) map[string]string {
	if first := fromLine().FindStringIndex(text); first != nil {
		text = text[:first[0]]
	}
	defaults := map[string]string{}
	for _, match := range argLine().FindAllStringSubmatch(text, -1) {
		for _, arg := range strings.Fields(match[1]) {
			if name, value, given := strings.Cut(arg, "="); given {
				defaults[name] = expandArgs(value, defaults)
			}
		}
	}
	return defaults
}

// expandArgs leaves a $ for what it cannot tell, such as $TARGETARCH.
func expandArgs(text string, defaults map[string]string) string {
	return os.Expand(unquote.Replace(text), func(variable string) string {
		name, modifier, _ := strings.Cut(variable, ":")
		value, known := defaults[name]
		switch {
		case strings.HasPrefix(name, "TARGET") && !known, strings.HasPrefix(name, "BUILD") && !known:
		case strings.HasPrefix(modifier, "-"):
			return cmp.Or(value, modifier[1:])
		case strings.HasPrefix(modifier, "+") && value != "":
			return modifier[1:]
		case strings.HasPrefix(modifier, "+") || known:
			return value
		}
		return "$"
	})
}
