package perfkit

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/segment"
)

// PredictOptions says what [Files.Predict] asks.
type PredictOptions struct {
	model.QueryOptions
	datasets.Key // an empty function or target stands for all

	Sizes []int64
	At    []string // points of several parameters, each as in m=64,n=512
	// Input is a table of more queries, with columns function, target, concurrency, and size or each parameter.
	// Key fills its empty cells.
	Input string
	// Concurrencies are the calls in flight on one instance, for the queries that state none. With none a call is alone.
	Concurrencies []int
}

// Predictions is the answers to queries, in their order.
type Predictions struct {
	Answers []model.Answer `json:"predictions"`
	Models  *model.Set     `json:"-"`
}

// MarshalJSON writes the target of an answer that has none as null.
func (p Predictions) MarshalJSON() ([]byte, error) {
	type answer struct {
		Function string  `json:"function"`
		Target   *string `json:"target"`
		*model.Answer
	}
	answers := make([]answer, len(p.Answers))
	for i := range answers {
		a := &p.Answers[i]
		answers[i] = answer{Function: a.Function, Answer: a}
		if a.Target != "" {
			answers[i].Target = &a.Target
		}
	}
	return json.Marshal(struct {
		Answers []answer `json:"predictions"`
	}{answers})
}

// Routed reports whether a plan had a target for every query that named none.
func (p Predictions) Routed() bool {
	return !slices.ContainsFunc(p.Answers, func(a model.Answer) bool { return a.Target == "" })
}

// Predict asks the [Files.Models] with [model.Set.Answer]. If they come from a plan, a query that names no target is
// asked of the one that the plan routes it to, and its answer has no target where the plan has none.
func (f *Files) Predict(opts PredictOptions) (p Predictions, err error) {
	var queries []model.Query
	if path := f.Path(Plan); path != "" && f.Path(Models) == "" {
		plan, err := segment.Load(path)
		if err != nil {
			return p, err
		}
		p.Models, opts.Route = &model.Set{Version: plan.Version, Models: plan.Models()}, plan.Router()
	} else if path := f.Path(Models); path != "" && opts.Input == "" {
		p.Models, err = model.LoadFunction(path, opts.Function)
	} else {
		p.Models, err = f.Models()
	}
	if err == nil && opts.Input != "" {
		queries, err = readQueries(opts.Input, opts.Key, p.Models, f.opts.Guide)
	}
	for _, size := range opts.Sizes {
		queries = append(queries, model.Query{Key: opts.Key, Size: size})
	}
	for i := 0; i < len(opts.At) && err == nil; i++ {
		queries, err = appendEach(queries, model.Query{Key: opts.Key}, signatures(p.Models),
			func(names []string) (at datasets.Point, err error) {
				values, err := units.ParsePoint(opts.At[i], names)
				copy(at[:], values)
				return at, err
			})
	}
	if err == nil {
		p.Answers, err = p.Models.Answer(withConcurrencies(queries, opts.Concurrencies), opts.QueryOptions)
	}
	return p, err
}

func withConcurrencies(queries []model.Query, concurrencies []int) (all []model.Query) {
	for _, q := range queries {
		if q.Concurrency > 0 || len(concurrencies) == 0 {
			all = append(all, q)
			continue
		}
		for _, q.Concurrency = range concurrencies {
			all = append(all, q)
		}
	}
	return all
}

// signatures returns each function's parameters, and under "" each list of them that some function has.
func signatures(set *model.Set) map[string][][]string {
	all := map[string][][]string{}
	for _, m := range set.Models {
		names := m.Setup.Params.Names()
		all[m.Function] = [][]string{names}
		if !slices.ContainsFunc(all[""], func(other []string) bool { return slices.Equal(other, names) }) {
			all[""] = append(all[""], names)
		}
	}
	return all
}

// appendEach adds q for each list of parameters that it may be about and that read finds values for.
// It fails as the first did if there is none.
func appendEach(
	queries []model.Query, q model.Query, known map[string][][]string, read func(names []string) (datasets.Point, error),
) ([]model.Query, error) {
	lists, before := known[q.Function], len(queries)
	if lists == nil {
		return append(queries, q), nil // for the models to suggest a name
	}
	var first error
	for _, names := range lists {
		at, err := read(names)
		first = cmp.Or(first, err)
		switch {
		case err != nil:
			continue
		case len(names) == 1:
			q.Size, q.Params, q.At = at[0], nil, datasets.Point{}
		default:
			q.Size, q.Params, q.At = 0, names, at
		}
		queries = append(queries, q)
	}
	if len(queries) == before {
		return nil, first
	}
	return queries, nil
}

func readQueries(path string, fallback datasets.Key, set *model.Set, guide *Guide) (queries []model.Query, err error) {
	known := signatures(set)
	t, err := guide.ReadFile(path, append(slices.Concat(known[""]...), "function", "target")...)
	if err != nil {
		return nil, err
	}
	roles := table.Inputs(known[""]...)
	if len(known[""]) == 1 && len(known[""][0]) == 1 {
		roles = []table.Role{table.Size.Required()}
	}
	if err := t.Assign(append(roles, table.Function, table.Target, table.Concurrency)...); err != nil {
		return nil, err
	}
	t.Tell()
	functions, targets, columns := t.Column(table.Function), t.Column(table.Target), map[string][]*table.Column{}
	err = t.Each(func(row table.Row) (err error) {
		q := model.Query{File: t.Name, Line: row.Line}
		q.Function, q.Target = cmp.Or(row.Text(functions), fallback.Function), cmp.Or(row.Text(targets), fallback.Target)
		if calls := t.Column(table.Concurrency); !row.Blank(calls) {
			q.Concurrency, err = row.Count(calls)
		}
		if err != nil {
			return err
		}
		queries, err = appendEach(queries, q, known, func(names []string) (_ datasets.Point, err error) {
			key := strings.Join(names, ",")
			if columns[key] == nil {
				columns[key], err = t.PointColumns(names)
			}
			if err != nil {
				return datasets.Point{}, err
			}
			return row.Point(columns[key])
		})
		return err
	})
	return queries, err
}
