// Package pricing says what a target costs.
//
// A [List] of prices comes from a table, by [Read], or from the specs that targets were profiled
// with, by [FromModels]. Package segment plans with one, and package sizing chooses fleets.
package pricing

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/model"
)

// MaxUSDPerHour bounds a price, so that no total overflows.
const MaxUSDPerHour = 1e12

// ErrNone says that a file holds no prices.
var ErrNone = errors.New("there are no prices")

// Price is the terms on which one target, or machine type, is rented.
type Price struct {
	Name               string
	USDPerHour         float64
	BillingStepSeconds *float64 // nil when not given
	MaxCount           *int     // the most machines to be had; nil when there is no limit
}

// List is a price list. It may name more machines than are used.
type List struct {
	File   string // for messages
	Prices []Price
}

// Of returns the price of a target or machine type. The error suggests a near name in the list.
func (l *List) Of(name string) (Price, error) {
	price, err := input.Find("machine", name, l.Prices, func(price Price) string { return price.Name })
	if err != nil {
		return price, input.At(l.File, 0, "a price is missing: %w", err)
	}
	return price, nil
}

// FromModels returns the prices that models were profiled with. File is for messages.
func FromModels(file string, models []*model.Model) (*List, error) {
	var prices []Price
	for _, m := range models {
		if m.Setup.USDPerHour != nil {
			prices = append(prices, Price{Name: m.Target, USDPerHour: *m.Setup.USDPerHour})
		}
	}
	return Merge(file, prices)
}

// Merge makes a list of the prices that several functions give their targets, which must agree.
func Merge(file string, prices []Price) (*List, error) {
	slices.SortStableFunc(prices, func(a, b Price) int { return cmp.Compare(a.Name, b.Name) })
	prices = slices.Compact(prices)
	if len(prices) == 0 {
		return nil, input.At(file, 0, "%w", ErrNone)
	}
	for i, price := range prices[1:] {
		if price.Name == prices[i].Name {
			return nil, input.At(file, 0, "its functions give %q different prices: settle it with Options.Prices", price.Name)
		}
	}
	return &List{file, prices}, nil
}

// Billed rounds a time up to whole billing steps. A step of 0 bills the exact time.
func Billed(seconds, step float64) float64 {
	if step == 0 {
		return seconds
	}
	const roundoff = 1e-9 // 0.1 + 0.2 seconds is three steps of 0.1, not four
	return math.Ceil(seconds/step*(1-roundoff)) * step
}
