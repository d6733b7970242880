package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/input"
)

const (
	headBytes  = 16 << 20      // how much of a file is read on trust
	quickBytes = 8 * headBytes // a file up to this size is quicker to load than to check first
)

// ReadDocument returns the content of a file that should be a JSON object with one of the keys, under which
// it lists objects that each have a "function". It may be of any size, and a pipe. A large one that is
// anything else is refused before it is held in memory.
func ReadDocument(path string, keys ...string) ([]byte, error) {
	file, err := input.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	isPipe := err != nil || !info.Mode().IsRegular()
	room := int64(0)
	if !isPipe && info.Size() <= quickBytes {
		room = info.Size() // only what is read into it takes memory
	}
	content := bytes.NewBuffer(make([]byte, 0, room+bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(file, headBytes)); err != nil {
		return nil, input.Unreadable(path, err)
	}
	head := content.Bytes()
	if len(head) < headBytes {
		return head, nil
	}
	const refusal = "this large file is not one that perfkit wrote for this command: "
	if !listsFunctions(withoutBOM(head), keys) {
		return nil, input.At(path, 0, refusal+"it does not start with a list of models or functions")
	}
	if !isPipe && info.Size() <= quickBytes {
		if _, err := content.ReadFrom(io.LimitReader(file, quickBytes)); err != nil {
			return nil, input.Unreadable(path, err)
		}
		return content.Bytes(), nil
	}
	rest := io.Reader(file)
	if isPipe {
		rest = io.TeeReader(file, content)
	}
	const listDepth = 2
	decoder := json.NewDecoder(io.MultiReader(bytes.NewReader(withoutBOM(head)), rest))
	whole := skipValue(decoder, listDepth) == nil
	if _, err := decoder.Token(); !whole || !errors.Is(err, io.EOF) {
		return nil, input.At(path, 0, refusal+"it is not valid JSON after byte %d", decoder.InputOffset())
	}
	if isPipe {
		return content.Bytes(), nil
	}
	data := make([]byte, info.Size())
	if _, err := file.ReadAt(data, 0); err != nil {
		return nil, input.Unreadable(path, err)
	}
	return data, nil
}

func withoutBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\ufeff")) }

// listsFunctions reports whether JSON starts as an object in which one of the keys lists an object with a "function".
func listsFunctions(head []byte, keys []string) bool {
	decoder := json.NewDecoder(bytes.NewReader(head))
	opens := func(bracket json.Delim) bool {
		token, _ := decoder.Token()
		return token == bracket
	}
	reaches := func(keys ...string) bool {
		for {
			token, _ := decoder.Token()
			key, isKey := token.(string)
			if found := slices.Contains(keys, key); !isKey || found || skipValue(decoder, 0) != nil {
				return isKey && found
			}
		}
	}
	return opens('{') && reaches(keys...) && opens('[') && opens('{') && reaches("function")
}

// skipValue checks the next value. It enters so many levels of it, and holds only one of their members at a time.
func skipValue(decoder *json.Decoder, levels int) error {
	if levels == 0 {
		return decoder.Decode(new(json.RawMessage))
	}
	token, err := decoder.Token()
	if _, opens := token.(json.Delim); !opens {
		return err
	}
	for err == nil && decoder.More() {
		if token == json.Delim('{') {
			_, err = decoder.Token() // the key
		}
		err = errors.Join(err, skipValue(decoder, levels-1))
	}
	if err == nil {
		_, err = decoder.Token()
	}
	return err
}

// keysOf lists the JSON keys of the lists in the struct that value points to.
func keysOf(value any) (keys []string) {
	if kind := reflect.TypeOf(value).Elem(); kind.Kind() == reflect.Struct {
		for field := range kind.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.Type.Kind() == reflect.Slice {
				keys = append(keys, key)
			}
		}
	}
	return keys
}
