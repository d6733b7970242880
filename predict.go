package perfkit

import (
	"cmp"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/model"
)

// PredictOptions says what [Files.Predict] asks.
type PredictOptions struct {
	model.QueryOptions
	datasets.Key // an empty function or target stands for all

	Sizes []int64
	// Input is a table of more queries, with columns function, target, size and concurrency. Key fills its empty cells.
	Input string
	// Concurrencies are the calls in flight on one instance, for the queries that state none. With none a call is alone.
	Concurrencies []int
}

// Predictions is the answers to queries, in their order.
type Predictions struct {
	Answers []model.Answer `json:"predictions"`
	Models  *model.Set     `json:"-"`
}

// Predict asks the [Files.Models] with [model.Set.Answer].
func (f *Files) Predict(opts PredictOptions) (p Predictions, err error) {
	var queries []model.Query
	p.Models, err = f.Models()
	if err == nil && opts.Input != "" {
		queries, err = readQueries(opts.Input, opts.Key, f.opts.Guide)
	}
	for _, size := range opts.Sizes {
		queries = append(queries, model.Query{Key: opts.Key, Size: size})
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

func readQueries(path string, fallback datasets.Key, guide *Guide) (queries []model.Query, err error) {
	t, err := guide.ReadFile(path, "function", "target", "size")
	if err != nil {
		return nil, err
	}
	if err := t.Assign(table.Size.Required(), table.Function, table.Target, table.Concurrency); err != nil {
		return nil, err
	}
	t.Tell()
	sizes, functions, targets := t.Column(table.Size), t.Column(table.Function), t.Column(table.Target)
	err = t.Each(func(row table.Row) error {
		size, err := row.Size(sizes)
		q := model.Query{Size: size, File: t.Name, Line: row.Line}
		q.Function, q.Target = cmp.Or(row.Text(functions), fallback.Function), cmp.Or(row.Text(targets), fallback.Target)
		if calls := t.Column(table.Concurrency); err == nil && !row.Blank(calls) {
			q.Concurrency, err = row.Count(calls)
		}
		queries = append(queries, q)
		return err
	})
	return queries, err
}
