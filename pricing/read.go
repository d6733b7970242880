package pricing

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/table"
)

// Read reads a table with the columns machine and usd_per_hour, and optionally max_count and
// billing_step. It may run sideways, be a part of a larger table, or be any sheet of a workbook.
// The guide may be nil.
func Read(path string, guide *table.Guide) (*List, error) {
	data, err := input.ReadFile(path)
	if err != nil {
		return nil, err
	}
	hints := append(table.Machine.Titles(), "usd_per_hour", "task_type", "task")
	sheets, err := guide.ReadAll(path, data, hints...)
	if err != nil {
		return nil, err
	}
	for _, t := range sheets {
		if len(t.PriceColumns()) > 0 {
			return readPrices(t, false)
		}
		if len(t.PriceRows()) > 0 {
			first, _ := t.RowTitles()
			kept := table.Where(t.Columns, func(c *table.Column) bool { return c != first && c.Title != "" })
			if t, err = t.Transpose(first, kept); err != nil {
				return nil, err
			}
			return readPrices(t, true)
		}
	}
	t := sheets[0]
	doubt := table.Doubtf(`no column is called "usd_per_hour"; the header has %s`, table.Titles(t.Columns))
	for _, c := range t.Free(table.Numbers | table.Rates) {
		doubt.Offer(fmt.Sprintf("if %q holds dollars an hour", c.Title), table.Price.In("$/h", c)...)
	}
	return nil, t.Errorf("%w: %w", ErrNone, doubt)
}

func readPrices(t *table.Table, sideways bool) (*List, error) {
	columns, err := findPriceColumns(t, sideways)
	if err != nil {
		return nil, err
	}
	prices, lines := &List{File: t.Name}, map[string]int{}
	err = t.Each(func(row table.Row) error {
		if sideways && !strings.ContainsAny(row.Text(columns.price), "0123456789") {
			return nil // a column of notes or shares beside the machines
		}
		summaries := []string{"total", "average", "mean", "share", "mix"}
		if slices.Contains(summaries, strings.ToLower(row.Text(columns.name))) && row.Blank(columns.price) {
			return nil // a row about the times beside the prices
		}
		price, err := columns.read(row)
		if sideways {
			price.Name = table.NewLabel(0, price.Name).Name // without the unit of the times below it
		}
		if first := lines[price.Name]; err == nil && first != 0 {
			if listed, _ := prices.Of(price.Name); reflect.DeepEqual(listed, price) {
				return nil // a table of times may repeat it for each task type
			}
			return row.Errorf("%q already has a price, on line %d", price.Name, first)
		}
		prices.Prices, lines[price.Name] = append(prices.Prices, price), row.Line
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(prices.Prices) == 0 {
		return nil, t.Errorf("there are no prices below the header")
	}
	return prices, nil
}

type priceColumns struct{ name, price, currency, maxCount, billingStep *table.Column }

func findPriceColumns(t *table.Table, sideways bool) (c priceColumns, err error) {
	maxCount := table.MaxCount.Loosely()
	if sideways {
		maxCount = table.MaxCount // a row called "max" would be a summary
		t.Give(table.Machine, t.Columns[0])
	}
	if err := t.Assign(table.Machine.Required(), table.Price, table.Currency, maxCount, table.BillingStep); err != nil {
		return c, err
	}
	if prices := t.Free(table.Money); t.Column(table.Price) == nil {
		if len(prices) != 1 {
			doubt := table.Doubtf("%s are all prices", table.Titles(prices))
			for _, price := range prices {
				doubt.Offer(fmt.Sprintf("to use %q", price.Title), table.Price.Of(price)...)
			}
			return c, t.Errorf("%w", doubt)
		}
		t.Give(table.Price, prices...)
	}
	t.Tell()
	return priceColumns{
		name: t.Column(table.Machine), price: t.Column(table.Price), currency: t.Column(table.Currency),
		maxCount: t.Column(table.MaxCount), billingStep: t.Column(table.BillingStep),
	}, nil
}

func (c priceColumns) read(row table.Row) (price Price, err error) {
	if price.Name, err = row.Name(c.name); err != nil {
		return price, err
	}
	if price.USDPerHour, err = row.USDPerHour(c.price, c.currency); err != nil {
		return price, err
	}
	if price.USDPerHour < 0 || price.USDPerHour > MaxUSDPerHour {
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
