package traffic

import (
	"cmp"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/arrival"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

// Inputs is the column function, and size or a column for each parameter.
// The first may be missing where there is only one function to ask for.
type Inputs struct {
	Functions [][]*model.Model // by function, its models
	Only      string           // if not empty, the rows of other functions are left out
}

// InputsOf groups models by function, in order of first appearance.
func InputsOf(models []*model.Model, only string) (Inputs, error) {
	in := Inputs{list.GroupBy(models, func(m *model.Model) string { return m.Function }), only}
	if only != "" && !slices.Contains(in.Names(), only) {
		return in, input.Unknown("function", only, in.Names())
	}
	return in, nil
}

// Names returns those of the functions.
func (in Inputs) Names() []string {
	return list.Map(in.Functions, func(models []*model.Model) string { return models[0].Function })
}

// Params returns the names of a function's parameters, or just "size".
func (in Inputs) Params(function int32) []string {
	return in.Functions[function][0].Setup.Params.Names()
}

// asked returns the indexes of the functions whose rows are read.
func (in Inputs) asked() (functions []int32) {
	for i, name := range in.Names() {
		if in.Only == "" || in.Only == name {
			functions = append(functions, int32(i))
		}
	}
	return functions
}

// Roles returns those of the parameters, and then the function's.
func (in Inputs) Roles() []table.Role {
	roles := table.Inputs(list.Map(in.asked(), in.Params)...)
	if len(in.asked()) > 1 {
		return append(roles, table.Function.Required())
	}
	return append(roles, table.Function)
}

// Reader reads a row's function, and then the columns of that function's parameters.
func (in Inputs) Reader(file *table.Table) (func(table.Row) (Kind, error), error) {
	names, named, usual := in.Names(), file.Column(table.Function), ""
	find, columns, missing := Finder("function", names), make([][]*table.Column, len(names)), make([]error, len(names))
	for _, f := range in.asked() {
		columns[f], missing[f] = file.PointColumns(in.Params(f))
		if len(in.asked()) == 1 {
			usual = names[f]
		}
	}
	return func(row table.Row) (kind Kind, err error) {
		name := cmp.Or(row.Text(named), usual)
		if in.Only != "" && name != in.Only {
			return kind, arrival.ErrSkip
		}
		kind.Type, err = find(row, name)
		if err := cmp.Or(err, missing[kind.Type]); err != nil {
			return kind, err
		}
		kind.Point, err = row.Point(columns[kind.Type])
		return kind, err
	}, nil
}

// Spread is the mix for want of a workload: each function alike, at inputs that are
// spread evenly on a log scale over those at which some target was seen to work.
func (in Inputs) Spread() (mix Mix) {
	const pointsEach = 512
	for _, f := range in.asked() {
		var kinds []Kind
		for k := range pointsEach {
			point := PointAlong(in.Functions[f], datasets.Spread(k))
			works := func(m *model.Model) bool { e := m.At(point); return e.Evidence == model.Works && !e.Extrapolated }
			if slices.ContainsFunc(in.Functions[f], works) {
				kinds = append(kinds, Kind{f, point})
			}
		}
		mix.Kinds = append(mix.Kinds, kinds...)
		mix.Weights = append(mix.Weights, slices.Repeat([]float64{1 / float64(len(kinds))}, len(kinds))...)
	}
	return mix
}

// PointAlong returns the input of a function that lies a share of the way along each parameter, on a log scale.
// It is one that could have been asked for.
func PointAlong(models []*model.Model, shares [datasets.MaxParams]float64) datasets.Point {
	var box datasets.Box
	for _, m := range models {
		box = box.With(m.Box().Min).With(m.Box().Max)
	}
	point, params := box.Along(shares), models[0].Setup.Params
	if params == nil {
		params = datasets.Params{{Step: models[0].Setup.Step}}
	}
	for axis, p := range params {
		if p.Values != nil {
			point[axis] = p.Values[int(shares[axis]*float64(len(p.Values)))]
		} else if p.Step > 1 {
			point[axis] = max(1, min((point[axis]+p.Step-1)/p.Step, box.Max[axis]/p.Step)) * p.Step
		}
	}
	return point
}

// Batches reports whether one call can serve several requests.
func Batches(m *model.Model) bool { return m.Setup.Items > 1 || m.Setup.ItemsParam != "" }

// BatchCaveat says how a simulation treats targets on which one call can serve several requests.
func BatchCaveat(targets []string) string {
	return "one call can serve several requests on " + units.Few(targets) + ", but here each request is a whole call " +
		"and none waits for a batch to fill: a server that batches them may need fewer machines"
}
