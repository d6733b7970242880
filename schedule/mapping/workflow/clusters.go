package workflow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/mapping"
)

// ParseSpeeds reads a list such as 1,1,2,4 or 1x32,2.5x8. Each entry is a cluster,
// of one machine or of the number after the x, and they are named c0, c1, ….
func ParseSpeeds(text string) ([]mapping.Cluster, error) {
	var clusters []mapping.Cluster
	for entry := range strings.SplitSeq(text, ",") {
		number, count, counted := strings.Cut(strings.TrimSpace(entry), "x")
		if !counted {
			count = "1"
		}
		speed, speedErr := strconv.ParseFloat(number, 64)
		machines, countErr := strconv.Atoi(count)
		if speedErr != nil || countErr != nil || !(speed > 0) || machines < 1 {
			return nil, input.Errorf("%q is not a speed above 0, such as 2, or 2x8 for eight such machines", entry)
		}
		name := "c" + strconv.Itoa(len(clusters))
		clusters = append(clusters, mapping.Cluster{Name: name, Machines: machines, Speed: speed})
	}
	return clusters, nil
}

// SetWaits gives clusters the batch queues in text such as gpu=10min, or gpu=10min/4 for 4 machines after each wait.
func SetWaits(clusters []mapping.Cluster, text string) error {
	if len(clusters) == 0 {
		return input.Errorf("there are no clusters")
	}
	names := list.Map(clusters, func(c mapping.Cluster) string { return c.Name })
	return units.ParsePairs(text, "cluster", names, func(at int, value string) (err error) {
		wait, grant, inGrants := strings.Cut(value, "/")
		clusters[at].Grant, err = strconv.Atoi(grant)
		if inGrants && (err != nil || clusters[at].Grant < 1) {
			return input.Errorf("%q is not a number of machines", grant)
		}
		clusters[at].Wait, err = units.ParseSeconds(wait)
		return err
	})
}

// ReadClusters reads a table with the columns cluster and machines, and if wanted speed, wait and grant.
// With a matrix, a cluster's machine type is its machine_type, or else its name; m may be nil.
// It also returns the titles of the columns that it has no use for.
func ReadClusters(
	path string, guide *table.Guide, m *eet.Matrix,
) (clusters []mapping.Cluster, unread []string, err error) {
	t, err := guide.ReadFile(path, "cluster", "machines")
	if err != nil {
		return nil, nil, err
	}
	roles := []table.Role{table.Cluster.Required(), table.Machines.Required(), table.Speed, table.Wait, table.Grant}
	var machineTypes []string
	if m != nil {
		roles, machineTypes = append(roles, table.MachineType), m.MachineTypes
	}
	if err := t.Assign(roles...); err != nil {
		return nil, nil, err
	}
	if err := checkSpelling(t, table.Speed, table.Wait, table.Grant); err != nil {
		return nil, nil, err
	}
	t.Tell()
	for _, c := range t.Columns {
		if c.Role == "" && c.Title != "" {
			unread = append(unread, c.Title)
		}
	}
	seen, total := map[string]bool{}, 0
	err = t.Each(func(row table.Row) error {
		cluster, err := readCluster(t, row, machineTypes)
		switch {
		case err != nil:
		case seen[cluster.Name]:
			err = row.Errorf("cluster %q is listed twice", cluster.Name)
		case strings.EqualFold(cluster.Name, "total") && cluster.Machines == total:
			err = row.Errorf("this row sums those above it: remove it")
		}
		clusters, seen[cluster.Name], total = append(clusters, cluster), true, total+cluster.Machines
		return err
	})
	if err == nil && len(clusters) == 0 {
		err = t.Errorf("there are no clusters below the header")
	}
	return clusters, unread, err
}

// checkSpelling asks about a title that looks misspelt, which would leave every cluster at speed 1 or with no wait.
func checkSpelling(t *table.Table, roles ...table.Role) error {
	for _, role := range roles {
		for _, c := range t.Columns {
			if c.Role == "" && t.Column(role) == nil &&
				levenshtein.ComputeDistance(strings.ToLower(c.Name), role.Name) <= 1 {
				doubt := table.Doubtf("unknown column %q: did you mean %q?", c.Title, role.Name)
				doubt.Offer("if so", role.Of(c)...)
				doubt.Offer("if not", table.Ignore.Of(c)...)
				return t.Errorf("%w", doubt)
			}
		}
	}
	return nil
}

func readCluster(t *table.Table, row table.Row, machineTypes []string) (cluster mapping.Cluster, err error) {
	var errs [6]error
	cluster.Name, errs[0] = row.Name(t.Column(table.Cluster))
	cluster.Machines, errs[1] = row.Count(t.Column(table.Machines))
	if speed := t.Column(table.Speed); !row.Blank(speed) {
		cluster.Speed, errs[2] = row.Number(speed)
		if errs[2] == nil && cluster.Speed <= 0 {
			errs[2] = row.Errorf("the speed of %q must be above 0", cluster.Name)
		}
	}
	if wait := t.Column(table.Wait); !row.Blank(wait) && row.Text(wait) != "0" {
		cluster.Wait, errs[3] = row.Seconds(wait, 0)
	}
	if grant := t.Column(table.Grant); !row.Blank(grant) {
		cluster.Grant, errs[4] = row.Count(grant)
	}
	if machineTypes != nil {
		machineType := cmp.Or(row.Text(t.Column(table.MachineType)), cluster.Name)
		cluster.Type = slices.Index(machineTypes, machineType)
		if cluster.Type < 0 {
			errs[5] = row.Errorf("%w", input.Unknown("machine type", machineType, machineTypes))
		}
	}
	return cluster, cmp.Or(errs[:]...)
}
