package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/datasets"
)

const concurrencyFlagName = "concurrency"

func mostInFlightFlag(usual string) cli.Flag {
	return textFlag(concurrencyFlagName, "at most `N` calls in flight on an instance, or best (default: "+usual+")")
}

// mostInFlight returns 0 if the flag is not given.
func mostInFlight(f *flagReader) int {
	return read(f, concurrencyFlagName, func(text string) (int, error) {
		if strings.EqualFold(text, "best") {
			return datasets.MaxConcurrency, nil
		}
		return parseInFlight(text)
	})
}

func concurrenciesOf(f *flagReader) (all []int) {
	for _, word := range strings.Fields(strings.Join(f.StringSlice(concurrencyFlagName), " ")) {
		for _, text := range commaSeparated(word) {
			calls, err := parseInFlight(text)
			f.refuse(err != nil, "--%s: %v", concurrencyFlagName, err)
			all = append(all, calls)
		}
	}
	return all
}

func parseInFlight(text string) (int, error) {
	calls, err := strconv.Atoi(text)
	if err != nil || calls < 1 || calls > datasets.MaxConcurrency {
		return 0, fmt.Errorf("%q is not a number of calls from 1 to %d", text, datasets.MaxConcurrency)
	}
	return calls, nil
}
