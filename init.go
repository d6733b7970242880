package perfkit

import (
	"cmp"
	_ "embed" // for the starter specs
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/profile"
)

var (
	//go:embed starters/command.yaml
	commandStarter string
	//go:embed starters/http.yaml
	httpStarter string
	//go:embed starters/lambda.yaml
	lambdaStarter string
)

// Init writes a working spec into a folder that has none, and returns its path. Its comments show what to change.
// Beside a Dockerfile that exposes a port, or builds on a Lambda image, it is a spec for that service.
// The schema goes beside it, for editors.
func Init(dir string) (string, error) {
	spec := filepath.Join(dir, profile.SpecFile)
	if exists(spec) {
		return "", input.At(spec, 0, "it already exists: edit it, or name another folder")
	}
	dockerfile, _ := os.ReadFile(filepath.Join(dir, "Dockerfile")) // most folders have none
	if err := store.Write(filepath.Join(dir, profile.SchemaFile), profile.WriteSchema); err != nil {
		return "", err
	}
	const forEditors = "# yaml-language-server: $schema=./" + profile.SchemaFile + "\n"
	return spec, store.Write(spec, func(w io.Writer) error {
		_, err := io.WriteString(w, forEditors+starterFor(string(dockerfile)))
		return err
	})
}

// stage is what a Dockerfile says of one image that it builds.
type stage struct {
	port   string
	lambda bool
}

var (
	continuedLine = lazy.Regexp(`\\[ \t\r]*\n`)
	lambdaImage   = lazy.Regexp(`ecr\.aws/lambda/|aws-lambda-`)
	tcpPort       = lazy.Regexp(`^(\d{1,5})(-\d+)?(/tcp)?$`)
)

func starterFor(dockerfile string) string {
	last, named, variables := &stage{}, map[string]*stage{}, map[string]string{}
	for line := range strings.Lines(continuedLine().ReplaceAllString(strings.TrimPrefix(dockerfile, "\ufeff"), " ")) {
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		switch instruction, arguments := strings.ToUpper(words[0]), words[1:]; instruction {
		case "FROM":
			if strings.HasPrefix(arguments[0], "--") && len(arguments) > 1 {
				arguments = arguments[1:]
			}
			last = new(*cmp.Or(named[strings.ToLower(arguments[0])], &stage{lambda: lambdaImage().MatchString(arguments[0])}))
			named[strings.ToLower(arguments[len(arguments)-1])] = last
		case "ENV", "ARG":
			if !strings.Contains(arguments[0], "=") {
				arguments = []string{strings.Join(arguments, "=")}
			}
			for _, argument := range arguments {
				name, value, _ := strings.Cut(argument, "=")
				variables[name] = expand(value, variables)
			}
		case "EXPOSE":
			for _, argument := range arguments {
				last.expose(expand(argument, variables))
			}
		}
	}
	switch {
	case last.lambda:
		return lambdaStarter
	case last.port != "":
		return strings.ReplaceAll(httpStarter, "EXPOSED", last.port)
	}
	return commandStarter
}

// expose keeps the first port that may speak plain HTTP. One that is not known may well be $PORT.
func (s *stage) expose(port string) {
	if match := tcpPort().FindStringSubmatch(port); match != nil && (s.port == "" || s.port == "443") {
		s.port = match[1]
	} else if port == "" {
		s.port = cmp.Or(s.port, harness.PortPlaceholder)
	}
}

func expand(text string, variables map[string]string) string {
	return os.Expand(strings.Trim(text, `"'`), func(reference string) string {
		name, fallback, _ := strings.Cut(reference, ":-")
		return cmp.Or(variables[name], fallback)
	})
}
