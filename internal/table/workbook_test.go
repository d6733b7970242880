package table

import (
	"strings"
	"testing"

	"github.com/perfkit/perfkit/input"
)

func TestAWorkbookWithoutItsDecoderNamesTheImport(t *testing.T) {
	defer RegisterWorkbook(decodeWorkbook)
	RegisterWorkbook(nil)
	_, err := Read("t.xlsx", []byte(zipSignature))
	if !input.Is(err) || !strings.Contains(err.Error(), `import _ "github.com/perfkit/perfkit/input/xlsx"`) {
		t.Errorf("got %v", err)
	}
}
