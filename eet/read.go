package eet

import (
	"cmp"
	"errors"

	"github.com/perfkit/perfkit/internal/input"
)

// ReadOptions say what a file may leave unsaid.
type ReadOptions struct {
	// Unit is the seconds in one unit of the file's bare numbers, such as 0.001; 0 means seconds.
	// A unit stated in the file goes first.
	Unit float64
}

// Read loads a matrix and tells its format from its content.
func Read(path string, opts ReadOptions) (*Matrix, error) {
	data, err := input.ReadFile(path)
	if err != nil {
		return nil, err
	}
	read := readCSV
	if isBraun(data) {
		read = readBraun
	}
	m, err := read(path, data, cmp.Or(opts.Unit, 1))
	if err == nil {
		err = m.Check()
	}
	if err != nil {
		return nil, inFile(path, err)
	}
	return m, nil
}

// inFile names the file in an error that names none.
func inFile(path string, err error) error {
	if fault, ok := errors.AsType[*input.Error](err); ok && fault.File != "" {
		return err
	}
	return input.At(path, 0, "%w", err)
}
