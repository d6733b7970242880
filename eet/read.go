package eet

import (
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

func decode(path string, data []byte, opts ReadOptions) (*Matrix, error) {
	switch {
	case bytes.HasPrefix(data, []byte("PAR1")), bytes.HasSuffix(data, []byte("\x00PARE")): // plain, or encrypted
		return readParquet(path, data, opts)
	case table.IsWorkbook(data):
		return readCSV(path, data, opts)
	}
	text, err := io.ReadAll(table.Decode(bytes.NewReader(data)))
	switch {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) && cmp.Or(opts.Unit, 1) != 1:
		return nil, input.Errorf("a JSON matrix has its own unit, so leave out ReadOptions.Unit")
	case bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")):
		return readJSON(path, text)
	case isBraun(text):
		return readBraun(path, string(text), cmp.Or(opts.Unit, 1))
	}
	return readCSV(path, data, opts)
}

// inFile names the file in an error that names none.
func inFile(path string, err error) error {
	if fault, ok := errors.AsType[*input.Error](err); ok && fault.File != "" {
		return err
	}
	return input.At(path, 0, "%w", err)
}
