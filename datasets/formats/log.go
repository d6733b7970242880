package formats

import (
	"bytes"
	"errors"
	"io"
	"os"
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

	optional []optionalColumn // those that the file has
}

// OpenLog creates the file at path, or continues one that a Log or [Write] made.
func OpenLog(path string) (*Log, error) {
	if strings.HasSuffix(strings.ToLower(path), ".parquet") {
		return nil, input.At(path, 0, "a log grows a row at a time, which Parquet cannot: end the name in .csv")
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return nil, input.Unreadable(path, err)
	}
	log := &Log{file: file}
	if err := log.start(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	log.out = table.NewWriter(&log.row)
	return log, nil
}

// start writes the header of a new file, or finds the columns of an old one.
func (l *Log) start() error {
	const longestHeader = 1 << 10
	file := l.file
	header := func() string { return strings.Join(headerWith(l.optional), ",") + "\n" }
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() == 0 {
		l.optional = optionalColumns
		_, err := file.WriteString(header())
		return err
	}
	first, last := make([]byte, longestHeader), make([]byte, 1)
	if _, err := file.ReadAt(first, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	titles, _, _ := strings.Cut(string(first), "\n")
	l.optional = list.Where(optionalColumns, func(c optionalColumn) bool { return strings.Contains(titles, c.title) })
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
	writeCSVRow(l.out, function, target, sample, l.optional)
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
