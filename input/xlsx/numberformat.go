package xlsx

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/table"
)

// A workbook stores a number bare, and its unit in the cell's number format: five minutes are 0.00347 of a day.
// This file writes the stored number, unrounded, with that unit, so that it reads like a cell of text.

var (
	// Formats that a workbook gives by number (ECMA-376, part 1, 18.8.30), as far as they carry a unit.
	builtInFormats = map[int]string{
		9: "0%", 10: "0%", 14: "yy", 15: "yy", 16: "d", 17: "yy", 22: "yy",
		18: "h:mm", 19: "h:mm", 20: "h:mm", 21: "h:mm", 45: "mm:ss", 46: "h:mm", 47: "mm:ss",
	}
	formatLiteral = lazy.Regexp(`"([^"]*)"|\\(.)|\[\$([^-\]]*)[^\]]*\]|([$€£¥₹₩])|[_*].|\[[^\]]{3,}\]|General`)
	scalingCommas = lazy.Regexp(`[0#?](,+)(?:[^0#?,]|$)`)
)

// showUnits rewrites each number whose format says what it is.
func showUnits(book *excelize.File, sheet string, rows [][]string) {
	shows := map[int]func(float64) string{}
	for y, cells := range rows {
		for x, cell := range cells {
			value, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				continue
			}
			place, _ := excelize.CoordinatesToCellName(x+1, y+1)
			id, _ := book.GetCellStyle(sheet, place)
			show, known := shows[id]
			if !known {
				if style, err := book.GetStyle(id); err == nil && style.CustomNumFmt != nil {
					show = showFormat(*style.CustomNumFmt)
				} else if err == nil {
					show = showFormat(builtInFormats[style.NumFmt])
				}
				shows[id] = show
			}
			if show != nil {
				cells[x] = show(value)
			}
		}
	}
}

// showFormat returns nil for a format that says nothing of the quantity.
func showFormat(format string) func(float64) string {
	format, _, _ = strings.Cut(format, ";") // the rest is for negative numbers and text
	var literal string
	for _, match := range formatLiteral().FindAllStringSubmatch(format, -1) {
		literal += strings.Join(match[1:], "")
	}
	literal = strings.TrimSpace(literal)
	codes, scale := strings.ToLower(formatLiteral().ReplaceAllString(format, "")), 1.0
	if commas := scalingCommas().FindStringSubmatch(codes); commas != nil {
		scale = math.Pow(1000, float64(len(commas[1])))
	}
	switch {
	case strings.Contains(codes, "y"), strings.Contains(codes, "d") && !strings.Contains(codes, "h"):
		return showDate
	case strings.ContainsAny(codes, "hms"):
		return showClock
	case strings.Contains(codes, "%"):
		return func(value float64) string { return strconv.FormatFloat(100*value, 'g', 15, 64) + "%" }
	case table.UnitQuantity(literal) == table.Money:
		return func(value float64) string { return table.Float(value) + " " + literal }
	case table.UnitQuantity(literal)&(table.Times|table.Rates|table.Bytes|table.Ratios) != 0:
		return func(value float64) string { return table.Float(value/scale) + " " + literal }
	}
	return nil
}

const secondsADay = 24 * 60 * 60

// showDate leaves a workbook that counts days from 1904 four years early: only differences of dates are used.
func showDate(days float64) string {
	const unixEpoch = 25569 // in a workbook's days
	const grain = 10        // microseconds; a float64 of days is no finer
	micros := grain * int64(math.Round((days-unixEpoch)*secondsADay*1e6/grain))
	return time.UnixMicro(micros).UTC().Format(time.RFC3339Nano)
}

func showClock(days float64) string {
	nanos := int64(math.Round(days * secondsADay * 1e9))
	seconds := nanos / 1e9
	fraction := strings.TrimRight(fmt.Sprintf(".%09d", nanos%1e9), ".0")
	return fmt.Sprintf("%d:%02d:%02d%s", seconds/3600, seconds/60%60, seconds%60, fraction)
}
