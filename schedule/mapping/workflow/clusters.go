package workflow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/table"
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
		clusters = append(clusters, mapping.Cluster{Name: "c" + strconv.Itoa(len(clusters)), Machines: machines, Speed: speed})
	}
	return clusters, nil
}

type clusterColumns struct {
	name, machines, machineType, speed, wait, grant *table.Column
}

// ReadClusters reads a table with the columns cluster and machines, and if wanted speed, wait and grant.
// With a matrix, a cluster's machine type is its machine_type, or else its name; m may be nil.
// It also returns the titles of the columns that it has no use for.
func ReadClusters(path string, m *eet.Matrix) (clusters []mapping.Cluster, unread []string, err error) {
	return ReadClustersWith(path, nil, m)
}

// ReadClustersWith is [ReadClusters] with a guide to the table's columns.
func ReadClustersWith(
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
	columns := clusterColumns{
		name: t.Column(table.Cluster), machines: t.Column(table.Machines), machineType: t.Column(table.MachineType),
		speed: t.Column(table.Speed), wait: t.Column(table.Wait), grant: t.Column(table.Grant),
	}
	seen, total := map[string]bool{}, 0
	err = t.Each(func(row table.Row) error {
		cluster, err := columns.read(row, machineTypes)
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

func (c clusterColumns) read(row table.Row, machineTypes []string) (cluster mapping.Cluster, err error) {
	if cluster.Name, err = row.Name(c.name); err != nil {
		return cluster, err
	}
	if cluster.Machines, err = row.Count(c.machines); err != nil {
		return cluster, err
	}
	if !row.Blank(c.speed) {
		if cluster.Speed, err = row.Number(c.speed); err != nil {
			return cluster, err
		}
		if cluster.Speed <= 0 {
			return cluster, row.Errorf("the speed of %q must be above 0", cluster.Name)
		}
	}
	if !row.Blank(c.wait) && row.Text(c.wait) != "0" {
		if cluster.Wait, err = row.Seconds(c.wait, 0); err != nil {
			return cluster, err
		}
	}
	if !row.Blank(c.grant) {
		if cluster.Grant, err = row.Count(c.grant); err != nil {
			return cluster, err
		}
	}
	if machineTypes != nil {
		machineType := cmp.Or(row.Text(c.machineType), cluster.Name)
		if cluster.Type = slices.Index(machineTypes, machineType); cluster.Type < 0 {
			return cluster, row.Errorf("%w", input.Unknown("machine type", machineType, machineTypes))
		}
	}
	return cluster, nil
}
