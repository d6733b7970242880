package eet

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/eet/internal/codec"
	"github.com/perfkit/perfkit/internal/testkit"
)

// It is not parallel, because it unregisters Parquet.
func TestUnlinkedParquetNamesItsImport(t *testing.T) {
	path := filepath.Join(t.TempDir(), "eet.parquet")
	testkit.Must(sample().Save(path, SaveOptions{}))
	read, write := codec.ReadParquet, codec.WriteParquet
	defer func() { codec.ReadParquet, codec.WriteParquet = read, write }()
	codec.ReadParquet, codec.WriteParquet = nil, nil
	_, readErr := Read(path, ReadOptions{})
	_, saveErr := sample().Save(path, SaveOptions{})
	for _, err := range []error{readErr, saveErr} {
		if err == nil || !strings.Contains(err.Error(), `import _ "github.com/perfkit/perfkit/eet/parquet"`) {
			t.Errorf("got %v", err)
		}
	}
}
