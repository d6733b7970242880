package eet

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/table"
)

// ReadOptions say what a file may leave unsaid.
type ReadOptions struct {
	// Unit is the seconds in one unit of the file's bare numbers, such as 0.001; 0 means seconds.
	// A unit stated in the file goes first.
	Unit float64
	// Guide gives the columns of a table their roles, and hears how it was read. It may be nil.
	Guide *table.Guide
}

// Read loads a matrix from CSV, a workbook, JSON, Parquet, Gavel or Braun, which it tells
// apart by content. The mix that [Matrix.Save] left beside the file comes with it.
// Parquet needs an import of package eet/parquet, and a workbook one of input/xlsx.
func Read(path string, opts ReadOptions) (*Matrix, error) {
	if err := checkSize(path); err != nil {
		return nil, err
	}
	data, err := input.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := decode(path, data, opts)
	if err == nil {
		m.readE2CMarks(path, opts.Unit)
		err = m.Check()
	}
	if err != nil {
		return nil, inFile(path, err)
	}
	if _, err := os.Stat(mixPath(path)); err == nil && m.Mix == nil {
		m.Mix, err = m.readMix(mixPath(path), nil, true) // nobody asked for this file, so it must fit exactly
		if err != nil {
			return nil, input.Errorf("%w; if the matrix has changed since this mix was written, correct or delete the mix", err)
		}
	}
	return m, nil
}

// maxFileBytes has room for the most cells, each with all its digits.
const maxFileBytes = 32 * MaxCells

// checkSize refuses, unread, a file that is too large to be a matrix. One that starts as perfkit's own do
// may be larger, because it may hold a distribution in each cell.
func checkSize(path string) error {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileBytes {
		file, err := input.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if start, _ := bufio.NewReader(file).Peek(64); !bytes.Contains(start, []byte("task_type")) {
			return input.At(path, 0, "it is larger than the limit of %d MiB for a matrix", maxFileBytes>>20)
		}
	}
	return nil
}

func decode(path string, data []byte, opts ReadOptions) (*Matrix, error) {
	switch {
	case bytes.HasPrefix(data, []byte("PAR1")), bytes.HasSuffix(data, []byte("\x00PARE")): // plain, or encrypted
		return readParquet(path, data, opts)
	case table.IsWorkbook(data):
		return readCSV(path, data, opts)
	}
	// The start tells the format, so that a table is never copied.
	start, err := io.ReadAll(io.LimitReader(table.Decode(bytes.NewReader(data)), table.MaxLineBytes))
	if err != nil {
		return nil, err
	}
	isJSON := bytes.HasPrefix(bytes.TrimSpace(start), []byte("{"))
	if !isJSON && !isBraun(start) {
		return readCSV(path, data, opts)
	}
	text, err := io.ReadAll(table.Decode(bytes.NewReader(data)))
	switch {
	case err != nil:
		return nil, err
	case !isJSON:
		return readBraun(path, string(text), cmp.Or(opts.Unit, 1))
	case cmp.Or(opts.Unit, 1) != 1:
		return nil, input.Errorf("a JSON matrix has its own unit, so leave out ReadOptions.Unit")
	}
	return readJSON(path, text)
}

// inFile names the file in an error that names none.
func inFile(path string, err error) error {
	if fault, ok := errors.AsType[*input.Error](err); ok && fault.File != "" {
		return err
	}
	return input.At(path, 0, "%w", err)
}
