package table

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
)

var (
	currencyCodes = wordSet("usd eur gbp chf jpy cny rmb inr krw cad aud nzd sgd hkd sek nok dkk pln czk brl rub mxn")

	titleWord = lazy.Regexp(`[\pL\pN]+|\p{Sc}`)

	// periods gives how many of each there are in an hour. Clouds bill a month as 730 hours.
	periods = map[string]float64{
		"s": 3600, "sec": 3600, "second": 3600, "min": 60, "minute": 60,
		"h": 1, "hr": 1, "hour": 1, "hourly": 1, "day": 1.0 / 24, "daily": 1.0 / 24,
		"month": 1.0 / 730, "monthly": 1.0 / 730,
	}
)

// priceTitle is what a title such as "Price ($/h)", "hourly cost" or "usd_per_hour" says.
type priceTitle struct {
	isPrice, foreign bool
	perHour          float64 // periods in an hour; 0 when it names none
}

func (c *Column) priceTitle() (p priceTitle) {
	if c.Unit == "s" { // how a name that looks like a price is marked as a time
		return p
	}
	var currency, otherWords bool
	for _, word := range titleWord().FindAllString(strings.ToLower(c.Title+" "+c.stated), -1) {
		if currencyCodes[word] && word != "usd" || word != "$" && strings.Contains(currencySigns, word) {
			p.isPrice, p.foreign, currency = true, true, true
			continue
		}
		switch word {
		case "price", "prices", "cost", "costs":
			p.isPrice = true
		case "usd", "$", "dollars":
			p.isPrice, currency = true, true
		case "per", "a", "an", "in", "us", "rate",
			"on", "demand", "ondemand", "spot", "reserved", "list", "machine", "instance":
		default:
			p.perHour, otherWords = cmp.Or(periods[word], p.perHour), otherWords || periods[word] == 0
		}
	}
	// "EC2 ($/h)" is a price, but "monthly cost report" and "Outer$Inner.min@64" are names.
	if otherWords && c.Role != Price.Name && (!currency || p.perHour == 0 || strings.Contains(c.Title, "@")) {
		return priceTitle{}
	}
	return p
}

// IsPrice reports whether the title is that of a price, as "Price ($/h)" or "hourly cost" is.
func (c *Column) IsPrice() bool { return c.priceTitle().isPrice }

// PriceColumns returns the columns that the user gave as prices, or else those that hold some and have no role.
func (t *Table) PriceColumns() []*Column {
	if chosen := t.chosenPrices(t.Columns); chosen != nil {
		return chosen
	}
	return t.Free(Money)
}

// PriceRows is [Table.PriceColumns] among [Table.RowTitles].
func (t *Table) PriceRows() []*Column {
	_, titles := t.RowTitles()
	if chosen := t.chosenPrices(titles); chosen != nil && !t.IsNumbered() {
		return chosen
	}
	return list.Where(titles, (*Column).IsPrice)
}

func (t *Table) chosenPrices(among []*Column) (columns []*Column) {
	for _, choice := range t.guide.choices() {
		if found := t.chosen(choice.Role, choice.Title, among); choice.Role == Price.Name && found != nil {
			columns = append(columns, found[0].Column)
		}
	}
	return columns
}

// USDPerHour reads a price. Its period is the cell's own, as in "$0.53/h", or else the title's.
// The row may name its currency in a column of its own.
func (r Row) USDPerHour(c, currency *Column) (float64, error) {
	amount, period, _ := strings.Cut(r.Text(c), "/")
	title := c.priceTitle()
	if period != "" {
		title.perHour = periods[strings.ToLower(strings.TrimSpace(period))]
	}
	number := strings.TrimFunc(amount, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsSpace(r) || unicode.Is(unicode.Sc, r)
	})
	dollars, err := r.number(c, number)
	if err != nil {
		return 0, err
	}
	const advice = ": convert the prices, or give bare numbers as usd_per_hour and read every $ as your currency"
	sign := strings.TrimSpace(strings.Replace(amount, number, "", 1))
	switch {
	case !isDollars(r.Text(currency)):
		return 0, r.fault(c, "is not in dollars but in "+r.Text(currency)+advice)
	case !isDollars(sign):
		return 0, r.fault(c, "is not in dollars but in "+sign+advice)
	case title.foreign:
		return 0, r.fault(c, "is not in dollars"+advice)
	case title.perHour == 0:
		doubt := Doubtf("the price %.60q in %q does not say for how long", r.Text(c), c.Title)
		doubt.Offer("if it is dollars an hour", Price.In("$/h", c)...)
		doubt.Offer("if it is dollars a month", Price.In("$/month", c)...)
		return 0, r.Errorf("%w", doubt)
	}
	return dollars * title.perHour, nil
}

func isDollars(sign string) bool {
	return slices.Contains([]string{"", "us", "usd", "dollar", "dollars", "usdollar", "usdollars"}, Fold(sign)) &&
		!strings.ContainsAny(sign, strings.TrimPrefix(currencySigns, "$"))
}
