package formats

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"

	"github.com/perfkit/perfkit/internal/input"
	"github.com/perfkit/perfkit/internal/parquetfile"
	"github.com/perfkit/perfkit/internal/table"
)

// signBytes is how much of a file's start decides its format.
const signBytes = 256 << 10

// sizedReader is a file or buffer that can be read in any order.
type sizedReader interface {
	io.ReaderAt
	Size() int64
}

// readStream recognises the format by content and reads it.
func (r *reading) readStream(in io.Reader) error {
	buffered := bufio.NewReaderSize(in, signBytes)
	start, err := buffered.Peek(signBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return input.Unreadable(r.Path, err)
	}
	switch {
	case bytes.HasPrefix(start, []byte(parquetfile.Signature)):
		r.Format = "Parquet"
		if file, ok := in.(sizedReader); ok {
			return r.readParquet(file, file.Size())
		}
		data, err := r.readAll(buffered)
		if err != nil {
			return err
		}
		return r.readParquet(bytes.NewReader(data), int64(len(data)))
	case table.IsWorkbook(start):
		r.Format = "xlsx"
		return r.readTable(buffered)
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return input.At(r.Path, 0, "the file is compressed: unpack it, or pipe it in with gzip -dc and name the file -")
	}
	text, _ := io.ReadAll(table.Decode(bytes.NewReader(start)))
	read := r.textImporter(text)
	if read == nil {
		r.Format = "CSV"
		return r.blameLateJSON(text, r.readTable(buffered))
	}
	if file, ok := in.(sizedReader); ok && file.Size() > MaxDocumentBytes {
		return r.tooLarge()
	}
	data, err := r.readAll(table.Decode(buffered))
	if err != nil {
		return err
	}
	return read(data)
}

// IsBenchmarkOutput reports whether a file starts like a benchmarking tool's text or JSON.
func IsBenchmarkOutput(start []byte) bool {
	return isGoBenchmark(start) || isExtraPText(start) || isStarPU(start) || jsonSign.Match(start) && toolKey.Match(start)
}

const jsonOpening = `(\{\s*["}]|\[\s*[\[{\]])`

var (
	jsonSign = regexp.MustCompile(`\A\s*` + jsonOpening)
	toolKey  = regexp.MustCompile(`"(results|benchmarks?|measurements|Action)"\s*:`)
	lateJSON = regexp.MustCompile(`\n` + jsonOpening)
)

// blameLateJSON replaces a table's error when the text is JSON after a tool's other output.
func (r *reading) blameLateJSON(start []byte, err error) error {
	if err != nil {
		if at := lateJSON.FindIndex(start); at != nil {
			return input.At(r.Path, 2+bytes.Count(start[:at[0]], []byte("\n")), "JSON begins here, after other text: keep only the JSON")
		}
	}
	return err
}

// textImporter returns the importer for text that starts so, or nil for a table.
func (r *reading) textImporter(start []byte) func([]byte) error {
	switch {
	case bytes.HasPrefix(start, []byte("function,target,")): // its causes may quote any tool's output
		return nil
	case jsonSign.Match(start):
		return r.readJSON
	case isExtraPText(start):
		return r.readExtraPText
	case isStarPU(start):
		return r.readStarPU
	case isGoBenchmark(start):
		return r.readGoBenchmarks
	}
	return nil
}

func (r *reading) readAll(in io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(in, MaxDocumentBytes+1))
	if err != nil {
		return nil, input.Unreadable(r.Path, err)
	}
	if len(data) > MaxDocumentBytes {
		return nil, r.tooLarge()
	}
	return data, nil
}

func (r *reading) tooLarge() error {
	return input.At(r.Path, 0, "the file is larger than the limit of %d MiB for its format", MaxDocumentBytes>>20)
}
