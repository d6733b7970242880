package profile

import (
	"io"
	"maps"
	"slices"

	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/internal/yamlfile"
)

// SchemaFile is the usual name of what [WriteSchema] writes.
const SchemaFile = "perfkit.schema.json"

// WriteSchema writes a JSON Schema of the spec, with which editors complete and check one. Its keys are those that
// [Load] reads. It judges each value alone, and only Load knows whether they fit together.
func WriteSchema(w io.Writer) error { return store.EncodeJSON(w, specSchema()) }

func specSchema() schema {
	draft := new(targetDraft)
	target := mapping(draft.keys(), targetSchemas(draft))
	target.Type = []string{"object", "null"}
	spec := mapping(new(Spec).keys(), functionSchemas())
	properties := maps.Clone(target.Properties)
	maps.Copy(properties, spec.Properties)
	properties["targets"] = mapOf(schema{Ref: "#/definitions/target"}).about(
		"Each configuration of resources to measure, by name. A target's key at the top of the spec is a default for all.")
	spec.Properties, spec.Definitions = properties, map[string]schema{"target": target}
	spec.Dialect, spec.Title = "http://json-schema.org/draft-07/schema#", SpecFile // the draft that most editors know
	return spec.about("A function for perfkit to measure, and the targets to measure it on.")
}

// schema is as much of JSON Schema as a spec needs. A rule holds only for values of its own type, so one schema can
// describe a key that takes several.
type schema struct {
	Dialect     string   `json:"$schema,omitempty"`
	Ref         string   `json:"$ref,omitempty"`
	Title       string   `json:"title,omitempty"`
	Description string   `json:"description,omitempty"`
	Examples    []string `json:"examples,omitempty"` // which editors offer
	Type        []string `json:"type,omitempty"`

	Enum    []string `json:"enum,omitempty"`
	Pattern string   `json:"pattern,omitempty"`
	// Mismatch is what the YAML language server says in place of the pattern.
	Mismatch string   `json:"patternErrorMessage,omitempty"`
	Minimum  *float64 `json:"minimum,omitempty"`
	Maximum  *float64 `json:"maximum,omitempty"`
	Above    *float64 `json:"exclusiveMinimum,omitempty"`
	Below    *float64 `json:"exclusiveMaximum,omitempty"`

	Items       *schema           `json:"items,omitempty"`
	Properties  map[string]schema `json:"properties,omitempty"`
	Others      any               `json:"additionalProperties,omitempty"` // a schema, or false
	Definitions map[string]schema `json:"definitions,omitempty"`
}

func typed(types ...string) schema { return schema{Type: types} }

// spelled is a string of some form. The pattern must mean the same to Go and to JavaScript.
func spelled(pattern, expected string) schema {
	return schema{Type: []string{"string"}, Pattern: "^(" + pattern + ")$", Mismatch: "Expected " + expected + "."}
}

// mapping has the keys that a decoder takes, and no others.
func mapping(keys yamlfile.Keys, values map[string]schema) schema {
	s := schema{Type: []string{"object"}, Properties: map[string]schema{}, Others: false}
	for key := range keys {
		s.Properties[key] = values[key]
	}
	return s
}

// mapOf has keys that the user chooses.
func mapOf(value schema) schema { return schema{Type: []string{"object", "null"}, Others: value} }

func (s schema) about(description string, examples ...string) schema {
	s.Description, s.Examples = description, examples
	return s
}

func (s schema) or(types ...string) schema {
	s.Type = slices.Compact(slices.Concat(s.Type, types))
	return s
}

// orWhole also takes a whole number in a range.
func (s schema) orWhole(least, most float64) schema {
	s.Minimum, s.Maximum = &least, &most
	return s.or("integer")
}

// orBetween also takes a number strictly between two.
func (s schema) orBetween(low, high float64) schema {
	s.Above, s.Below = &low, &high
	return s.or("number")
}

func (s schema) orList() schema {
	s.Items = new(s)
	return s.or("array")
}

// orMapping also takes a [mapping].
func (s schema) orMapping(keys yamlfile.Keys, values map[string]schema) schema {
	s.Properties, s.Others = mapping(keys, values).Properties, false
	return s.or("object")
}
