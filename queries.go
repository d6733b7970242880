package perfkit

import (
	"cmp"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/model"
)

// ReadQueries reads a table with the columns function, target and size, for [model.Set.Answer].
// The fallback stands in for its empty cells. The guide may be nil.
func ReadQueries(path string, fallback datasets.Key, guide *Guide) (queries []model.Query, err error) {
	t, err := guide.ReadFile(path, "function", "target", "size")
	if err != nil {
		return nil, err
	}
	if err := t.Assign(table.Size.Required(), table.Function, table.Target); err != nil {
		return nil, err
	}
	t.Tell()
	sizes, functions, targets := t.Column(table.Size), t.Column(table.Function), t.Column(table.Target)
	err = t.Each(func(row table.Row) error {
		size, err := row.Size(sizes)
		q := model.Query{Size: size, File: t.Name, Line: row.Line}
		q.Function, q.Target = cmp.Or(row.Text(functions), fallback.Function), cmp.Or(row.Text(targets), fallback.Target)
		queries = append(queries, q)
		return err
	})
	return queries, err
}
