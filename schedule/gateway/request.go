package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/rawjson"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/segment"
)

// readCall returns the input that a request's body gives the function, and what is to be passed on.
func readCall(
	body io.Reader, room *bytes.Buffer, f *segment.Function,
) (at datasets.Point, passed json.RawMessage, refused *refusal) {
	_, err := room.ReadFrom(body)
	data := room.Bytes()
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return at, nil, refuse(http.StatusRequestEntityTooLarge, "the body is above the limit of %d bytes", tooLarge.Limit)
	}
	var call struct{ Size, Params, Input json.RawMessage }
	if err == nil {
		data, passed = rawjson.Cut(data, "input")
		err = decodeAll(data, &call)
	}
	if passed == nil {
		passed = call.Input
	}
	var values []json.RawMessage
	if err != nil {
		err = errors.New(describeBody(err))
	} else {
		values, err = valuesOf(f, call.Size, call.Params)
	}
	if err != nil {
		return at, nil, refuse(http.StatusBadRequest, "%.200s: send JSON such as %s", err, form(f))
	}
	for i, value := range values {
		at[i], err = units.ParseSize(strings.Trim(string(value), `"`))
		if err != nil && f.Params != nil {
			err = fmt.Errorf("the parameter %s: %w", f.Params[i].Name, err)
		}
		if err != nil {
			return at, nil, refuse(http.StatusUnprocessableEntity, "%.200v", err)
		}
	}
	return at, passed, nil
}

// valuesOf returns the size, or the parameters in the function's order.
func valuesOf(f *segment.Function, size, params json.RawMessage) ([]json.RawMessage, error) {
	var given map[string]json.RawMessage
	switch {
	case f.Params == nil && params != nil:
		return nil, errors.New("the function has one size, and no params")
	case f.Params == nil && size == nil:
		return nil, errors.New("there is no size")
	case f.Params == nil:
		return []json.RawMessage{size}, nil
	case size != nil:
		return nil, errors.New("the function has params in place of a size")
	case json.Unmarshal(params, &given) != nil:
		return nil, errors.New("there is no object of params")
	}
	names := f.Params.Names()
	values := make([]json.RawMessage, len(names))
	for i, name := range names {
		values[i] = given[name]
		delete(given, name)
	}
	if len(given) > 0 {
		return nil, input.Unknown("parameter", slices.Min(slices.Collect(maps.Keys(given))), names)
	}
	if at := slices.IndexFunc(values, func(value json.RawMessage) bool { return value == nil }); at >= 0 {
		return nil, fmt.Errorf("there is no value for %s", names[at])
	}
	return values, nil
}

// form shows a request to the function.
func form(f *segment.Function) string {
	if f.Params == nil {
		return `{"size": 4096, "input": …}`
	}
	return strings.TrimSuffix(Request(f, f.Box().Min), "}") + `, "input": …}`
}

// Request returns the body of a call to a function at an input.
func Request(f *segment.Function, at datasets.Point) string {
	if f.Params == nil {
		return fmt.Sprintf(`{"size": %d}`, at[0])
	}
	pairs := make([]string, len(f.Params))
	for i, name := range f.Params.Names() {
		key, _ := json.Marshal(name) // a string always has a form in JSON
		pairs[i] = fmt.Sprintf("%s: %d", key, at[i])
	}
	return `{"params": {` + strings.Join(pairs, ", ") + "}}"
}

// spell returns an input as an [Answer] has it.
func spell(f *segment.Function, at datasets.Point) (size int64, params map[string]int64) {
	if f.Params == nil {
		return at[0], nil
	}
	params = make(map[string]int64, len(f.Params))
	for i, p := range f.Params {
		params[p.Name] = at[i]
	}
	return 0, params
}

// describe names an input in a message.
func describe(f *segment.Function, at datasets.Point) string {
	if f.Params == nil {
		return fmt.Sprint("size ", at[0])
	}
	return units.Point(f.Params.Names(), at[:])
}

// decodeAll refuses unknown keys, since a misspelt "input" would otherwise be dropped unseen.
func decodeAll(data []byte, call any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(call); err != nil {
		return err
	}
	if len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		return errors.New("the body goes on after its JSON object")
	}
	return nil
}

// describeBody says why a body could not be read, without the decoder's talk of Go types.
func describeBody(err error) string {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Sprintf("the body is not JSON: %v after %d bytes", syntax, syntax.Offset)
	}
	_, wrongType := errors.AsType[*json.UnmarshalTypeError](err)
	if wrongType || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return "the body is not a JSON object"
	}
	return strings.Replace(err.Error(), "json: unknown field", "unknown key", 1)
}
