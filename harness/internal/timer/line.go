package timer

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"sync"
)

// A message is a line of JSON. A call's input or output may be large and is only passed on, so it follows a tab as it
// is, but for the bytes that a launcher could take for the end of the line.

// carrier is a message with such a payload.
type carrier interface{ payload() *[]byte }

func (r *Request) payload() *[]byte {
	switch {
	case r.Run == nil:
		return nil
	case r.Run.HTTP != nil:
		return &r.Run.HTTP.Body
	}
	return &r.Run.Input
}

func (r *Reply) payload() *[]byte { return &r.Body }

func payloadOf(message any) *[]byte {
	if c, ok := message.(carrier); ok {
		return c.payload()
	}
	return nil
}

// In a payload, escape and a letter stand for one of these bytes. JSON and text hardly ever hold the first.
const escape = 0x10

var escaped = [][2]byte{{escape, 'e'}, {'\n', 'n'}, {'\r', 'r'}}

// Line is a buffer for one. Making a new one for each large payload would cost as much as moving it.
type Line struct{ bytes.Buffer }

var lines = sync.Pool{New: func() any { return new(Line) }}

// NewLine returns an empty line.
func NewLine() *Line { return lines.Get().(*Line) }

// Release gives up the line, and any payload that was decoded from it.
func (l *Line) Release() {
	l.Reset()
	lines.Put(l)
}

// Finish reads up to the end of the line.
func (l *Line) Finish(r *bufio.Reader) error {
	for {
		piece, err := r.ReadSlice('\n')
		l.Write(piece)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// Send writes a pointer to a message as one line, after the prefix.
func Send(w io.Writer, prefix string, message any) error {
	var payload []byte
	if field := payloadOf(message); field != nil {
		payload, *field = *field, nil
		defer func() { *field = payload }()
	}
	head, err := json.Marshal(message)
	if err != nil {
		return err
	}
	line := NewLine()
	defer line.Release()
	line.WriteString(prefix)
	line.Write(head)
	if payload != nil {
		line.WriteByte('\t')
		line.Write(withEscapes(payload))
	}
	line.WriteByte('\n')
	_, err = w.Write(line.Bytes())
	return err
}

func withEscapes(payload []byte) []byte {
	for _, pair := range escaped {
		if bytes.IndexByte(payload, pair[0]) >= 0 {
			payload = bytes.ReplaceAll(payload, pair[:1], []byte{escape, pair[1]})
		}
	}
	return payload
}

// Decode undoes [Send]. The payload stays in the line's memory.
func Decode(line []byte, message any) error {
	head, payload, found := bytes.Cut(bytes.TrimRight(line, "\r\n"), []byte("\t"))
	if err := json.Unmarshal(head, message); err != nil {
		return err
	}
	if field := payloadOf(message); found && field != nil {
		*field = withoutEscapes(payload)
	}
	return nil
}

// withoutEscapes works in place.
func withoutEscapes(payload []byte) []byte {
	plain, rest, found := bytes.Cut(payload, []byte{escape})
	for found && len(rest) > 0 {
		for _, pair := range escaped {
			if pair[1] == rest[0] {
				plain = append(plain, pair[0])
				break
			}
		}
		var piece []byte
		piece, rest, found = bytes.Cut(rest[1:], []byte{escape})
		plain = append(plain, piece...)
	}
	return plain
}
