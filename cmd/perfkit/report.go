package main

import (
	"cmp"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/report/figure"
)

func reportCommand() *cli.Command {
	return readsTables("size=Tokens", &cli.Command{
		Name:      "report",
		Usage:     "write an HTML page with the plan and charts of the measurements",
		ArgsUsage: "[DIR | FILE...]",
		Description: `Give it the folder of a run (by default the current folder), or files of measurements, models, a
plan or an EET matrix. If models or a plan are missing, it works them out for the page. The page is one file, and works
offline.

    perfkit report recorded:nbody
    perfkit report out --figures figures --format pdf,png
    perfkit report eet.csv --prices prices.csv --fleet cpu=9,gpu=4`,
		Flags: append([]cli.Flag{
			outputFlag("", "write to `FILE` (default: report.html, in DIR if one is given)"),
			textFlag("title", "head the page with `TEXT` (default: the functions' names)"),
			listFlag("function", "show only the function `NAME`; may be repeated"),
			fileFlag("figures", "also save each figure as a file in `DIR`"),
			&cli.StringFlag{Name: "format", Value: "svg", Usage: "`FORMATS` of those files: svg, png, pdf"},
			fileFlag("eet", "read the matrix from `FILE`, in any layout that heet reads"),
			fileFlag("prices", "read prices from `FILE`: a table of machine and usd_per_hour, a plan or models"),
			fleetFlag(), mixFlag(),
		}, importFlags()...),
		Action: runReport,
	})
}

func runReport(c *cli.Context) error {
	f, paths, assume := &flagReader{Context: c}, arguments(c), perfkit.Unknown
	if len(paths) == 0 && c.IsSet("eet") {
		paths, assume = []string{c.String("eet")}, perfkit.Matrix
	}
	opts := perfkit.ReportOptions{Output: c.String("output"), Figures: c.String("figures")}
	if opts.Figures != "" {
		opts.Formats = read(f, "format", figure.ParseFormats)
	}
	f.refuse(opts.Figures == "" && c.IsSet("format"), "--format needs --figures DIR, the folder to save them in")
	files, err := perfkit.Open(f.options(assume), paths...)
	if err := cmp.Or(f.err, err); err != nil {
		return err
	}
	if c.String("eet") != "" {
		files.Paths[perfkit.Matrix] = []string{c.String("eet")}
	}
	in, err := files.ReportInput()
	if err != nil {
		return err
	}
	in.Title, in.Only = c.String("title"), c.StringSlice("function")
	f.refuse(in.Matrix == nil && (c.IsSet("fleet") || c.IsSet("mix")),
		"--fleet and --mix need an EET matrix: perfkit eet makes one")
	if in.Matrix != nil {
		in.Fleet, f.err = fleetOf(c, in.Matrix)
		in.Mix, err = mixOf(c, in.Matrix)
	}
	if err := cmp.Or(f.err, err, checkColumns(c)); err != nil {
		return err
	}
	result, err := files.SaveReport(c.Context, in, opts)
	if err != nil {
		return err
	}
	defer wrote(c, result.Report, "open it in a browser")
	return printResult(c, result, func(w io.Writer) error {
		say(w, "Read %s: %s.", strings.Join(result.Read, ", "), result.Scope)
		if len(result.Figures) > 0 {
			say(w, "Saved the figures in %s.", opts.Figures)
		}
		return nil
	})
}
