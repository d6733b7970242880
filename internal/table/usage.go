package table

import (
	"cmp"
	"math"
	"strings"
)

// This file reads what a call used beside time: memory and energy.

// byteUnits takes KB and MB as powers of 1024, as the tools that report memory mean them.
var byteUnits = map[string]float64{
	"b": 1, "byte": 1, "bytes": 1,
	"k": 1 << 10, "kb": 1 << 10, "ki": 1 << 10, "kib": 1 << 10, "kbytes": 1 << 10,
	"m": 1 << 20, "mb": 1 << 20, "mi": 1 << 20, "mib": 1 << 20,
	"g": 1 << 30, "gb": 1 << 30, "gi": 1 << 30, "gib": 1 << 30,
}

var energyUnits = map[string]float64{
	"j": 1, "joule": 1, "joules": 1, "uj": 1e-6, "µj": 1e-6, "μj": 1e-6, "mj": 1e-3, "kj": 1e3, "wh": 3600, "kwh": 3.6e6,
}

// ByteUnit returns the bytes in the unit that the title or the first cells state, or 0.
func (c *Column) ByteUnit() float64 { return c.unitAmong(byteUnits) }

// JouleUnit returns the joules in the unit that the title or the first cells state, or 0.
func (c *Column) JouleUnit() float64 { return c.unitAmong(energyUnits) }

func (c *Column) unitAmong(known map[string]float64) float64 {
	if c.Unit != "" {
		return known[Fold(c.Unit)]
	}
	lastWord := c.Title[strings.LastIndexAny(c.Title, " _")+1:]
	if strings.EqualFold(lastWord, "b") { // it may be the end of "Mi B"
		lastWord = ""
	}
	_, unit := c.Split()
	if Fold(c.Title) == Fold(Memory.titles[0]) {
		unit = "bytes"
	}
	return cmp.Or(known[Fold(lastWord)], known[Fold(unit)], known[Fold(c.cells.unit)])
}

// Bytes reads an amount of memory in the cell's own unit, as in "12 MB", or else the column's.
func (r Row) Bytes(c *Column) (float64, error) {
	return r.amount(c, c.used, byteUnits, "an amount of memory such as 512 MiB")
}

// Joules reads an amount of energy in the cell's own unit, as in "12 mJ", or else the column's.
func (r Row) Joules(c *Column) (float64, error) {
	return r.amount(c, c.used, energyUnits, "an amount of energy such as 12 J")
}

// SetUnit says how many bytes or joules a bare number in the column stands for. By default that is 1.
func (c *Column) SetUnit(unit float64) { c.used = unit }

func (r Row) amount(c *Column, unit float64, known map[string]float64, what string) (float64, error) {
	number, suffix := cutUnit(r.Text(c))
	value, err := r.number(c, number)
	unit = cmp.Or(unit, 1)
	if suffix != "" {
		unit = known[strings.ToLower(suffix)]
	}
	if err == nil && (unit == 0 || value < 0 || value*unit > math.MaxInt64/2) {
		err = r.fault(c, "is not "+what)
	}
	return value * unit, err
}
