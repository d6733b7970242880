package timer

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

func TestAPayloadCrossesInOneLine(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		body := rapid.SliceOf(rapid.SampledFrom([]byte{escape, 'e', 'n', 'r', '\n', '\r', '\t', 0, 0xff})).Draw(t, "body")
		sent, got, line := Reply{Cause: "a\tb\n", Body: body}, Reply{}, new(bytes.Buffer)
		if err := Send(line, "", &sent); err != nil || bytes.IndexAny(line.Bytes(), "\r\n") != line.Len()-1 {
			t.Fatalf("%q, %v", line, err)
		}
		err := Decode(line.Bytes(), &got)
		if err != nil || got.Cause != sent.Cause || !bytes.Equal(got.Body, body) || !bytes.Equal(sent.Body, body) {
			t.Fatalf("%+v, %v", got, err)
		}
	})
}
