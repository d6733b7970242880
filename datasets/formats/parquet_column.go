package formats

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"

	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
)

// decoder appends the values of a page, or of a dictionary, to out.
type decoder[T any] func(out []T, values encoding.Values) ([]T, error)

// cursor reads one column a page at a time into typed slices, which is many times faster than by rows.
// A null reads as the zero value.
type cursor[T any] struct {
	pages  parquet.Pages // nil for an absent column
	title  string
	decode decoder[T]

	source     parquet.Dictionary
	dictionary []T // source, decoded
	page, rest []T // rest is the end of page that is not yet handed out
	batch      []T
}

// advance puts the next n values in c.batch.
func (c *cursor[T]) advance(n int) error {
	if c.pages == nil {
		if len(c.batch) < n {
			c.batch = make([]T, n)
		}
		return nil
	}
	for c.batch = c.batch[:0]; len(c.batch) < n; {
		if len(c.rest) == 0 {
			if err := c.readPage(); errors.Is(err, io.EOF) {
				return fmt.Errorf("column %q ends early: the file is damaged", c.title)
			} else if err != nil {
				return fmt.Errorf("column %q: %w", c.title, err)
			}
		}
		take := min(n-len(c.batch), len(c.rest))
		c.batch, c.rest = append(c.batch, c.rest[:take]...), c.rest[take:]
	}
	return nil
}

func (c *cursor[T]) readPage() error {
	page, err := c.pages.ReadPage()
	if err != nil {
		return err
	}
	defer parquet.Release(page)
	data := page.Data()
	source := page.Dictionary()
	if source == nil {
		c.page, err = c.decode(c.page[:0], data)
	} else if source != c.source {
		c.source = source
		c.dictionary, err = c.decode(c.dictionary[:0], source.Page().Data())
	}
	if err != nil {
		return err
	}
	if source != nil {
		c.page = slices.Grow(c.page[:0], len(data.Int32()))
		for _, index := range data.Int32() {
			c.page = append(c.page, c.dictionary[index])
		}
	}
	present := c.page[:page.NumValues()-page.NumNulls()] // truth values come padded to whole bytes
	c.page = spread(present, page.DefinitionLevels())
	c.rest = c.page
	return nil
}

// spread moves values to the places whose level is not 0, and fills the others with zero.
func spread[T any](values []T, levels []byte) []T {
	var null T
	from := len(values)
	if len(levels) <= from {
		return values
	}
	values = slices.Grow(values, len(levels)-from)[:len(levels)]
	for to := len(levels) - 1; to >= 0; to-- {
		if levels[to] == 0 {
			values[to] = null
		} else {
			from--
			values[to] = values[from]
		}
	}
	return values
}

func (c *cursor[T]) close() {
	if c.pages != nil {
		_ = c.pages.Close() // it only reads
	}
}

func logicalType[T any](column parquet.Type) (value T, ok bool) {
	if logical := column.LogicalType(); logical != nil {
		value, ok = logical.Value.(T)
	}
	return value, ok
}

func hasLogicalType[T any](column parquet.Type) bool {
	_, ok := logicalType[T](column)
	return ok
}

// numberDecoder reads every kind of number that Parquet has. A null or NaN reads as 0.
func numberDecoder(column parquet.Type) decoder[float64] {
	decimal, isDecimal := logicalType[*format.DecimalType](column)
	integer, isInteger := logicalType[*format.IntType](column)
	isTimestamp := hasLogicalType[*format.TimestampType](column)
	unsigned := isInteger && !integer.IsSigned
	return func(out []float64, values encoding.Values) ([]float64, error) {
		switch kind := values.Kind(); {
		case isTimestamp:
			return nil, errors.New("it holds dates, not numbers")
		case kind == encoding.Double:
			out = appendNumbers(out, values.Double())
		case kind == encoding.Float:
			out = appendNumbers(out, values.Float())
		case kind == encoding.Int32 && unsigned:
			out = appendNumbers(out, values.Uint32())
		case kind == encoding.Int32:
			out = appendNumbers(out, values.Int32())
		case kind == encoding.Int64 && unsigned:
			out = appendNumbers(out, values.Uint64())
		case kind == encoding.Int64:
			out = appendNumbers(out, values.Int64())
		case kind == encoding.FixedLenByteArray && isDecimal:
			for digits := range slices.Chunk(values.FixedLenByteArray()) {
				out = append(out, twosComplement(digits))
			}
		default:
			return nil, fmt.Errorf("it holds %s, not numbers", column)
		}
		for i := 0; isDecimal && i < len(out); i++ {
			out[i] /= math.Pow10(int(decimal.Scale))
		}
		return out, nil
	}
}

func appendNumbers[N int32 | uint32 | int64 | uint64 | float32 | float64](out []float64, values []N) []float64 {
	out = slices.Grow(out, len(values))
	for _, value := range values {
		number := float64(value)
		if math.IsNaN(number) {
			number = 0
		} else if number == units.MaxSize && N(number) != value {
			number += 2 // rounding must not bring a size within the limit
		}
		out = append(out, number)
	}
	return out
}

func twosComplement(bigEndian []byte) float64 {
	value := new(big.Int).SetBytes(bigEndian)
	if bigEndian[0] >= 0x80 {
		value.Sub(value, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bigEndian))))
	}
	number, _ := value.Float64()
	return number
}

// nanosecondDecoder reads a timestamp as nanoseconds since 1970.
func nanosecondDecoder(column parquet.Type) decoder[int64] {
	stamp, _ := logicalType[*format.TimestampType](column)
	scale := int64(stamp.Unit.Value.Duration())
	return func(out []int64, values encoding.Values) ([]int64, error) {
		for _, value := range values.Int64() {
			out = append(out, value*scale)
		}
		return out, nil
	}
}

// words numbers the distinct texts of a file, so that rows are compared as integers. Word 0 is empty.
type words struct {
	texts []string
	ids   map[string]int32
}

func (w *words) id(text []byte) (int32, error) {
	id, ok := w.ids[string(text)]
	if !ok {
		if !utf8.Valid(text) {
			return 0, fmt.Errorf("%.60q is not UTF-8", text)
		}
		id = int32(len(w.texts))
		w.texts = append(w.texts, string(text))
		w.ids[w.texts[id]] = id
	}
	return id, nil
}

// decoder reads text, and numbers and truth values as they print.
func (w *words) decoder(column parquet.Type) decoder[int32] {
	return func(out []int32, values encoding.Values) ([]int32, error) {
		var err error
		add := func(text []byte) {
			if err == nil {
				var id int32
				id, err = w.id(text)
				out = append(out, id)
			}
		}
		switch {
		case values.Kind() == encoding.ByteArray:
			data, offsets := values.ByteArray()
			for i := 1; i < len(offsets); i++ {
				add(data[offsets[i-1]:offsets[i]])
			}
		case values.Kind() == encoding.Int64 && !hasLogicalType[*format.DecimalType](column):
			for _, value := range values.Int64() {
				add(strconv.AppendInt(nil, value, 10))
			}
		case values.Kind() == encoding.Boolean:
			for i := range 8 * len(values.Boolean()) {
				add(strconv.AppendBool(nil, values.Boolean()[i/8]>>(i%8)&1 == 1))
			}
		default:
			var numbers []float64
			numbers, err = numberDecoder(column)(nil, values)
			for _, number := range numbers {
				if number == math.Trunc(number) && math.Abs(number) <= units.MaxSize {
					add(strconv.AppendInt(nil, int64(number), 10)) // a key is 1090695, never 1.090695e+06
				} else {
					add([]byte(table.Float(number)))
				}
			}
		}
		return out, err
	}
}
