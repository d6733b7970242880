package xlsx

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	_ "github.com/perfkit/perfkit/internal/testkit"
)

func TestCellsAreThoseThatASpreadsheetLibraryReads(t *testing.T) {
	t.Parallel()
	values := rapid.OneOf(rapid.Float64().AsAny(), rapid.Int32().AsAny(), rapid.Bool().AsAny(),
		rapid.StringMatching(`[a-c <&"µ日\n]{0,6}`).AsAny())
	rapid.Check(t, func(t *rapid.T) {
		book := excelize.NewFile()
		for range rapid.IntRange(0, 20).Draw(t, "cells") {
			place, _ := excelize.CoordinatesToCellName(rapid.IntRange(1, 800).Draw(t, "x"), rapid.IntRange(1, 9).Draw(t, "y"))
			if err := book.SetCellValue("Sheet1", place, values.Draw(t, "value")); err != nil {
				t.Fatal(err)
			}
		}
		want, _ := book.GetRows("Sheet1", excelize.Options{RawCellValue: true})
		saved, _ := book.WriteToBuffer()
		sheets, err := decode(saved)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, sheets[0].Rows, cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
	})
}

// withSheet returns a workbook whose parts have unusual names and prefixes, and whose visible sheet has the content.
func withSheet(content string) io.Reader {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, text := range map[string]string{
		"_rels/.rels": `<Relationships><Relationship Type="a/officeDocument" Target="/b/Book.xml"/></Relationships>`,
		`b\book.xml`: `<x:workbook xmlns:x="x" xmlns:r="r"><x:sheets><x:sheet name="Old" state="hidden" r:id="0"/>
			<x:sheet name="New" sheetId="7" r:id="1"/></x:sheets></x:workbook>`,
		"b/_rels/book.xml.rels": `<Relationships><Relationship Id="1" Type="a/worksheet" Target="../one.xml"/>
			<Relationship Id="2" Type="a/sharedStrings" Target="texts.xml"/></Relationships>`,
		"b/texts.xml": `<?xml version="1.0" encoding="windows-1252"?>` +
			"<sst><si><r><t>\xb5</t></r><r><rPr/><t>s_x0021_</t></r><rPh><t>sound</t></rPh></si></sst>",
		"one.xml": "<worksheet>" + content + "</worksheet>",
	} {
		part, _ := archive.Create(name)
		_, _ = io.WriteString(part, text)
	}
	_ = archive.Close()
	return &out
}

func TestSheetsAsOtherProgramsWriteThem(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]string{
		`<row><c t="s"><v>0</v></c><c/><c t="inlineStr"><is><t>a</t></is></c></row>` +
			`<row/><row><c s="9"><v>2</v></c></row>`: `[["µs!" "" "a"] [] ["2"]]`,
		`<row><c><f>1+1</f><v>2</v></c><c t="str"><f>""</f><v/></c><c><f>A1</f></c></row>`:    `[["2" "" "=A1"]]`,
		`<row><c><v>1</v></c></row><row><c r="B2"><v>2</v></c></row><mergeCell ref="A1:A9"/>`: `[["1"] ["1" "2"]]`,

		`<row r="99999999"><c><v>1</v></c></row>`: "more cells than the limit",
		`<row r="-1"/>`:                           "is not the name of a cell",
		`<row><c r="AAAAAA1"/></row>`:             "is not the name of a cell",
		`<row><c r="B1" t="s"><v>1</v></c></row>`: "B1 refers to a text that the workbook lacks",
		`<row><c><v>1</v></row>`:                  "one.xml: XML syntax error",
	} {
		sheets, err := decode(withSheet(content))
		got := fmt.Sprint(err)
		if err == nil && len(sheets) == 1 {
			got = fmt.Sprintf("%q", sheets[0].Rows)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", content, got, want)
		}
	}
}
