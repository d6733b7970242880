package main

import (
	"cmp"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report"
	"github.com/perfkit/perfkit/report/figure"
	"github.com/perfkit/perfkit/report/text"
	"github.com/perfkit/perfkit/schedule/sweep"
)

func sweepFlags() []cli.Flag {
	return inCategory("For many fleets", []cli.Flag{
		boolFlag("sweep", "simulate every fleet up to --fleet (default: 5 of each type)"),
		fileFlag("runs", "take the fleets and their makespans from the real runs in `FILE`"),
		fileFlag("prices", "take prices from `FILE`, to plot cost against throughput"),
		textFlag("throughput", "mark the cheapest fleet that delivers `RATE`"),
		fileFlag("figures", "save the figures in `DIR`"),
		&cli.StringFlag{Name: "format", Value: "svg", Usage: "`FORMATS` of the figures: svg, png, pdf"},
		seedFlag(),
	})
}

func sweepFleets(f *flagReader, files *perfkit.Files, s eet.System, opts sweep.Options) (err error) {
	c := f.Context
	f.refuse(!c.Bool("sweep") && !c.IsSet("runs"),
		"--%s is for many fleets: add --sweep or --runs", firstSet(c, sweepFlags()))
	f.refuse(c.IsSet("runs") && (c.IsSet("fleet") || c.IsSet("tasks")), "--runs has its own fleets and tasks")
	f.refuse(c.Bool("explain"), "--explain is for one fleet")
	f.refuse(c.IsSet("format") && !c.IsSet("figures"), "--format needs --figures DIR, the folder to save them in")
	opts.Seed, opts.Throughput = c.Uint64("seed"), read(f, "throughput", aboveZero(units.ParseRate))
	formats := read(f, "format", figure.ParseFormats)
	if c.IsSet("fleet") {
		opts.Most = s.Fleet
	}
	if f.err == nil && c.IsSet("runs") {
		opts.Runs, err = eet.ReadRuns(c.String("runs"), guideOf(c), s.Matrix, s.Mix)
	}
	if f.err == nil && err == nil && (c.IsSet("prices") || c.IsSet("throughput")) {
		opts.Prices, err = files.PricesFor(s.Matrix)
	}
	if err := cmp.Or(f.err, err, checkColumns(c)); err != nil {
		return err
	}
	result, err := sweep.Run(c.Context, s.Matrix, s.Mix, opts)
	if err == nil && c.IsSet("figures") {
		_, err = report.SaveSweep(result, c.String("figures"), formats)
	}
	if err != nil {
		return err
	}
	err = printResult(c, result, func(w io.Writer) error { return text.FleetSweep(w, result) })
	if c.IsSet("figures") {
		note(c, "Saved the figures in %s.", c.String("figures"))
	} else {
		wrote(c, "", "add --figures DIR to plot them")
	}
	return answer(err, opts.Throughput == 0 || result.Cheapest != nil)
}
