package segment

import (
	"strings"

	"github.com/perfkit/perfkit/internal/input"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
)

// Price is the terms on which one target, or machine type, is rented.
type Price struct {
	Name               string
	USDPerHour         float64
	BillingStepSeconds *float64 // nil when not given
	MaxCount           *int     // the most machines to be had; nil when there is no limit
}

// Prices is a price list. It may name more machines than are used.
type Prices struct {
	File string // for messages
	List []Price
}

// Of returns the price of a target or machine type. The error suggests a near name in the list.
func (p *Prices) Of(name string) (Price, error) {
	price, err := find("machine", name, p.List, func(price Price) string { return price.Name })
	if err != nil {
		return price, input.At(p.File, 0, "a price is missing: %w", err)
	}
	return price, nil
}

// ReadPrices reads a table with the columns machine (or target) and usd_per_hour (or
// usd_per_second), and optionally max_count and billing_step.
func ReadPrices(path string) (*Prices, error) {
	t, err := table.ReadFile(path, "machine", "target", "usd_per_hour")
	if err != nil {
		return nil, err
	}
	columns, err := findPriceColumns(t)
	if err != nil {
		return nil, err
	}
	prices, lines := &Prices{File: path}, map[string]int{}
	err = t.Each(func(row table.Row) error {
		price, err := columns.read(row)
		if first := lines[price.Name]; err == nil && first != 0 {
			return row.Errorf("%q already has a price, on line %d", price.Name, first)
		}
		prices.List, lines[price.Name] = append(prices.List, price), row.Line
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(prices.List) == 0 {
		return nil, t.Errorf("there are no prices below the header")
	}
	return prices, nil
}

type priceColumns struct {
	name, price, maxCount, billingStep *table.Column
	toHourly                           float64
}

func findPriceColumns(t *table.Table) (c priceColumns, err error) {
	c = priceColumns{maxCount: t.Find("max_count"), billingStep: t.Find("billing_step"), toHourly: 1}
	if c.name, err = t.Require("machine", "target", "machine_type", "name"); err != nil {
		return c, err
	}
	c.price, err = t.Require("usd_per_hour", "usd/h", "usd/hour", "price_per_hour", "hourly_price")
	if perSecond := t.Find("usd_per_second", "usd/s"); err != nil && perSecond != nil {
		c.price, c.toHourly, err = perSecond, units.SecondsPerHour, nil
	}
	return c, err
}

func (c priceColumns) read(row table.Row) (price Price, err error) {
	if price.Name, err = row.Name(c.name); err != nil {
		return price, err
	}
	dollars, err := row.Dollars(c.price)
	if err != nil {
		return price, err
	}
	if price.USDPerHour = dollars * c.toHourly; dollars < 0 || price.USDPerHour > MaxUSDPerHour {
		return price, row.Errorf("the price of %q must be from 0 to %g dollars an hour", price.Name, MaxUSDPerHour)
	}
	if text := strings.ToLower(row.Text(c.maxCount)); !row.Blank(c.maxCount) && text != "inf" && text != "unlimited" {
		count, err := row.Count(c.maxCount)
		if err != nil {
			return price, err
		}
		price.MaxCount = &count
	}
	if !row.Blank(c.billingStep) {
		step, err := row.Seconds(c.billingStep, 0)
		if err != nil {
			return price, err
		}
		if step < 0 {
			return price, row.Errorf("the billing step of %q is negative", price.Name)
		}
		price.BillingStepSeconds = &step
	}
	return price, nil
}
