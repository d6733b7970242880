package model

import (
	"math"
	"sort"

	"github.com/perfkit/perfkit/internal/units"
)

// allowForDisturbance adds to the table the doubt that a busy machine leaves in the points. It is one error for
// all of them, so a fit cannot average it away.
func (m *Model) allowForDisturbance() {
	if m.Disturbance.Disturbed == 0 {
		return
	}
	for i, k := range m.Table {
		at := sort.Search(len(m.Points)-1, func(at int) bool { return m.Points[at].Size >= k.Size })
		doubt := m.Points[at].Doubt
		if below, above := m.Points[max(0, at-1)], m.Points[at]; below.Size < k.Size && k.Size < above.Size {
			doubt = lerp(below.Doubt, doubt, units.LogRatio(k.Size, below.Size)/units.LogRatio(above.Size, below.Size))
		}
		m.Table[i].Doubt = math.Hypot(k.Doubt, doubt)
	}
}
