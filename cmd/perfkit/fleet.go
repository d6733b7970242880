package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/eet/sizing"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
)

func fleetCommand() *cli.Command {
	return readsTables("price=Spot", &cli.Command{
		Name:      "fleet",
		Usage:     "find the cheapest fleet for a throughput or a makespan, or the fastest for a budget",
		ArgsUsage: "[EET]",
		Description: `The answer is exact, or comes with a proven gap if the search runs out of time.
Without --prices it takes those in the matrix's own file, or else prices.csv, or else
those in the plan.json or models.json beside the matrix.
Exits 3 if no fleet meets the target.

    perfkit fleet eet.csv --prices prices.csv --throughput 125 --calibrate runs.csv
    perfkit fleet --makespan 10min --tasks 100k --routing affinity
    perfkit fleet --budget 5/h --frontier`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "prices", Usage: "read machine, usd_per_hour and max_count from `FILE`, or a plan's or models' prices", TakesFile: true},
			&cli.StringFlag{Name: "throughput", Usage: "deliver `RATE` tasks, as in 125 (a second) or 2M/h"},
			&cli.StringFlag{Name: "makespan", Usage: "finish a bag of --tasks in `TIME`"},
			&cli.StringFlag{Name: "tasks", Usage: "the bag holds `N` tasks"},
			&cli.StringFlag{Name: "budget", Usage: "spend at most `PRICE`, as in 5 (dollars an hour) or 0.002/s"},
			&cli.StringFlag{Name: "headroom", Usage: "beat the throughput or the makespan by `SHARE`, such as 20%"},
			&cli.StringFlag{Name: "routing", Value: string(sizing.FCFS), Usage: "`NAME`: fcfs for one shared queue, or affinity"},
			&cli.BoolFlag{Name: "frontier", Usage: "also show cost against throughput", DisableDefaultText: true},
			&cli.IntFlag{Name: "points", Value: 20, Usage: "the frontier has at most `N` fleets"},
			&cli.StringFlag{Name: "time", Usage: "search for at most `TIME` (default: 0.8s, or 2s for affinity)"},
			mixFlag(), unitFlag(), calibrateFlag(),
		},
		Action: runFleet,
	})
}

// fleetGoal is what the user asked for. At most one of its first three is set.
type fleetGoal struct {
	throughput, makespanSeconds, usdPerHour float64

	tasks         int
	headroom      float64
	searchSeconds float64
}

func (g fleetGoal) isSet() bool { return g.throughput+g.makespanSeconds+g.usdPerHour > 0 }

// pricedFleet is a [sizing.Choice] by name. Without a fleet, its fleet and its cost are null.
type pricedFleet struct {
	Fleet      map[string]int `json:"fleet"`
	USDPerHour *float64       `json:"usd_per_hour"`
	Throughput float64        `json:"throughput"`
	Gap        float64        `json:"gap"`
}

func newPricedFleet(m *eet.Matrix, choice sizing.Choice) pricedFleet {
	return pricedFleet{byName(m.MachineTypes, choice.Fleet), &choice.USDPerHour, choice.Throughput, choice.Gap}
}

type fleetResult struct {
	pricedFleet
	Routing                 sizing.Routing   `json:"routing"`
	Headroom                *float64         `json:"headroom,omitempty"`
	ExpectedMakespanSeconds float64          `json:"expected_makespan_seconds,omitempty"`
	Calibration             *eet.Calibration `json:"calibration"`
	RoutingTable            *routingTable    `json:"routing_table,omitempty"`
	Reason                  string           `json:"reason,omitempty"` // why there is no fleet
	Frontier                []pricedFleet    `json:"frontier,omitempty"`

	problem  sizing.Problem
	goal     fleetGoal
	choice   sizing.Choice
	frontier []sizing.Choice
}

