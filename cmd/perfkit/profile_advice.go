package main

import (
	"errors"

	"github.com/perfkit/perfkit/profile"
)

// withProfileAdvice is an error's message, followed by the flags that get past it if it is one of a profile's.
func withProfileAdvice(err error) string {
	message := err.Error()
	for _, known := range []struct {
		cause  error
		advice string
	}{
		{profile.ErrNoSizes, ": add --sizes 1Ki..1Mi, or a list such as --sizes 10,100"},
		{profile.ErrMeasured, "\ngo on from them with --resume, replace them with --force, or choose another file with -o"},
		{profile.ErrUnreadable, ": choose another file with -o, or replace this one with --force"},
		{profile.ErrChanged, "\nmeasure anew with --force (add --target NAME for one target only), or choose another -o"},
		{profile.ErrTargetUnusable, "\n--target chooses among the targets"},
		{profile.ErrUnfinished, "\nthe same command with --resume goes on from the finished runs"},
	} {
		if errors.Is(err, known.cause) {
			message += known.advice
		}
	}
	return message
}
