package store

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/perfkit/perfkit/internal/parallel"
	"github.com/perfkit/perfkit/internal/rawjson"
)

// Nearly all of a models file or a plan is one list. These functions spread its items over the processors.

// DecodeList is [DecodeJSON] for a value that holds the list under key. An item may be quicker to decode by other
// means, which must give the same value or an error.
func DecodeList[T any](
	name string, data []byte, value any, key string, list *[]*T, decode func(item []byte) (*T, error),
) error {
	rest, items := rawjson.Split(withoutBOM(data), key, nil)
	if items != nil && json.Unmarshal(rest, value) == nil {
		decoded := make([]*T, len(items))
		err := parallel.Try(len(items), func(i int) (err error) {
			decoded[i], err = decode(items[i])
			return err
		})
		if err == nil {
			*list = decoded
			return nil
		}
	}
	return DecodeJSON(name, data, value) // which finds the line of a fault
}

// WriteList is [WriteJSON] for an object that holds a list under key. It takes that object with a nil list.
func WriteList[T any](path string, object any, key string, list []T) error {
	const indent = "\n    "
	var outer bytes.Buffer
	if err := EncodeJSON(&outer, object); err != nil {
		return err
	}
	items := make([][]byte, len(list))
	err := parallel.Try(len(list), func(i int) error {
		var item bytes.Buffer
		err := newEncoder(&item, indent[1:]).Encode(list[i])
		items[i] = bytes.TrimSpace(item.Bytes())
		return err
	})
	if err != nil {
		return err
	}
	label := "\n  \"" + key + `": `
	before, after, _ := bytes.Cut(outer.Bytes(), []byte(label+"null"))
	pieces, separator := [][]byte{before, []byte(label + "[")}, indent
	for _, item := range items {
		pieces, separator = append(pieces, []byte(separator), item), ","+indent
	}
	return Write(path, func(w io.Writer) error {
		for _, piece := range append(pieces, []byte("\n  ]"), after) {
			if _, err := w.Write(piece); err != nil {
				return err
			}
		}
		return nil
	})
}
