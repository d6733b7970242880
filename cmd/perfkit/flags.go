package main

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/internal/input"
	"github.com/perfkit/perfkit/internal/units"
)

// The files that one command writes and the next reads when none is named.
const (
	resultsFile = "results.parquet"
	modelsFile  = "models.json"
	planFile    = "plan.json"
	eetFile     = "eet.csv"
	reportFile  = "report.html"
)

const sizeFlagName = "size"

func outputFileFlag(fallback string) cli.Flag {
	return &cli.StringFlag{Name: "output", Aliases: []string{"o"}, Value: fallback, Usage: "write to `FILE`", TakesFile: true}
}

func percentileFlag() cli.Flag {
	return &cli.StringFlag{Name: "percentile", Usage: "the objective holds for `P` percent of calls (default: 95)"}
}

func seedFlag() cli.Flag {
	return &cli.Uint64Flag{Name: "seed", Value: 1, Usage: "seed `N` for all that is random"}
}

// sizeFlag takes "--size 1k 2k", "--size 1k,2k" and "--size 1k --size 2k".
func sizeFlag(usage string) cli.Flag { return &cli.StringSliceFlag{Name: sizeFlagName, Usage: usage} }

func sizesOf(c *cli.Context) ([]int64, error) {
	if !c.IsSet(sizeFlagName) {
		return nil, nil
	}
	sizes, err := units.ParseSizeList(strings.Join(c.StringSlice(sizeFlagName), " "))
	if err != nil {
		return nil, input.Errorf("--size: %w", err)
	}
	return sizes, nil
}

// parsed reads a string flag with parse and names the flag in the error. An empty flag gives the zero value.
func parsed[T any](c *cli.Context, name string, parse func(string) (T, error)) (T, error) {
	var value T
	if c.String(name) == "" {
		return value, nil
	}
	value, err := parse(c.String(name))
	if err != nil {
		return value, input.Errorf("--%s: %w", name, err)
	}
	return value, nil
}
