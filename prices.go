package perfkit

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/parquetfile"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/segment"
)

// GivenPrices returns the prices of [Options.Prices] or of a price list among the files, or nil with neither.
func (f *Files) GivenPrices() (*pricing.List, error) {
	if path := cmp.Or(f.opts.Prices, f.Path(Prices)); path != "" {
		return f.pricesIn(path)
	}
	return nil, nil
}

// PricesFor returns the prices of a matrix's machine types: those given, or else those in the matrix's own file,
// in prices.csv, or in the plan, models or results that it came with or lies beside. With none it is [pricing.ErrNone].
func (f *Files) PricesFor(m *eet.Matrix) (*pricing.List, error) {
	if prices, err := f.GivenPrices(); prices != nil || err != nil {
		return prices, err
	}
	dir := filepath.Dir(f.Path(Matrix, Plan, Models, Results))
	sources := []string{"prices.csv", f.Path(Plan), f.Path(Models), f.Path(Results),
		filepath.Join(dir, PlanFile), filepath.Join(dir, ModelsFile)}
	if m.BesidePrices {
		sources = []string{f.Path(Matrix)}
	}
	for i, path := range sources {
		if !exists(path) && !slices.Contains(f.Paths[Results], path) {
			continue
		}
		prices, err := f.pricesIn(path)
		if err == nil {
			f.opts.Note.tell("Using the prices in %s; Options.Prices names others.", path)
		}
		if isTable := i == 0; isTable || !errors.Is(err, pricing.ErrNone) { // a table without prices is a mistake
			return prices, err
		}
	}
	return nil, input.Errorf("%w: name a table of machine and usd_per_hour with Options.Prices", pricing.ErrNone)
}

// pricesIn reads the prices of a table, a plan, models, results or a run's folder.
func (f *Files) pricesIn(path string) (*pricing.List, error) {
	source, err := f, error(nil)
	if path != f.Path(Results) || path == f.opts.Prices {
		source, err = Open(Options{Assume: Prices}, path)
	}
	switch {
	case err != nil:
		return nil, err
	case source.Path(Plan) != "":
		return planPrices(source.Path(Plan))
	case source == f || source.Path(Models) != "" || parquetfile.Is(startOf(source.Path(Results))):
		set, err := source.Models()
		if err != nil {
			return nil, err
		}
		return pricing.FromModels(path, set.Models)
	}
	return pricing.Read(path, f.opts.Guide)
}

// planPrices returns a plan's prices with their billing steps.
func planPrices(path string) (*pricing.List, error) {
	plan, err := segment.Load(path)
	if err != nil {
		return nil, err
	}
	list, err := plan.Prices(path)
	if err != nil {
		return nil, err
	}
	steps := map[string]*float64{}
	for _, function := range plan.Functions {
		for _, t := range function.Targets {
			if t.BillingStepSeconds > 0 {
				steps[t.Name] = &t.BillingStepSeconds
			}
		}
	}
	for i, price := range list.Prices {
		list.Prices[i].BillingStepSeconds = steps[price.Name]
	}
	return list, nil
}
