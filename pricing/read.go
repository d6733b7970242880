package pricing

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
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
			kept := list.Where(t.Columns, func(c *table.Column) bool { return c != first && c.Title != "" })
			transposed, err := t.Transpose(first, kept)
			if err != nil {
				return nil, err
			}
			return readPrices(transposed, true)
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
	if err := assignRoles(t, sideways); err != nil {
		return nil, err
	}
	names, amounts := t.Column(table.Machine), t.Column(table.Price)
	prices, lines := &List{File: t.Name}, map[string]int{}
	err := t.Each(func(row table.Row) error {
		if sideways && !strings.ContainsAny(row.Text(amounts), "0123456789") {
			return nil // a column of notes or shares beside the machines
		}
		summaries := []string{"total", "average", "mean", "share", "mix"}
		if slices.Contains(summaries, strings.ToLower(row.Text(names))) && row.Blank(amounts) {
			return nil // a row about the times beside the prices
		}
		price, err := readPrice(t, row)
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
	if err == nil && len(prices.Prices) == 0 {
		err = t.Errorf("there are no prices below the header")
	}
	if err != nil {
		return nil, err
	}
	return prices, nil
}

func assignRoles(t *table.Table, sideways bool) error {
	maxCount := table.MaxCount.Loosely()
	if sideways {
		maxCount = table.MaxCount // a row called "max" would be a summary
		t.Give(table.Machine, t.Columns[0])
	}
	if err := t.Assign(table.Machine.Required(), table.Price, table.Currency, maxCount, table.BillingStep); err != nil {
		return err
	}
	if prices := t.Free(table.Money); t.Column(table.Price) == nil {
		if len(prices) != 1 {
			doubt := table.Doubtf("%s are all prices", table.Titles(prices))
			for _, price := range prices {
				doubt.Offer(fmt.Sprintf("to use %q", price.Title), table.Price.Of(price)...)
			}
			return t.Errorf("%w", doubt)
		}
		t.Give(table.Price, prices...)
	}
	t.Tell()
	return nil
}

func readPrice(t *table.Table, row table.Row) (Price, error) {
	name, nameErr := row.Name(t.Column(table.Machine))
	usd, err := row.USDPerHour(t.Column(table.Price), t.Column(table.Currency))
	price, maxCount, step := Price{Name: name, USDPerHour: usd}, t.Column(table.MaxCount), t.Column(table.BillingStep)
	if err := cmp.Or(nameErr, err); err != nil {
		return price, err
	}
	if usd < 0 || usd > MaxUSDPerHour {
		return price, row.Errorf("the price of %q must be from 0 to %g dollars an hour", name, MaxUSDPerHour)
	}
	if text := strings.ToLower(row.Text(maxCount)); !row.Blank(maxCount) && text != "inf" && text != "unlimited" {
		price.MaxCount = new(int)
		*price.MaxCount, err = row.Count(maxCount)
	}
	if err != nil || row.Blank(step) {
		return price, err
	}
	seconds, err := row.Seconds(step, 0)
	if err == nil && seconds < 0 {
		err = row.Errorf("the billing step of %q is negative", name)
	}
	price.BillingStepSeconds = &seconds
	return price, err
}
