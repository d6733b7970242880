package main

import (
	"errors"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/segment"
)

// fleetPrices reads --prices, or else the first prices that it finds with the matrix.
func fleetPrices(c *cli.Context, matrixPath string, m *eet.Matrix) (*pricing.List, error) {
	if c.IsSet("prices") {
		return pricesIn(c, c.String("prices"))
	}
	dir := filepath.Dir(matrixPath)
	paths := []string{"prices.csv", filepath.Join(dir, planFile), filepath.Join(dir, modelsFile)}
	if m.BesidePrices {
		paths = []string{matrixPath}
	}
	for _, path := range paths {
		if !isFile(path) {
			continue
		}
		prices, err := pricesIn(c, path)
		if err == nil {
			note(c, "Using the prices in %s; --prices names others.", path)
		}
		if !errors.Is(err, pricing.ErrNone) || filepath.Ext(path) != ".json" {
			return prices, err
		}
	}
	return nil, input.Errorf("a fleet needs prices: pass --prices with a table of machine and usd_per_hour")
}

// pricesIn reads the prices of a table, a plan or models.
func pricesIn(c *cli.Context, path string) (*pricing.List, error) {
	switch kindOf(path) {
	case kindPlan:
		plan, err := segment.Load(path)
		if err != nil {
			return nil, err
		}
		return plan.Prices(path)
	case kindModels:
		set, err := model.Load(path)
		if err != nil {
			return nil, err
		}
		return pricing.FromModels(path, set.Models)
	}
	return pricing.Read(path, guideOf(c))
}
