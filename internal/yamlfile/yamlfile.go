// Package yamlfile decodes a YAML file that a person wrote, node by node.
//
// Decoding into a struct would give messages that name Go types, and would turn
// 010 into 8. Here every value stays as typed, and every error has file, line and key.
package yamlfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/perfkit/perfkit/input"
)

// MaxBytes bounds a file.
const MaxBytes = 1 << 20

// Read decodes the file at path. The root of an empty file is an empty mapping.
func Read(path string, decode Decoder) error {
	file, err := os.Open(path)
	if err != nil {
		return input.Unreadable(path, err)
	}
	defer file.Close()
	data, err := input.ReadAll(path, file, MaxBytes)
	if err != nil {
		return err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		if syntax, ok := errors.AsType[*yaml.LoadError](err); ok {
			return input.At(path, cmp.Or(syntax.ContextMark.Line, syntax.Mark.Line),
				"not valid YAML: %s%s", syntax.Message, advice(data, syntax.Mark.Line))
		}
		return input.At(path, 0, "%w", err)
	}
	root := &yaml.Node{Kind: yaml.MappingNode}
	if len(document.Content) > 0 {
		root = document.Content[0]
	}
	err = decode(root)
	if bad, ok := errors.AsType[*input.Error](err); ok && bad.File == "" {
		bad.File = path
	}
	return err
}

// advice names a likely cause of a syntax error that the parser met at a line, if that or the one before shows one.
func advice(data []byte, line int) string {
	lines := strings.Split(string(data), "\n")
	end := min(line, len(lines))
	switch near := strings.Join(lines[max(0, end-2):end], "\n"); {
	case strings.Contains(near, "\t"):
		return "; indent with spaces, not tabs"
	case strings.Contains(near, "\u00a0"):
		return "; there is a no-break space here or just above: type a plain one"
	case strings.Count(near, "{") > 1 || strings.Count(near, ": ") > 2:
		return `; put "quotes" around a value that holds braces, or a colon and a space`
	}
	return ""
}

// Decoder stores a node's value.
type Decoder func(*yaml.Node) error

// Keys is the decoder for each key of a mapping.
type Keys map[string]Decoder

// Decode reads a mapping whose keys may be in any letter case.
func (k Keys) Decode(mapping *yaml.Node) error {
	return EachEntry(mapping, func(key, value *yaml.Node) error {
		name := strings.ToLower(key.Value)
		decode, known := k[name]
		if !known {
			return input.Unknown("key", key.Value, slices.Sorted(maps.Keys(k)))
		}
		err := decode(value)
		if err == nil || hasLine(err) {
			return err
		}
		return fmt.Errorf("%s: %w", name, err)
	})
}

// EachEntry visits a mapping in order, and gives an error the entry's line if it has
// none. A missing value is an empty mapping.
func EachEntry(mapping *yaml.Node, visit func(key, value *yaml.Node) error) error {
	if mapping.Kind != yaml.MappingNode && !IsNull(mapping) {
		return input.At("", mapping.Line, "expected lines of the form `key: value` here")
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := pair[0]
		if first := lines[key.Value]; first != 0 {
			return input.At("", key.Line, "`%s` is already given on line %d", key.Value, first)
		}
		lines[key.Value] = key.Line
		if err := visit(key, resolved(pair[1])); hasLine(err) {
			return err
		} else if err != nil {
			return input.At("", key.Line, "%w", err)
		}
	}
	return nil
}

func hasLine(err error) bool {
	bad, ok := errors.AsType[*input.Error](err)
	return ok && bad.Line > 0
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// IsNull reports whether a value is left out.
func IsNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

// Scalar decodes a single value with parse.
func Scalar[T any](into *T, parse func(string) (T, error)) Decoder {
	return func(node *yaml.Node) (err error) {
		switch {
		case node.Kind != yaml.ScalarNode:
			return errors.New("expected a single value; put quotes around one that starts with { or [")
		case IsNull(node):
			return errors.New("the value is missing")
		}
		*into, err = parse(node.Value)
		return err
	}
}

// List decodes each item with parse. A single value is a list of one.
func List[T any](into *[]T, parse func(string) (T, error)) Decoder {
	return func(node *yaml.Node) error {
		items := []*yaml.Node{node}
		if node.Kind == yaml.SequenceNode {
			items = node.Content
		}
		*into = nil
		for _, item := range items {
			var value T
			if err := Scalar(&value, parse)(resolved(item)); err != nil {
				return err
			}
			*into = append(*into, value)
		}
		return nil
	}
}