func runFleet(c *cli.Context) error {
	path, err := oneArgument(c, eetFile)
	if err != nil {
		return err
	}
	path = inFolder(path, eetFile)
	var r fleetResult
	if r.goal, err = fleetGoalOf(c); err != nil {
		return err
	}
	if r.problem, r.Calibration, err = fleetProblemOf(c, path); err != nil {
		return err
	}
	m := r.problem.Matrix
	if r.Routing = r.problem.Routing; r.Routing == sizing.FCFS {
		warnOfIdleTypes(c, eet.System{Matrix: m, Fleet: m.OneOfEach(), Mix: r.problem.Mix})
	}
	if r.goal.isSet() {
		err = r.search(c.Context)
	}
	if err == nil && c.Bool("frontier") {
		err = r.traceFrontier(c.Context, c.Int("points"))
	}
	if errors.Is(err, sizing.ErrUndecided) {
		return fmt.Errorf("%w: allow it more with --time", err)
	} else if err != nil {
		return err
	}
	warnOfSmallBag(c, r.choice.Fleet, r.goal.tasks)
	if err := printResult(c, r, func(w io.Writer) error { return printFleet(w, r) }); err != nil {
		return err
	}
	if r.Reason != "" {
		return errAnswerNo
	}
	if c.Bool("json") && !c.Bool("quiet") {
		printCalibration(c.App.ErrWriter, r.Calibration)
	}
	if r.choice.Fleet != nil {
		wrote(c, "", "perfkit heet "+sameMatrix(c, path)+" --fleet "+shellWord(m.FormatFleet(r.choice.Fleet)))
	}
	return nil
}

func fleetGoalOf(c *cli.Context) (g fleetGoal, err error) {
	goals := slices.DeleteFunc([]string{"throughput", "makespan", "budget"}, func(name string) bool { return c.String(name) == "" })
	switch {
	case len(goals) > 1:
		return g, input.Errorf("give one goal, not both --%s and --%s", goals[0], goals[1])
	case len(goals) == 0 && !c.Bool("frontier"):
		return g, input.Errorf("give a goal: --throughput, --makespan with --tasks, --budget or --frontier")
	case (c.String("makespan") == "") != (c.String("tasks") == ""):
		return g, input.Errorf("--makespan and --tasks go together")
	case c.IsSet("headroom") && !c.IsSet("throughput") && !c.IsSet("makespan"):
		return g, input.Errorf("--headroom needs --throughput or --makespan")
	}
	var errs [6]error
	var tasks int64
	g.throughput, errs[0] = parsed(c, "throughput", units.ParseRate)
	g.makespanSeconds, errs[1] = parsed(c, "makespan", aboveZero(units.ParseSeconds))
	g.usdPerHour, errs[2] = parsed(c, "budget", aboveZero(parseBudget))
	g.headroom, errs[3] = parsed(c, "headroom", units.ParseFraction)
	g.searchSeconds, errs[4] = parsed(c, "time", aboveZero(units.ParseSeconds))
	tasks, errs[5] = parsed(c, "tasks", units.ParseSize)
	g.tasks, g.searchSeconds = int(tasks), cmp.Or(g.searchSeconds, sizing.Routing(c.String("routing")).DefaultTime().Seconds())
	return g, cmp.Or(errs[:]...)
}

func aboveZero(parse func(string) (float64, error)) func(string) (float64, error) {
	return func(text string) (float64, error) {
		value, err := parse(text)
		if err == nil && value == 0 {
			err = input.Errorf("it must be above 0")
		}
		return value, err
	}
}

func parseBudget(text string) (float64, error) {
	if !strings.Contains(text, "/") {
		text += "/h"
	}
	return units.ParsePrice(text)
}

