package profile

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"github.com/perfkit/perfkit/internal/testkit"
)

func writtenSchema(t *testing.T) []byte {
	var text bytes.Buffer
	if err := WriteSchema(&text); err != nil {
		t.Fatal(err)
	}
	return text.Bytes()
}

// validator judges YAML as an editor does. Compiling checks the schema against its draft.
func validator(t *testing.T) func(spec string) error {
	compiler := jsonschema.NewCompiler()
	document := testkit.Must(jsonschema.UnmarshalJSON(bytes.NewReader(writtenSchema(t))))
	if err := compiler.AddResource(SchemaFile, document); err != nil {
		t.Fatal(err)
	}
	compiled := testkit.Must(compiler.Compile(SchemaFile))
	return func(spec string) error {
		var value any
		if err := yaml.Unmarshal([]byte(spec), &value); err != nil {
			return err
		}
		text, err := json.Marshal(value)
		if err != nil {
			return err
		}
		return compiled.Validate(testkit.Must(jsonschema.UnmarshalJSON(bytes.NewReader(text))))
	}
}

func TestTheCopyOfTheSchemaIsCurrent(t *testing.T) {
	t.Parallel()
	if copied, err := os.ReadFile("../docs/" + SchemaFile); !bytes.Equal(copied, writtenSchema(t)) {
		t.Errorf("run: go run ./cmd/perfkit schema -o docs/%s (%v)", SchemaFile, err)
	}
}

func TestTheSchemaDescribesEveryKey(t *testing.T) {
	t.Parallel()
	var check func(s schema)
	check = func(s schema) {
		for key, value := range s.Properties {
			if value.Description == "" {
				t.Errorf("describe `%s` in schema_keys.go", key)
			}
			check(value)
		}
	}
	check(specSchema())
}

func TestEverySpecInTheProjectMeetsTheSchema(t *testing.T) {
	t.Parallel()
	validate, project, specs := validator(t), os.DirFS(".."), 0
	block := regexp.MustCompile("(?ms)^```yaml[^\n]*\n(.*?)^```")
	specKey := regexp.MustCompile(`(?m)^(command|targets|sizes|params|http|lambda|image|dockerfile|vary|price|slurm):`)
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "examples/*/*.yaml", "starters/*.yaml"} {
		for _, path := range testkit.Must(fs.Glob(project, pattern)) {
			content := string(testkit.Must(fs.ReadFile(project, path)))
			found := [][]string{{"", content}}
			if filepath.Ext(path) == ".md" {
				found = block.FindAllStringSubmatch(content, -1)
			}
			for _, match := range found {
				if !specKey.MatchString(match[1]) { // a cluster or a workflow
					continue
				}
				specs++
				if err := validate(match[1]); err != nil {
					t.Errorf("%s: %v\n%s", path, err, match[1])
				}
			}
		}
	}
	if specs < 25 {
		t.Errorf("only %d specs were found", specs)
	}
}

func TestTheSchemaAndTheReaderJudgeValuesAlike(t *testing.T) {
	t.Parallel()
	validate := validator(t)
	for lines, sound := range map[string]bool{
		`sizes: 1Ki..64Mi; sizes: [1, 1.5k, 2^16, 1e6]; sizes: 64; sizes: 1MB; sizes: 1k, 2k; step: 4Ki; work: n^1.5
		work: n log(n); objective: 1.5 s; objective: 250µs; budget: 1h30m; timeout: 2 minutes; percentile: 99.9
		percentile: p99; accuracy: 3%; accuracy: 0.03; params: {a: [1, 4], b: 32..4Ki step 32}; name: 7; worker: yes
		worker: true; warmup: 0; warmup: 5k; warmup: 10s; env: {A: 1, PATH: }; env:; success_codes: [0, 1]; cpus: "2"
		price: $0.1/h; price: 2e-5 / s; {price: {cpu: 0.04/h}, cpus: 1}; cpuset: 0-1; cpuset: [0, 4]; memory: 1Gi
		gpus: all; gpus: [0, 2]; devices: [[/dev/a, /dev/b], /dev/c]; ulimits: {memlock: -1, stack: 8Mi}; network: true
		http: /f; http: false; http: {url: /f, headers: {A: 1}}; lambda: true; lambda: {event: '{}'}; slurm:
		slurm: {time: 2h, container: pyxis}; concurrency: 1..32; concurrency: [1, 4]; command: [sleep, 1]
		targets:; targets: {a: }; targets: {a: {build: make, vary: {cpus: [1, 2]}}}`: true,

		`size: 64; sizes: 1k-1M; sizes: 0; sizes: 1.5; sizes: [small]; sizes: {min: 1}; step: -1; work: quadratic
		objective: 250; objective: fast; timeout: 60; budget: 2 weeks; percentile: 0.99; percentile: 100; accuracy: 3
		params: [a, b]; params: {a: [x, y], b: 1..2}; worker: maybe; warmup: long; env: [A=1]; env: {A: [1]}
		success_codes: 256; cpus: 0; cpus: 1.5; cpus: [1, 2]; price: 0.1; price: 0.1/month; price: {core: 1/h}
		memory: 512; memory: 512m; ulimits: {memlock: none}; http: {path: /f}; http: {body: {n: 1}}; lambda: {evnt: a}
		slurm: {time: 30}; slurm: {container: docker}; slurm: {queue: gpu}; concurrency: 0; command: {run: a}; command:
		targets: [a, b]; targets: {a: {cpu: 1}}; targets: {a: {objective: 1s}}; targets: {a: 2}; vary: [cpus]`: false,
	} {
		for _, line := range strings.FieldsFunc(lines, func(r rune) bool { return r == ';' || r == '\n' }) {
			spec := strings.TrimSpace(line)
			_, readErr := readSpec(testkit.File(t, SpecFile, spec))
			if err := validate(spec); (err == nil) != sound || (readErr == nil) != sound {
				t.Errorf("%s\nthe schema: %v\nthe reader: %v", spec, err, readErr)
			}
		}
	}
}
