package surface

import (
	"math"
	"slices"
)

// cells groups sites into at most so many cells of about equal width. It halves the widest cell in turn.
// Each cell begins with the site that is nearest to its middle.
func cells(sites []site, most int) (all [][]site) {
	if len(sites) <= most {
		return slices.Collect(slices.Chunk(sites, 1))
	}
	type cell struct {
		sites  []site
		middle coordinates
		axis   int
		width  float64
	}
	measure := func(sites []site) cell {
		c, low, high := cell{sites: sites}, sites[0].logs, sites[0].logs
		for i := range sites {
			for axis, log := range &sites[i].logs {
				low[axis], high[axis] = min(low[axis], log), max(high[axis], log)
			}
		}
		for axis := range low {
			c.middle[axis] = (low[axis] + high[axis]) / 2
			if width := high[axis] - low[axis]; width > c.width && c.middle[axis] < high[axis] {
				c.axis, c.width = axis, width
			}
		}
		return c
	}
	made := []cell{measure(slices.Clone(sites))}
	for len(made) < most {
		widest := 0
		for i := range made {
			if made[i].width > made[widest].width {
				widest = i
			}
		}
		c, below := made[widest], 0
		if c.width == 0 {
			break
		}
		for i := range c.sites {
			if c.sites[i].logs[c.axis] <= c.middle[c.axis] {
				c.sites[i], c.sites[below], below = c.sites[below], c.sites[i], below+1
			}
		}
		made[widest] = measure(c.sites[:below])
		made = append(made, measure(c.sites[below:]))
	}
	for _, c := range made {
		nearest := math.Inf(1)
		for i := range c.sites {
			var distance float64
			for axis, log := range &c.sites[i].logs {
				distance += square(log - c.middle[axis])
			}
			if distance < nearest {
				c.sites[0], c.sites[i], nearest = c.sites[i], c.sites[0], distance
			}
		}
		all = append(all, c.sites)
	}
	return all
}

// thin returns at most so many sites, spread over all of them.
func thin(sites []site, most int) (kept []site) {
	if len(sites) <= most {
		return sites
	}
	for _, cell := range cells(sites, most) {
		kept = append(kept, cell[0])
	}
	return kept
}
