package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/perfkit/perfkit/input"
)

// headBytes is how much of a file is read on trust. No single string or number is longer either.
const headBytes = 16 << 20

// ReadDocument returns the content of a file that should be a JSON object with one of the keys, under which
// it lists objects that each have a "function". It may be of any size, and a pipe. A large one that is
// anything else is refused before it is held in memory.
func ReadDocument(path string, keys ...string) ([]byte, error) {
	file, err := input.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, headBytes))
	if err != nil {
		return nil, input.Unreadable(path, err)
	} else if len(head) < headBytes {
		return head, nil
	}
	content, rest := bytes.NewBuffer(head), io.Reader(file)
	info, err := file.Stat()
	isPipe := err != nil || !info.Mode().IsRegular()
	if isPipe {
		rest = io.TeeReader(file, content)
	}
	if err := checkDocument(io.MultiReader(bytes.NewReader(withoutBOM(head)), rest), keys); err != nil {
		return nil, input.At(path, 0, "this large file is not one that perfkit wrote for this command: %w", err)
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

// checkDocument reads JSON to its end, and keeps none of it.
func checkDocument(in io.Reader, keys []string) error {
	limited := &io.LimitedReader{R: in, N: headBytes}
	decoder := jsontext.NewDecoder(limited, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	isSign := func(key string) bool { return string(decoder.StackPointer()) == "/"+key+"/0/function" }
	for known, ended := false, false; ; ended = decoder.StackDepth() == 0 {
		_, err := decoder.ReadToken()
		switch {
		case !known && (err != nil || ended):
			return errors.New("it does not start with a list of models or functions")
		case ended && errors.Is(err, io.EOF):
			return nil
		case ended || err != nil:
			return fmt.Errorf("it is not valid JSON after byte %d", decoder.InputOffset())
		}
		if known = known || decoder.StackDepth() == 3 && slices.ContainsFunc(keys, isSign); known {
			limited.N = headBytes
		}
	}
}

// keysOf lists the JSON keys of the struct that value points to.
func keysOf(value any) (keys []string) {
	if kind := reflect.TypeOf(value).Elem(); kind.Kind() == reflect.Struct {
		for field := range kind.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			keys = append(keys, key)
		}
	}
	return keys
}
