// Package recorded bundles real profiles of the case studies in examples/, so that
// every command can be tried without measuring anything. The command line reads
// them as recorded:NAME.
//
// Each curve's Setup names the machine that it was measured on. The figures
// change whenever the files are recorded again, so nothing should rely on them.
package recorded

//go:generate sh record.sh

import (
	"embed"
	"io/fs"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/input"
)

//go:embed *.parquet
var files embed.FS

const extension = ".parquet"

// Names lists the recordings.
func Names() []string {
	names, _ := fs.Glob(files, "*") // the pattern is well formed
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, extension)
	}
	return names
}

// Curves returns a recording's curves, one a target. Its error suggests a known name.
func Curves(name string) ([]datasets.Curve, error) {
	data, err := files.ReadFile(name + extension)
	if err != nil {
		return nil, input.Unknown("recording", name, Names())
	}
	curves, _, err := formats.Decode(name+extension, data, formats.Options{})
	return curves, err
}
