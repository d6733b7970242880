package perfkit

import (
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/model"
)

// MatrixToSize is [Files.Matrix] for choosing a fleet. A CSV file cannot hold caveats, such as that its machines could
// run several tasks at once. So if the file is what [Run] makes of the models beside it, theirs are told again.
func (f *Files) MatrixToSize() (*eet.Matrix, error) {
	m, err := f.Matrix()
	if err != nil || f.Path(Matrix) == "" || m.Caveats != nil {
		return m, err
	}
	if made := matrixOfModels(filepath.Join(filepath.Dir(f.Path(Matrix)), ModelsFile)); made != nil {
		const digits = 1e-5
		near := func(a, b float64) bool { return scalar.EqualWithinRel(a, b, digits) }
		alike := func(a, b []float64) bool { return slices.EqualFunc(a, b, near) }
		if slices.Equal(m.TaskTypes, made.TaskTypes) && slices.EqualFunc(m.Seconds, made.Seconds, alike) {
			f.opts.Warn.tellAll(made.Caveats)
		}
	}
	return m, nil
}

// matrixOfModels returns nil if a file holds no models that make a matrix.
func matrixOfModels(path string) *eet.Matrix {
	set, err := model.Load(path)
	if err != nil {
		return nil
	}
	m, _ := eet.FromModels(set.Models, nil, eet.BuildOptions{})
	return m
}
