package timer

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"
)

const (
	readBufferBytes = 32 << 10 // also the longest line of a header
	maxHeaderBytes  = 1 << 20
)

// malformed is an error in the form of a message, as against one of its connection.
type malformed string

func (m malformed) Error() string { return string(m) }

// message is what the timer needs of an HTTP/1.1 request or response (RFC 9112). It is reused, so that reading
// one allocates nothing.
type message struct {
	start    []byte // the first line
	body     []byte // as much of it as was asked for
	lastType string // spares each message a copy
	fields
}

type fields struct {
	length                int64 // of the body; -1 when not stated
	received              int64 // of the body so far
	chunked               bool
	closes, keepsAlive    bool // as Connection says
	expectsContinue       bool
	timing, redirect      string
	contentType           string
	lambdaError           string
	headerBytes, keepBody int
}

func (m *message) readHead(r *bufio.Reader) error {
	m.start, m.body, m.fields = m.start[:0], m.body[:0], fields{length: -1}
	line, err := readLine(r)
	m.start = append(m.start, line...)
	if err != nil {
		return err
	}
	if !bytes.HasPrefix(line, []byte("HTTP/1.")) && !bytes.Contains(line, []byte(" HTTP/1.")) {
		return errNotHTTP
	}
	return m.readFields(r)
}

const errNotHTTP = malformed("is not HTTP/1.1")

func readLine(r *bufio.Reader) ([]byte, error) {
	line, err := r.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		err = malformed("has a line of over 32 KiB outside its body")
	}
	return bytes.TrimRight(line, "\r\n"), err
}

// readFields reads a header or a trailer.
func (m *message) readFields(r *bufio.Reader) error {
	for {
		line, err := readLine(r)
		if err != nil || len(line) == 0 {
			return err
		}
		m.headerBytes += len(line)
		if m.headerBytes > maxHeaderBytes {
			return malformed("has a header of over 1 MiB")
		}
		name, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimSpace(value)
		is := func(known string) bool { return len(name) == len(known) && bytes.EqualFold(name, []byte(known)) }
		switch {
		case is("Content-Length"):
			m.length, err = strconv.ParseInt(string(value), 10, 64)
			if err != nil || m.length < 0 {
				return malformed("has a Content-Length that is not a number")
			}
		case is("Transfer-Encoding"):
			m.chunked = hasToken(value, "chunked")
		case is("Connection"):
			m.closes, m.keepsAlive = hasToken(value, "close"), hasToken(value, "keep-alive")
		case is("Expect"):
			m.expectsContinue = hasToken(value, "100-continue")
		case is("Server-Timing"):
			m.timing += "," + string(value)
		case is("Content-Type"):
			if m.lastType != string(value) {
				m.lastType = string(value)
			}
			m.contentType = m.lastType
		case is("Location"):
			m.redirect = string(value)
		case is("Lambda-Runtime-Function-Error-Type"):
			m.lambdaError = string(value)
		}
	}
}

func hasToken(list []byte, token string) bool {
	for item := range bytes.SplitSeq(list, []byte(",")) {
		if bytes.EqualFold(bytes.TrimSpace(item), []byte(token)) {
			return true
		}
	}
	return false
}

// status is a response's code, or 0.
func (m *message) status() int {
	_, rest, _ := bytes.Cut(m.start, []byte(" "))
	code, _, _ := bytes.Cut(rest, []byte(" "))
	status, _ := strconv.Atoi(string(code))
	return status
}

// persists reports whether a response leaves its connection open.
func (m *message) persists() bool {
	return !m.closes && (m.keepsAlive || !bytes.HasPrefix(m.start, []byte("HTTP/1.0")))
}

// readBody reads all of the body and keeps its first bytes. One of no stated length ends with the connection.
func (m *message) readBody(r *bufio.Reader, keep int) error {
	m.keepBody = keep
	switch {
	case m.chunked:
		return m.readChunks(r)
	case m.length >= 0:
		return m.take(r, m.length)
	}
	m.closes = true
	if err := m.take(r, math.MaxInt64); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (m *message) readChunks(r *bufio.Reader) error {
	for {
		line, err := readLine(r)
		if err != nil {
			return err
		}
		digits, _, _ := bytes.Cut(line, []byte(";"))
		length, err := strconv.ParseUint(string(bytes.TrimSpace(digits)), 16, 63)
		if err != nil {
			return malformed("has a chunk with no length")
		}
		if length == 0 {
			return m.readFields(r)
		}
		if err := m.take(r, int64(length)); err != nil {
			return err
		}
		if rest, err := readLine(r); err != nil {
			return err
		} else if len(rest) > 0 {
			return malformed("has a chunk that is longer than it says")
		}
	}
}

func (m *message) take(r *bufio.Reader, length int64) error {
	for length > 0 {
		if _, err := r.Peek(1); err != nil {
			return err
		}
		piece, _ := r.Peek(int(min(length, int64(r.Buffered()))))
		m.body = append(m.body, piece[:min(len(piece), m.keepBody-len(m.body))]...)
		n, _ := r.Discard(len(piece))
		length, m.received = length-int64(n), m.received+int64(n)
	}
	return nil
}

// serverTiming returns the milliseconds, as written, of a metric in a Server-Timing header.
func serverTiming(header, name string) (milliseconds string, found bool) {
	// A description in quotes may hold commas and semicolons.
	quoted, escaped := false, false
	header = strings.Map(func(r rune) rune {
		wasEscaped := escaped
		escaped = quoted && !escaped && r == '\\'
		if r == '"' && !wasEscaped {
			quoted = !quoted
		}
		if r == '"' || quoted && (r == ',' || r == ';') {
			return -1
		}
		return r
	}, header)
	for metric := range strings.SplitSeq(header, ",") {
		parts := strings.Split(metric, ";")
		for _, parameter := range parts[1:] {
			key, value, _ := strings.Cut(parameter, "=")
			if strings.EqualFold(strings.TrimSpace(parts[0]), name) && strings.EqualFold(strings.TrimSpace(key), "dur") {
				return strings.TrimSpace(value), true
			}
		}
	}
	return "", false
}
