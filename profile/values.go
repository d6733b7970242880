package profile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
)

const (
	maxCount    = 8192
	leastMemory = 16 << 20 // the timer lives in it too
)

// The functions here each read one scalar of a spec.

func text(value string) (string, error) {
	if strings.TrimSpace(value) == "" {
		return "", errors.New("the value is empty")
	}
	return value, nil
}

func truth(value string) (bool, error) {
	switch strings.ToLower(value) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%q is not true or false", value)
}

func count(value string) (int, error) {
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 || n > maxCount {
		return 0, fmt.Errorf("%q is not a whole number from 1 to %d", value, maxCount)
	}
	return n, nil
}

func exitStatus(value string) (int, error) {
	status, err := strconv.ParseUint(value, 10, 8)
	if err != nil {
		return 0, fmt.Errorf("%q is not an exit status from 0 to 255", value)
	}
	return int(status), nil
}

func skipsEntrypoint(value string) (bool, error) {
	used, err := truth(value)
	if err != nil {
		return false, fmt.Errorf("%w: to run another program in the image, give a `command`", err)
	}
	return !used, nil
}

func duration(value string) (time.Duration, error) {
	seconds, err := units.ParsePositiveSeconds(value)
	return units.Duration(seconds), err
}

func price(value string) (*float64, error) {
	usdPerHour, err := units.ParsePrice(value)
	return &usdPerHour, err
}

func memory(value string) (int64, error) {
	bytes, err := units.ParseSize(value)
	if err != nil || bytes < leastMemory {
		return 0, fmt.Errorf("%q is not an amount of memory from 16Mi up, such as 512Mi or 2Gi", value)
	}
	return bytes, nil
}

func ulimit(value string) (int64, error) {
	switch value {
	case "unlimited", "-1":
		return -1, nil
	case "0":
		return 0, nil
	}
	return units.ParseSize(value)
}

func device(value string) (string, error) {
	if !harness.IsCDIName(value) && (!strings.HasPrefix(value, "/") || strings.ContainsAny(value, "*?[")) {
		return "", fmt.Errorf("%q is not one device node such as /dev/dri/renderD128, "+
			"or a CDI name such as vendor.com/gpu=0", value)
	}
	return value, nil
}

func network(value string) (string, error) {
	if on, err := truth(value); err == nil && on {
		return "bridge", nil
	} else if err == nil {
		return "", nil
	}
	return value, nil
}

func oneOf(kind string, choices ...string) func(string) (string, error) {
	return func(value string) (string, error) {
		if !slices.Contains(choices, strings.ToLower(value)) {
			return "", input.Unknown(kind, value, choices)
		}
		return strings.ToLower(value), nil
	}
}
