package store

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFailedWriteLeavesTheOldFileAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path := filepath.Join(dir, "a.json")
	if err := WriteJSON(path, 1); err != nil {
		t.Fatal(err)
	}
	err := Write(path, func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<20))
		return errors.New("half way")
	})
	content, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(dir); err == nil || string(content) != "1\n" || len(entries) != 1 {
		t.Errorf("%v, %d bytes, %v", err, len(content), entries)
	}
}

func TestDecodeJSONNamesTheLine(t *testing.T) {
	t.Parallel()
	var value struct{ A int }
	for text, want := range map[string]string{
		"{\n\n,": "f:3: not valid JSON", "\ufeff{\n\"A\": \"x\"}": `f:2: unexpected string for "A"`,
	} {
		if err := DecodeJSON("f", []byte(text), &value); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
