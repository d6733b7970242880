package formats

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/perfkit/perfkit/input"
	_ "github.com/perfkit/perfkit/input/xlsx" // measurements may be in a workbook
	"github.com/perfkit/perfkit/internal/lazy"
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
	case parquetfile.Is(start):
		r.Format = "Parquet"
		if file, ok := in.(sizedReader); ok {
			return r.readParquet(file, file.Size())
		}
		data, err := input.ReadAll(r.Path, buffered, MaxDocumentBytes)
		if err != nil {
			return err
		}
		return r.readParquet(bytes.NewReader(data), int64(len(data)))
	case table.IsWorkbook(start):
		r.Format = "xlsx"
		return r.readTable(buffered)
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return r.errorf(0, "the file is compressed: unpack it, or pipe it in with gzip -dc and name the file -")
	}
	text, _ := io.ReadAll(table.Decode(bytes.NewReader(start)))
	tool, ok := textImporter(text)
	if !ok {
		r.Format = "CSV"
		return r.blameLateJSON(text, r.readTable(buffered))
	}
	if file, ok := in.(sizedReader); ok && file.Size() > MaxDocumentBytes {
		return r.errorf(0, "it is larger than the limit of %d MiB for its format", MaxDocumentBytes>>20)
	}
	data, err := input.ReadAll(r.Path, table.Decode(buffered), MaxDocumentBytes)
	if err != nil {
		return err
	}
	if err := r.checkUTF8(data); err != nil {
		return err
	}
	r.Format = tool.name
	return tool.read(r, data)
}

// IsBenchmarkOutput reports whether a file starts like a benchmarking tool's text or JSON.
func IsBenchmarkOutput(start []byte) bool {
	if jsonSign().Match(start) {
		return toolKey().Match(start)
	}
	_, found := textImporter(start)
	return found
}

const jsonOpening = `(\{\s*["}]|\[\s*[\[{\]])`

var (
	jsonSign = lazy.Regexp(`\A\s*` + jsonOpening)
	toolKey  = lazy.Regexp(`"(results|[Bb]enchmarks?|measurements|Action|nvbench)"\s*:`)
	lateJSON = lazy.Regexp(`\n` + jsonOpening)
)

// blameLateJSON replaces a table's error when the text is JSON after a tool's other output.
func (r *reading) blameLateJSON(start []byte, err error) error {
	if err != nil {
		if at := lateJSON().FindIndex(start); at != nil {
			line := 2 + bytes.Count(start[:at[0]], []byte("\n"))
			return r.errorf(line, "JSON begins here, after other text: keep only the JSON")
		}
	}
	return err
}

// textImporter returns the importer for text that starts so, if it is not a plain table.
func textImporter(start []byte) (importer, bool) {
	switch {
	case bytes.HasPrefix(start, []byte("function,target,")): // its causes may quote any tool's output
		return importer{}, false
	case jsonSign().Match(start): // the keys that tell the tool may come after the start
		return importer{name: "JSON", read: (*reading).readJSON}, true
	}
	return findImporter(opening{text: start})
}
