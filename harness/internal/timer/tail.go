package timer

import (
	"bytes"
	"strings"
	"sync"

	"github.com/perfkit/perfkit/internal/secret"
)

// Tail is a writer that keeps only the end of what it is given. It is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	data []byte
}

const (
	tailBytes = 1500
	tailLines = 12
	keptBytes = secret.Context + tailBytes
)

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p[max(0, len(p)-keptBytes):]...)
	if len(p) >= keptBytes || len(t.data) > 2*keptBytes {
		t.data = t.data[:copy(t.data, t.data[len(t.data)-keptBytes:])]
	}
	return len(p), nil
}

// Take returns the last lines as valid text without secrets, and forgets them.
func (t *Tail) Take(secrets secret.Set) string { return t.take("").masked(secrets) }

func (t *Tail) take(title string) excerpt {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := bytes.TrimRight(t.data, " \t\r\n")
	t.data = t.data[:0]
	from := max(0, len(text)-tailBytes)
	if rest := bytes.IndexByte(text[from:], '\n'); from > 0 && rest >= 0 {
		from += rest + 1
	}
	for extra := bytes.Count(text[from:], []byte("\n")) + 1 - tailLines; extra > 0; extra-- {
		from += bytes.IndexByte(text[from:], '\n') + 1
	}
	return excerpt{title, string(text), from}
}

// excerpt is something that a function printed. What lies before from serves only to recognise a secret.
type excerpt struct {
	title, text string
	from        int
}

func (e excerpt) masked(secrets secret.Set) string {
	if e.text == "" {
		return ""
	}
	text := strings.ToValidUTF8(secrets.MaskTail(e.text, e.from), "\ufffd")
	return e.title + strings.TrimSpace(strings.ReplaceAll(text, "\r", ""))
}

// lastWords is the end of stderr, or of stdout when stderr is empty.
func lastWords(stderr, stdout *Tail) excerpt {
	errText, outText := stderr.take("; its stderr ends:\n"), stdout.take("; its stdout ends:\n")
	if errText.text != "" {
		return errText
	}
	return outText
}
