package main

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/report"
	"github.com/perfkit/perfkit/report/figure"
)

func reportCommand() *cli.Command {
	return readsTables("size=Tokens", &cli.Command{
		Name:      "report",
		Usage:     "write one HTML page that shows results, models, plan and matrix",
		ArgsUsage: "[DIR | FILE...]",
		Description: `Takes a run's folder (by default this one), or any of results, models, plan and EET matrix in any
order. Results without models are fitted, and models without a plan are planned, for the page only.
The page is one file and works offline.

    perfkit report recorded:nbody
    perfkit report out --figures figures --format pdf,png
    perfkit report eet.csv --prices prices.csv --fleet cpu=9,gpu=4`,
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, TakesFile: true,
				Usage: "write to `FILE` (default: report.html, in DIR if one is given)"},
			&cli.StringFlag{Name: "title", Usage: "head the page with `TEXT` (default: the functions' names)"},
			&cli.StringSliceFlag{Name: "function", Usage: "show only the function `NAME`; may be repeated"},
			&cli.StringFlag{Name: "figures", Usage: "also save each figure as a file in `DIR`", TakesFile: true},
			&cli.StringFlag{Name: "format", Value: "svg", Usage: "`FORMATS` of those files: svg, png, pdf"},
			&cli.StringFlag{Name: "eet", Usage: "read the matrix from `FILE`, in any layout that heet reads", TakesFile: true},
			&cli.StringFlag{Name: "prices", Usage: "read machine and usd_per_hour from `FILE`", TakesFile: true},
			fleetFlag(), mixFlag(),
		}, importFlags()...),
		Action: runReport,
	})
}

type reportResult struct {
	Report   string   `json:"report"`
	Read     []string `json:"read"`
	Figures  []string `json:"figures"`
	Warnings []string `json:"warnings"`
}

func runReport(c *cli.Context) error {
	output, err := reportOutput(c)
	if err != nil {
		return err
	}
	formats, err := figureFormats(c)
	if err != nil {
		return err
	}
	in, read, err := readReportInput(c)
	if err != nil {
		return err
	}
	page, err := report.New(c.Context, in)
	if err != nil {
		return err
	}
	for _, warning := range page.Warnings {
		warn(c, "%s", warning)
	}
	if err := page.Save(output); err != nil {
		return err
	}
	figures, err := page.SaveFigures(c.String("figures"), formats)
	if err != nil {
		return err
	}
	result := reportResult{output, read, append([]string{}, figures...), append([]string{}, page.Warnings...)}
	defer wrote(c, output, "open it in a browser")
	return printResult(c, result, func(w io.Writer) error {
		say(w, "Read %s: %s.", strings.Join(read, ", "), page.Scope())
		if len(figures) > 0 {
			say(w, "Saved the figures in %s.", c.String("figures"))
		}
		return nil
	})
}

func reportOutput(c *cli.Context) (string, error) {
	output, args := c.String("output"), arguments(c)
	if output == "" && len(args) == 1 && len(runFiles(args[0])) > 0 {
		return filepath.Join(args[0], reportFile), nil
	}
	if info, err := os.Stat(output); output == "" || err == nil && info.IsDir() {
		return filepath.Join(output, reportFile), nil
	}
	// This also keeps a slip of the pen from replacing measurements.
	if !slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(output))) && output != os.DevNull {
		return "", input.At(output, 0, "the report is a page, so its name ends in .html; for pictures, use --figures DIR")
	}
	return output, nil
}

// figureFormats returns none unless --figures is given.
func figureFormats(c *cli.Context) (formats []figure.Format, err error) {
	if c.String("figures") == "" {
		if c.IsSet("format") {
			return nil, input.Errorf("--format needs --figures DIR, the folder to save the figures in")
		}
		return nil, nil
	}
	for name := range strings.SplitSeq(c.String("format"), ",") {
		format, err := figure.ParseFormat(strings.TrimSpace(name))
		if err != nil {
			return nil, input.Errorf("--format: %w", err)
		}
		formats = append(formats, format)
	}
	return formats, nil
}
