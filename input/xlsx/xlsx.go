// Package xlsx lets every reader of tables in perfkit read Excel workbooks too. Import it for that effect alone:
//
//	import _ "github.com/perfkit/perfkit/input/xlsx"
//
// It stands apart so that a program which reads no workbooks does not link their decoder.
// The packages perfkit and datasets/formats import it already.
//
// It reads only values, number formats and merged cells (ECMA-376, part 1, 18). A spreadsheet library's tables of
// formulas and languages take as long to set up as all the rest of a command's start.
package xlsx

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/perfkit/perfkit/internal/table"
)

// maxBytes bounds a workbook once it is unzipped.
const maxBytes = 256 << 20

func init() { table.RegisterWorkbook(decode) }

// workbook is a zip file of XML parts that name each other.
type workbook struct {
	parts     map[string]*zip.File
	texts     []string               // which cells give by number
	shows     []func(float64) string // by a cell's style; nil where that has no unit
	bytesLeft uint64
	cellsLeft int
}

// relation leads from one part to another.
type relation struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:",attr"`
	Target string `xml:",attr"`
}

// decode returns the visible sheets.
func decode(r io.Reader) (sheets []table.Sheet, err error) {
	book, err := open(r)
	if err != nil {
		return nil, err
	}
	roots, err := book.relations("")
	if err != nil {
		return nil, err
	}
	index := "xl/workbook.xml"
	for _, root := range roots {
		if path.Base(root.Type) == "officeDocument" {
			index = root.Target
		}
	}
	var listed struct {
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := book.unmarshal(index, &listed); err != nil {
		return nil, err
	}
	parts, err := book.readShared(index)
	for _, listing := range listed.Sheets {
		if err == nil && (listing.State == "" || listing.State == "visible") {
			s := sheet{book: book}
			err = s.read(parts[listing.ID])
			sheets = append(sheets, table.Sheet{Name: listing.Name, Rows: s.rows})
		}
	}
	return sheets, err
}

func open(r io.Reader) (*workbook, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if err != nil {
		return nil, err
	} else if len(data) > maxBytes {
		return nil, errTooLarge
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	book := &workbook{parts: map[string]*zip.File{}, bytesLeft: maxBytes, cellsLeft: table.MaxCells}
	for _, file := range archive.File {
		book.parts[partName(file.Name)] = file
	}
	return book, nil
}

var errTooLarge = fmt.Errorf("unzipped, it is above the limit of %d MiB", maxBytes>>20)

func partName(name string) string {
	return path.Join("/", strings.ToLower(strings.ReplaceAll(name, `\`, "/")))
}

// readShared reads what all sheets use, and returns the name of each part by its id.
func (b *workbook) readShared(index string) (map[string]string, error) {
	relations, err := b.relations(index)
	parts := map[string]string{}
	for _, related := range relations {
		parts[related.ID] = related.Target
		switch kind := path.Base(related.Type); {
		case err != nil || b.parts[partName(related.Target)] == nil:
		case kind == "sharedStrings":
			err = b.readTexts(related.Target)
		case kind == "styles":
			err = b.readStyles(related.Target)
		}
	}
	return parts, err
}

// relations returns those of a part, or of the whole file for "", with their targets' full names.
func (b *workbook) relations(part string) ([]relation, error) {
	folder, name := path.Split(part)
	var listed struct{ Relationship []relation }
	if list := folder + "_rels/" + name + ".rels"; b.parts[partName(list)] != nil {
		if err := b.unmarshal(list, &listed); err != nil {
			return nil, err
		}
	}
	for i, related := range listed.Relationship {
		if !path.IsAbs(related.Target) {
			listed.Relationship[i].Target = path.Join(folder, related.Target)
		}
	}
	return listed.Relationship, nil
}

func (b *workbook) unmarshal(part string, into any) error {
	return b.eachElement(part, func(d *xml.Decoder, root xml.StartElement) error { return d.DecodeElement(into, &root) })
}

// eachElement visits the elements of a part in order, but for those inside one that visit has read.
func (b *workbook) eachElement(part string, visit func(*xml.Decoder, xml.StartElement) error) error {
	file := b.parts[partName(part)]
	switch {
	case file == nil:
		return fmt.Errorf("it lacks its part %q", part)
	case file.UncompressedSize64 > b.bytesLeft: // package zip holds a part to its stated size
		return errTooLarge
	}
	b.bytesLeft -= file.UncompressedSize64
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	decoder := xml.NewDecoder(content)
	decoder.CharsetReader = func(name string, r io.Reader) (io.Reader, error) {
		encoding, err := htmlindex.Get(name)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(r), nil
	}
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if start, ok := token.(xml.StartElement); ok {
			err = visit(decoder, start)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", part, err)
		}
	}
}

// spend counts cells against the limit.
func (b *workbook) spend(cells int) error {
	if cells > b.cellsLeft {
		return fmt.Errorf("it has more cells than the limit of %d", table.MaxCells)
	}
	b.cellsLeft -= cells
	return nil
}
