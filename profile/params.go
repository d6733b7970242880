package profile

import (
	"fmt"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
)

// paramNames is nil for a function with one size.
func (s *Spec) paramNames() []string {
	if s.Params == nil {
		return nil
	}
	return s.Params.Names()
}

// pointText names a size or a point in a message.
func pointText(params datasets.Params, point datasets.Point) string {
	if params == nil {
		return fmt.Sprint("size ", point[0])
	}
	return units.Point(params.Names(), point[:])
}
