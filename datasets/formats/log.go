package formats

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/table"
)

// Log appends samples to a CSV file that [Read] can read at any moment. It is safe for concurrent use.
type Log struct {
	mutex sync.Mutex
	file  *os.File
	row   bytes.Buffer
	out   *table.Writer // on row

	schema schema
	params map[string]datasets.Params // by function
}

// OpenLog creates the file at path, or continues one that a Log or [Write] made.
// If a function has several parameters, pass a curve with the name and the Setup.Params of every function.
func OpenLog(path string, functions ...datasets.Curve) (*Log, error) {
	if strings.HasSuffix(strings.ToLower(path), ".parquet") {
		return nil, input.At(path, 0, "a log grows a row at a time, which Parquet cannot: end the name in .csv")
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return nil, input.Unreadable(path, err)
	}
	log := &Log{file: file, schema: schema{inputs: inputsOfAll(functions)}, params: map[string]datasets.Params{}}
	for _, f := range functions {
		log.params[f.Function] = f.Setup.Params
	}
	if err := log.start(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	log.out = table.NewWriter(&log.row)
	return log, nil
}

// start writes the header of a new file, or finds the columns of an old one.
func (l *Log) start() error {
	const longestHeader = 64 << 10
	file := l.file
	header := func() string {
		var text strings.Builder
		out := table.NewWriter(&text)
		out.Write(l.schema.header()...)
		_ = out.Flush() // a Builder does not fail
		return text.String()
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() == 0 {
		l.schema.optional = optionalColumns
		_, err := file.WriteString(header())
		return err
	}
	first, last := make([]byte, longestHeader), make([]byte, 1)
	if _, err := file.ReadAt(first, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	titles, _, _ := strings.Cut(string(first), "\n")
	l.schema.optional = list.Where(optionalColumns, func(c optionalColumn) bool {
		return slices.Contains(strings.Split(titles, ","), c.title)
	})
	if !strings.HasPrefix(string(first), header()) {
		return input.At(file.Name(), 1, "the file exists and has other columns than a log of calls: name a new file")
	}
	if _, err := file.ReadAt(last, info.Size()-1); err != nil {
		return err
	}
	if last[0] != '\n' {
		return input.At(file.Name(), 0, "the last row is cut short: delete that line, or name a new file")
	}
	return nil
}

// Append adds one call. The row is in the file when it returns, or else no part of it is.
func (l *Log) Append(function, target string, sample datasets.Sample) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.row.Reset()
	start := l.schema.startOf(datasets.Key{Function: function, Target: target}, l.params[function])
	l.schema.writeRow(l.out, start, sample)
	if err := l.out.Flush(); err != nil {
		return err
	}
	written, err := l.file.Write(l.row.Bytes())
	if err != nil && written > 0 { // a full disk
		if end, seekErr := l.file.Seek(0, io.SeekCurrent); seekErr == nil {
			err = errors.Join(err, l.file.Truncate(end-int64(written)))
		}
	}
	return err
}

// Close closes the file.
func (l *Log) Close() error { return l.file.Close() }
