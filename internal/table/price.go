package table

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	titleWord = regexp.MustCompile(`[\pL\pN]+|\p{Sc}`)

	// periods gives how many of each there are in an hour. Clouds bill a month as 730 hours.
	periods = map[string]float64{
		"s": 3600, "sec": 3600, "second": 3600, "min": 60, "minute": 60,
		"h": 1, "hr": 1, "hour": 1, "hourly": 1, "day": 1.0 / 24, "daily": 1.0 / 24, "month": 1.0 / 730, "monthly": 1.0 / 730,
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
	for _, word := range titleWord.FindAllString(strings.ToLower(c.Title), -1) {
		switch word {
		case "price", "prices", "cost", "costs":
			p.isPrice = true
		case "usd", "$", "dollars":
			p.isPrice, currency = true, true
		case "€", "eur", "£", "gbp", "¥", "chf":
			p.isPrice, p.foreign, currency = true, true, true
		case "per", "a", "an", "in", "us", "rate", "on", "demand", "ondemand", "spot", "reserved", "list", "machine", "instance":
		default:
			p.perHour, otherWords = cmp.Or(periods[word], p.perHour), otherWords || periods[word] == 0
		}
	}
	// "EC2 ($/h)" is a price, but "monthly cost report" and "Outer$Inner.min@64" are names.
	if otherWords && (!currency || p.perHour == 0 || strings.Contains(c.Title, "@")) {
		return priceTitle{}
	}
	return p
}

// IsPrice reports whether the title is that of a price, as "Price ($/h)" or "hourly cost" is.
func (c *Column) IsPrice() bool { return c.priceTitle().isPrice }

// USDPerHour reads a price. Its period is the cell's own, as in "$0.53/h", or else the title's.
func (r Row) USDPerHour(c *Column) (float64, error) {
	amount, period, _ := strings.Cut(r.Text(c), "/")
	title := c.priceTitle()
	if period != "" {
		title.perHour = periods[strings.ToLower(strings.TrimSpace(period))]
	}
	switch {
	case title.foreign || strings.ContainsAny(amount, "€£¥"):
		return 0, r.fault(c, "is not in dollars: convert the prices, or give bare numbers as usd_per_hour and read every $ as your currency")
	case title.perHour == 0:
		return 0, r.fault(c, `does not say for how long: title the prices "usd_per_hour" or "$/month"`)
	}
	dollars, err := r.number(c, strings.Trim(strings.ReplaceAll(amount, "USD", ""), "$ \u00a0"))
	return dollars * title.perHour, err
}