func fleetProblemOf(c *cli.Context, path string) (p sizing.Problem, calibration *eet.Calibration, err error) {
	p.Routing = sizing.Routing(c.String("routing"))
	if p.Matrix, err = readMatrix(c, path); err != nil {
		return p, nil, err
	}
	if p.Mix, err = mixOf(c, p.Matrix); err != nil {
		return p, nil, err
	}
	prices, err := fleetPrices(c, path, p.Matrix)
	if err != nil {
		return p, nil, err
	}
	if p.Offers, err = sizing.Offers(p.Matrix, prices); err != nil {
		return p, nil, err
	}
	if calibration, err = calibrationOf(c, p.Matrix, p.Mix); calibration != nil {
		p.Matrix = p.Matrix.WithOverhead(calibration.OverheadSeconds)
	}
	return p, calibration, cmp.Or(err, checkColumns(c))
}

func (r *fleetResult) search(ctx context.Context) (err error) {
	p, g := r.problem, r.goal
	ctx, cancel := context.WithTimeout(ctx, units.Duration(g.searchSeconds))
	defer cancel()
	var headroom float64
	switch {
	case g.throughput > 0:
		r.choice, err = p.Cheapest(ctx, g.throughput*(1+g.headroom))
		headroom = r.choice.Throughput/g.throughput - 1
	case g.makespanSeconds > 0:
		r.choice, err = p.CheapestForBag(ctx, g.tasks, g.makespanSeconds/(1+g.headroom))
		headroom = g.makespanSeconds/r.choice.MakespanSeconds - 1
	default:
		r.choice, err = p.Fastest(ctx, g.usdPerHour)
		headroom = 1 - r.choice.USDPerHour/g.usdPerHour
	}
	if err != nil {
		return r.explainFailure(err)
	}
	r.pricedFleet, r.Headroom = newPricedFleet(p.Matrix, r.choice), new(max(0, headroom))
	if r.ExpectedMakespanSeconds = r.choice.MakespanSeconds; r.choice.Table != nil {
		r.RoutingTable = newRoutingTable(p.Matrix, *r.choice.Table)
	}
	return nil
}

// explainFailure turns the lack of a fleet into a reason, and passes other errors on.
func (r *fleetResult) explainFailure(err error) error {
	if !errors.Is(err, sizing.ErrNoFleet) {
		return err
	}
	p, g := r.problem, r.goal
	largest, err := p.Largest()
	stranded := eet.System{Matrix: p.Matrix, Fleet: largest.Fleet, Mix: p.Mix}.Stranded()
	switch {
	case stranded != nil:
		r.Reason = "no machine on offer can run " + eet.Few(stranded)
	case largest.Throughput == 0:
		r.Reason = "no machine on offer can run the whole mix, as one shared queue needs; try --routing affinity"
	case g.usdPerHour > 0:
		r.Reason = units.Dollars(g.usdPerHour) + "/h does not pay for machines that can run the mix"
	case g.makespanSeconds > 0 && float64(g.tasks)*(1+g.headroom)/largest.Throughput < g.makespanSeconds:
		r.Reason = "there is throughput enough on offer, but the last and longest tasks would end too late"
	default:
		r.Reason = "all the machines on offer deliver " + units.Rate(largest.Throughput) + ", for " + units.Dollars(largest.USDPerHour) + "/h; raise a max_count"
	}
	return err
}

// traceFrontier goes to twice the chosen fleet's throughput. Without one it goes
// as far as the machines on offer do, counting ten of a type that has no limit.
func (r *fleetResult) traceFrontier(ctx context.Context, points int) (err error) {
	const unlimited = 10
	top := 2 * r.choice.Throughput
	if top == 0 {
		limited := r.problem
		limited.Offers = slices.Clone(limited.Offers)
		for j, offer := range limited.Offers {
			if offer.MaxCount == sizing.Unlimited {
				limited.Offers[j].MaxCount = unlimited
			}
		}
		largest, err := limited.Largest()
		if top = largest.Throughput; err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, units.Duration(r.goal.searchSeconds))
	defer cancel()
	r.frontier, err = r.problem.Frontier(ctx, top, points)
	for _, choice := range r.frontier {
		r.Frontier = append(r.Frontier, newPricedFleet(r.problem.Matrix, choice))
	}
	return r.explainFailure(err)
}
