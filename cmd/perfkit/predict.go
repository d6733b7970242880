package main

import (
	"cmp"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

func predictCommand() *cli.Command {
	return readsTables("size=Tokens", &cli.Command{
		Name:      "predict",
		Usage:     "give the expected time of a run at any size, and the range of 90% of runs",
		ArgsUsage: "[MODELS]",
		Description: `Answers for every model at each --size, or for each row of a table with the columns
function, target and size. A row without a function or target asks for all of them.

   perfkit predict models.json --size 10k 64Ki
   perfkit predict models.json --input queries.csv --extrapolate --json`,
		Flags: []cli.Flag{
			sizeFlag("predict at `SIZE`s such as 4096, 1e6 or 64Ki"),
			&cli.StringFlag{Name: "input", Usage: "read the questions from the table `FILE`", TakesFile: true},
			&cli.StringFlag{Name: "function", Usage: "only the function `NAME`"},
			&cli.StringFlag{Name: "target", Usage: "only the target `NAME`"},
			&cli.BoolFlag{Name: "extrapolate", Usage: "also answer outside the measured sizes", DisableDefaultText: true},
		},
		Action: runPredict,
	})
}

// prediction is a row of the result. Its times are nil where the function cannot run.
type prediction struct {
	Function     string   `json:"function"`
	Target       string   `json:"target"`
	Size         int64    `json:"size"`
	Seconds      *float64 `json:"seconds"`
	Low          *float64 `json:"low"`
	High         *float64 `json:"high"`
	FailureRate  *float64 `json:"failure_rate"` // 1 where no call finishes; nil where that is not known
	Extrapolated bool     `json:"extrapolated"`
	Reason       string   `json:"reason,omitempty"`
}

// predictor collects the answers to a command's questions.
type predictor struct {
	Predictions []prediction `json:"predictions"`

	set         *model.Set
	chosen      map[[2]string][]*model.Model // by function and target as asked
	extrapolate bool
}

func runPredict(c *cli.Context) error {
	path, err := oneArgument(c, modelsFile)
	if err != nil {
		return err
	}
	sizes, err := sizesOf(c)
	if err != nil {
		return err
	}
	if c.IsSet("input") == (sizes != nil) {
		return input.Errorf("predict needs either --size or --input")
	}
	set, err := model.Load(path)
	if err != nil {
		return err
	}
	p := &predictor{Predictions: []prediction{}, set: set, chosen: map[[2]string][]*model.Model{}, extrapolate: c.Bool("extrapolate")}
	for _, m := range set.Models {
		p.chosen[[2]string{m.Function, m.Target}] = []*model.Model{m}
	}
	if c.IsSet("input") {
		err = p.askFile(guideOf(c), c.String("input"), c.String("function"), c.String("target"))
	}
	for i := 0; i < len(sizes) && err == nil; i++ {
		err = p.ask(c.String("function"), c.String("target"), sizes[i])
	}
	if err != nil {
		return err
	}
	defer wrote(c, "", afterFit(set, shellWord(path)))
	return printResult(c, p, p.print)
}

// askFile answers each row of a table. function and target stand in for its empty cells.
func (p *predictor) askFile(guide *table.Guide, path, function, target string) error {
	t, err := guide.ReadFile(path, "function", "target", "size")
	if err != nil {
		return err
	}
	if err := t.Assign(table.Size.Required(), table.Function, table.Target); err != nil {
		return err
	}
	t.Tell()
	sizes, functions, targets := t.Column(table.Size), t.Column(table.Function), t.Column(table.Target)
	return t.Each(func(row table.Row) error {
		size, err := row.Size(sizes)
		if err != nil {
			return err
		}
		if err := p.ask(cmp.Or(row.Text(functions), function), cmp.Or(row.Text(targets), target), size); err != nil {
			return row.Errorf("%w", err)
		}
		return nil
	})
}

func (p *predictor) ask(function, target string, size int64) (err error) {
	models, known := p.chosen[[2]string{function, target}]
	if !known {
		if models, err = p.set.Select(function, target); err != nil {
			return err
		}
		p.chosen[[2]string{function, target}] = models
	}
	for _, m := range models {
		answer := m.Predict(size)
		row := prediction{Function: m.Function, Target: m.Target, Size: size, Extrapolated: answer.Extrapolated, Reason: answer.Reason}
		if answer.Reason == "" {
			if answer.Extrapolated && !p.extrapolate {
				return input.Errorf("size %s is outside %s, where %s was measured on %s: pass --extrapolate for a rougher guess",
					units.Size(size), sizeSpan(m.MinSize, m.MaxSize), m.Function, m.Target)
			}
			row.Seconds, row.Low, row.High = &answer.Seconds, &answer.Low, &answer.High
			row.FailureRate = &answer.FailureRate
		} else if m.Evidence(size) == model.Fails {
			row.FailureRate = new(1.0)
		}
		p.Predictions = append(p.Predictions, row)
	}
	return nil
}

func (p *predictor) print(w io.Writer) error {
	t := terminal.NewTable("function", "target", "size", "expected", "low", "high", "")
	for _, row := range p.Predictions {
		cells := []string{row.Function, row.Target, units.Size(row.Size), "-", "-", "-", row.Reason}
		if row.Seconds != nil {
			cells[3], cells[4], cells[5] = units.Seconds(*row.Seconds), units.Seconds(*row.Low), units.Seconds(*row.High)
			if *row.FailureRate > 0 {
				cells[6] = units.Percent(*row.FailureRate) + " of calls fail"
			}
			if row.Extrapolated {
				cells[6] = strings.TrimSuffix("extrapolated, "+cells[6], ", ")
			}
		}
		t.Add(cells...)
	}
	return t.Write(w)
}
