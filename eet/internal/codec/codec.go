// Package codec lets package eet use Parquet without linking it. Its functions are nil until eet/parquet sets them.
package codec

import "io"

// Record is a row of the table that CSV and Parquet hold: names, then numbers, of which +Inf is left empty.
type Record struct {
	Names   []string
	Numbers []float64
}

var (
	// ReadParquet returns a file's header and cells. It asks fits about their shape before it reads them.
	ReadParquet func(path string, data []byte, fits func(rows, numbers int) error) ([]string, [][]string, error)
	// WriteParquet takes at least one record.
	WriteParquet func(w io.Writer, header []string, records []Record) error
)
