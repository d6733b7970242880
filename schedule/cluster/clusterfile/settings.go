package clusterfile

import (
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/internal/yamlfile"
	"github.com/perfkit/perfkit/schedule/cluster"
)

func (r *reader) users(node *yaml.Node) error {
	slots := func(text string) (float64, error) {
		if !strings.HasSuffix(text, "%") {
			count, err := whole(1, cluster.MaxSlots)(text)
			return float64(count), err
		}
		share, err := percentage(text)
		return max(1, math.Round(share*float64(r.Spec.Slots()))), err
	}
	isFIFO := func(text string) (bool, error) {
		order, err := input.Find("order", strings.ToLower(text), []string{"fair", "fifo"}, strings.Clone)
		return order == "fifo", err
	}
	var capacity []float64
	err := yamlfile.EachEntry(node, func(name, keys *yaml.Node) error {
		pool, share := cluster.Pool{}, 0.0
		err := yamlfile.Keys{
			"weight": yamlfile.Scalar(&pool.Weight, positive), "capacity": yamlfile.Scalar(&share, positive),
			"min": yamlfile.Scalar(&pool.Min, slots), "max": yamlfile.Scalar(&pool.Max, slots),
			"order": yamlfile.Scalar(&pool.FIFO, isFIFO),
		}.Decode(keys)
		if err == nil && pool.Max > 0 && pool.Min > pool.Max {
			return input.Errorf("the user %s has a min above their max", name.Value)
		}
		r.Users, r.Options.Pools = append(r.Users, name.Value), append(r.Options.Pools, pool)
		capacity = append(capacity, share)
		return err
	})
	if len(capacity) > 0 && slices.Max(capacity) > 0 {
		r.Options.Capacity = capacity
	}
	return err
}

func (r *reader) settings(node *yaml.Node) error {
	const mostOffers, mostClusters = 100_000, 100
	s := &r.Options.Settings
	return yamlfile.Keys{
		"preempt_after":     yamlfile.Scalar(&s.PreemptSeconds, units.ParsePositiveSeconds),
		"delay":             yamlfile.Scalar(&s.Delay, whole(1, mostOffers)),
		"heartbeat":         yamlfile.Scalar(&s.HeartbeatSeconds, units.ParsePositiveSeconds),
		"backup_share":      yamlfile.Scalar(&s.BackupShare, percentage),
		"clusters":          yamlfile.Scalar(&s.Clusters, whole(1, mostClusters)),
		"interactive_tasks": yamlfile.Scalar(&s.InteractiveTasks, whole(1, cluster.MaxTasks)),
	}.Decode(node)
}

func (r *reader) mapReduce(node *yaml.Node) error {
	m := &r.MapReduce
	return yamlfile.Keys{
		"block": yamlfile.Scalar(&m.BlockBytes, positive), "reduce": yamlfile.Scalar(&m.ReduceBytes, positive),
		"throughput": yamlfile.Scalar(&m.BytesPerSecond, units.ParseBandwidth),
		"start": yamlfile.Scalar(&m.StartSeconds, func(text string) (*float64, error) {
			seconds, err := units.ParseSeconds(text)
			return &seconds, err
		}),
	}.Decode(node)
}

func whole(least, most int) func(string) (int, error) {
	return func(text string) (int, error) {
		value, err := units.ParseAmount(text)
		if err != nil || value != math.Trunc(value) || value < float64(least) || value > float64(most) {
			return 0, input.Errorf("%.60q is not a whole number from %d to %d", text, least, most)
		}
		return int(value), nil
	}
}

// positive reads an amount above 0, which may be written as a percentage.
func positive(text string) (float64, error) {
	const least = 1e-9
	number, isPercent := strings.CutSuffix(text, "%")
	value, err := units.ParseAmount(strings.TrimRight(number, "x× "))
	if err != nil || value < least {
		return 0, input.Errorf("%.60q is not a number above 0", text)
	} else if isPercent {
		value /= 100
	}
	return value, nil
}

func percentage(text string) (float64, error) {
	share, err := positive(text)
	if err != nil || share > 1 {
		return 0, input.Errorf("%.60q is not a share above 0 and up to 100%%", text)
	}
	return share, nil
}

func power(text string) (float64, error) { return units.ParseAmount(strings.TrimRight(text, "W ")) }

func yesOrNo(text string) (bool, error) {
	i := slices.Index([]string{"false", "true", "no", "yes"}, strings.ToLower(text))
	if i < 0 {
		return false, input.Errorf("%.60q is not true or false", text)
	}
	return i%2 == 1, nil
}
