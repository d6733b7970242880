package workflow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/internal/input"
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
// Given a matrix's machine types, a cluster's type is its machine_type, or else its name.
func ReadClusters(path string, machineTypes []string) ([]mapping.Cluster, error) {
	t, err := table.ReadFile(path, "cluster", "machines")
	if err != nil {
		return nil, err
	}
	name, nameErr := t.Require("cluster", "name")
	machines, machinesErr := t.Require("machines", "nodes", "hosts", "count")
	if err := cmp.Or(nameErr, machinesErr); err != nil {
		return nil, err
	}
	columns := clusterColumns{name, machines, t.Find("machine_type", "type"), t.Find("speed"), t.Find("wait", "queue_wait"), t.Find("grant")}
	// A misspelt column would silently leave every cluster at speed 1 or without its wait.
	for _, column := range t.Columns {
		known := []*table.Column{name, machines, columns.machineType, columns.speed, columns.wait, columns.grant}
		if column.Title != "" && !slices.ContainsFunc(known, func(c *table.Column) bool { return c != nil && c.Index == column.Index }) {
			return nil, t.Errorf("%w", input.Unknown("column", column.Title, []string{"cluster", "machines", "machine_type", "speed", "wait", "grant"}))
		}
	}
	var clusters []mapping.Cluster
	seen := map[string]bool{}
	err = t.Each(func(row table.Row) error {
		cluster, err := columns.read(row, machineTypes)
		if err == nil && seen[cluster.Name] {
			err = row.Errorf("cluster %q is listed twice", cluster.Name)
		}
		clusters, seen[cluster.Name] = append(clusters, cluster), true
		return err
	})
	if err == nil && len(clusters) == 0 {
		err = t.Errorf("there are no clusters below the header")
	}
	return clusters, err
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
