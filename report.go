package perfkit

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/report"
	"github.com/perfkit/perfkit/report/figure"
)

// ReportInput reads every file there is, and derives nothing: [report.New] does that for itself.
func (f *Files) ReportInput() (in report.Input, err error) {
	set := &model.Set{}
	if f.Path(Results) != "" {
		in.Curves, err = f.Curves()
	}
	if err == nil && f.Path(Models) != "" {
		set, err = f.Models()
	}
	if err == nil && f.Path(Plan) != "" {
		in.Plan, err = f.Plan()
	}
	if err == nil && f.Path(Matrix) != "" {
		in.Matrix, err = f.Matrix()
	}
	if err == nil {
		in.Models = set.Models
		in.Prices, err = f.GivenPrices()
	}
	in.FleetPrices = in.Prices
	if err == nil && in.Prices == nil && in.Matrix != nil {
		var unpriced error
		in.FleetPrices, unpriced = f.PricesFor(in.Matrix)
		if unpriced != nil { // the rest of the report is still of use
			f.opts.Note.tell("The report has no fleet frontier: %v.", unpriced)
		}
	}
	return in, err
}

// ReportOptions says where [Files.SaveReport] writes.
type ReportOptions struct {
	Output  string          // an HTML file or its folder; by default the run's folder, or else the current one
	Figures string          // the folder for Formats
	Formats []figure.Format // each figure is also saved in these
}

// Reported is what [Files.SaveReport] read and wrote.
type Reported struct {
	Report   string   `json:"report"`
	Read     []string `json:"read"`
	Figures  []string `json:"figures"`
	Warnings []string `json:"warnings"`
	Scope    string   `json:"-"` // see [report.Report.Scope]
}

// SaveReport writes the page for what [Files.ReportInput] returned, which the caller may have changed.
func (f *Files) SaveReport(ctx context.Context, in report.Input, opts ReportOptions) (*Reported, error) {
	path := cmp.Or(opts.Output, f.folder, ".")
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, ReportFile)
	}
	// This also keeps a slip of the pen from replacing measurements.
	if !slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(path))) && path != os.DevNull {
		return nil, input.At(path, 0, "the report's name ends in .html; for pictures, use ReportOptions.Figures")
	}
	page, err := report.New(ctx, in)
	if err != nil {
		return nil, err
	}
	f.opts.Warn.tellAll(page.Warnings)
	if err := page.Save(path); err != nil {
		return nil, err
	}
	r := &Reported{Report: path, Warnings: append([]string{}, page.Warnings...), Scope: page.Scope()}
	for _, kind := range kinds {
		r.Read = append(r.Read, f.Paths[kind]...)
	}
	r.Figures, err = page.SaveFigures(opts.Figures, opts.Formats)
	return r, err
}
