// Package secret masks passwords, tokens and keys in text that is about to be stored or shown.
//
// A secret is known in two ways. Its form gives it away where it stands beside a telling name, as in
// --token=X or a URL's password. A [Set] also remembers its value, to find it where it stands alone.
//
// The timer is compiled with this package, so it imports only the standard library.
package secret

import (
	"cmp"
	"embed"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Source is what the harness needs of this package to compile the timer.
//
//go:embed secret.go forms.go
var Source embed.FS

// hidden stands in for a secret that is no variable's value.
const hidden = "***"

const (
	shortestValue = 5 // replacing "1" or "yes" wherever it occurs would only garble a text
	longestPiece  = 1 << 10
)

// Context is how many bytes before a cut [Set.MaskTail] needs to recognise a secret that spans it.
const Context = 8 * longestPiece

// Mask returns a command, or any other text, without its secrets and those of this process's environment.
// It leaves a text that is already masked as it is.
func Mask(text string) string {
	s := Inherited()
	s.AddText(text)
	return s.Mask(text)
}

// Set maps secret values to what is shown in their place. A nil Set masks by form alone.
type Set map[string]string

// Inherited returns the secrets of this process's environment.
func Inherited() Set {
	inherited.Lock()
	defer inherited.Unlock()
	if env := os.Environ(); inherited.secrets == nil || !slices.Equal(env, inherited.env) {
		inherited.env, inherited.secrets = env, Set{}
		inherited.secrets.AddEnvironment(env)
	}
	return maps.Clone(inherited.secrets)
}

// inherited keeps the last search of the environment, which takes longer than loading the model that it masks.
var inherited struct {
	sync.Mutex
	env     []string
	secrets Set
}

// AddEnvironment adds the values of secret-looking variables, and secrets inside the others' values.
func (s Set) AddEnvironment(env []string) {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if isSecret(name, value) {
			s.AddVariable(name, value)
		}
		s.AddText(value)
	}
}

// AddVariable adds a value, whatever its name, to be shown as $NAME.
func (s Set) AddVariable(name, value string) { s.add(value, "$"+name) }

// AddValue adds a value that is no variable's.
func (s Set) AddValue(value string) { s.add(value, hidden) }

// AddCommand adds the secrets among a command's words.
func (s Set) AddCommand(words []string) {
	s.AddText(strings.Join(words, " "))
	previous := ""
	for _, word := range words {
		s.AddText(word)
		name, value, joined := strings.Cut(word, "=")
		if joined && strings.HasPrefix(name, "-") && isSecret(name, value) {
			s.add(value, hidden)
		}
		if takesSecret(previous, word) {
			s.add(word, hidden)
		}
		previous = word
	}
}

// AddText adds the secrets that their form gives away.
func (s Set) AddText(text string) {
	for _, found := range byForm(text) {
		s.add(text[found.start:found.end], hidden)
	}
}

// add takes a value line by line and in pieces, since output is cut, and as programs escape it.
func (s Set) add(value, shown string) {
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		for start := 0; start < len(line) && len(line) >= shortestValue; start += longestPiece {
			end := min(start+longestPiece, len(line))
			piece := line[max(0, end-longestPiece):end]
			quoted := strconv.Quote(piece)
			forms := []string{piece, quoted[1 : len(quoted)-1], inQuery(piece), strings.ReplaceAll(piece, "'", nestedQuote)}
			for _, form := range forms {
				if s[form] == "" || s[form] == hidden {
					s[form] = shown
				}
			}
		}
	}
}

// inQuery is url.QueryEscape, whose import would have a local timer set up all of perfkit's networking.
// The kernel counts a timer's memory into the peak of each process that it starts.
func inQuery(text string) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		switch letter := b | ' '; {
		case b == ' ':
			escaped.WriteByte('+')
		case 'a' <= letter && letter <= 'z' || strings.IndexByte("0123456789-_.~", b) >= 0:
			escaped.WriteByte(b)
		default:
			fmt.Fprintf(&escaped, "%%%02X", b)
		}
	}
	return escaped.String()
}

// Mask returns text without its secrets.
func (s Set) Mask(text string) string { return replace(text, 0, s.find(text)) }

// MaskTail returns the end of a program's output, from the given byte on, without its secrets. No part
// is left of one that began before that byte, or that the program had half written when it ended.
func (s Set) MaskTail(output string, from int) string {
	found := s.find(output)
	for value, shown := range s {
		for length := len(value) - 1; length >= shortestValue; length-- {
			if strings.HasSuffix(output, value[:length]) {
				found = append(found, span{len(output) - length, len(output), shown})
				break
			}
		}
	}
	return replace(output, from, found)
}

// span is where a secret lies in a text.
type span struct {
	start, end int
	shown      string
}

func (s Set) find(text string) []span {
	found := byForm(text)
	for value, shown := range s {
		for start := 0; ; start++ {
			offset := strings.Index(text[start:], value)
			if offset < 0 {
				break
			}
			start += offset
			found = append(found, span{start, start + len(value), shown})
		}
	}
	return found
}

// replace writes text from a byte on, with one stand-in for each group of spans that touch.
func replace(text string, from int, found []span) string {
	slices.SortFunc(found, func(a, b span) int {
		return cmp.Or(a.start-b.start, b.end-a.end, strings.Compare(a.shown, b.shown)) // "$" sorts before "*"
	})
	var masked strings.Builder
	for _, next := range found {
		if next.end <= from {
			continue
		}
		if next.start > from || masked.Len() == 0 {
			masked.WriteString(text[from:max(from, next.start)])
			masked.WriteString(next.shown)
		}
		from = next.end
	}
	return masked.String() + text[from:]
}
