package formats

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/lazy"
)

type nvbenchValue struct {
	Name  string
	Value looseText
}

type nvbenchState struct {
	Device    *int           // null for a benchmark on the CPU alone
	Axes      []nvbenchValue `json:"axis_values"`
	Summaries []struct {
		Tag  string
		Data []nvbenchValue
	}
	Skipped bool   `json:"is_skipped"`
	Reason  string `json:"skip_reason"`
}

// nvbenchTags has the summaries that hold each of the times, best first.
var nvbenchTags = map[string][]string{
	"gpu":   {"nv/cold/time/gpu/mean", "nv/cpu_only/time/cpu/mean"},
	"cpu":   {"nv/cold/time/cpu/mean", "nv/cpu_only/time/cpu/mean"},
	"batch": {"nv/batch/time/gpu/mean"},
}

var nvbenchFirstLayout = lazy.Regexp(`"states":\s*\{`)

// readNVBench reads --json. Its times are means, in seconds.
func (r *reading) readNVBench(data []byte) error {
	var file struct {
		Devices []struct {
			ID   int
			Name string
		}
		Benchmarks []struct {
			Name   string
			States []nvbenchState
		}
	}
	metric, err := r.chooseMetric("gpu", "cpu", "batch")
	if nvbenchFirstLayout().Match(data[:min(len(data), signBytes)]) {
		return r.errorf(0, "this is nvbench's first layout, whose summaries have no tags: measure with a newer nvbench")
	}
	if err := cmp.Or(err, r.decode(data, &file)); err != nil {
		return err
	}
	r.warnOfBatches()
	devices := map[int]string{}
	for _, device := range file.Devices {
		devices[device.ID] = device.Name
	}
	for _, benchmark := range file.Benchmarks {
		for _, state := range benchmark.States {
			s := series{name: benchmark.Name}
			if state.Device != nil {
				s.machine = devices[*state.Device]
			}
			for _, axis := range state.Axes {
				s.parameters = append(s.parameters, parameter{key: axis.Name, value: string(axis.Value)})
			}
			seconds, err := state.seconds(nvbenchTags[metric])
			switch {
			case err != nil:
				return r.errorf(0, "the time of %q: %w", benchmark.Name, err)
			case state.Skipped && strings.HasPrefix(state.Reason, "Unexpected error"): // how it reports an exception
				s.addFailure(state.Reason)
			default:
				s.addTime(float64(seconds), 1)
			}
			r.series = append(r.series, s)
		}
	}
	return nil
}

// seconds returns the value of the first tag that the state has, or 0.
func (state nvbenchState) seconds(tags []string) (seconds looseNumber, err error) {
	for _, tag := range tags {
		for _, summary := range state.Summaries {
			at := slices.IndexFunc(summary.Data, func(v nvbenchValue) bool { return v.Name == "value" })
			if summary.Tag == tag && at >= 0 && !state.Skipped {
				err = seconds.UnmarshalJSON([]byte(summary.Data[at].Value))
				return seconds, err
			}
		}
	}
	return 0, nil
}
