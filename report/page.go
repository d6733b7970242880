package report

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/parallel"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/report/figure"
)

//go:embed page.html policies.html page.css page.js
var assets embed.FS

// heading names a kind of page, and what it compares.
type heading struct{ Kind, Compares string }

// page is what the template sees.
type page struct {
	heading
	*Report
	Targets    []*target
	Simulated  []*target
	Rules      []string
	Functions  []*function
	Fleet      *fleet
	Provenance provenance
}

// Save replaces the file at path with the page. The same input gives the same bytes.
func (r *Report) Save(path string) error { return store.Write(path, r.Write) }

// Write writes the page.
func (r *Report) Write(w io.Writer) error {
	p := page{
		heading: heading{"report", "Targets"}, Report: r, Targets: r.targets.all, Functions: r.functions, Rules: r.rules(),
		Fleet: r.fleet, Provenance: r.provenance(),
		Simulated: list.Where(r.targets.all, func(t *target) bool { return t.Simulated != "" }),
	}
	return writePage(w, "page.html", p, r.charts())
}

// writePage draws the charts, and then fills in a template.
func writePage[T any](w io.Writer, name string, data T, charts []*chart) error {
	parallel.For(len(charts), func(i int) { charts[i].Drawn = charts[i].Inline() })
	templates, err := template.New("").Funcs(template.FuncMap{
		"css": asset[template.CSS], "js": asset[template.JS],
	}).ParseFS(assets, "*.html")
	if err != nil {
		return err
	}
	return templates.ExecuteTemplate(w, name, data)
}

// asset returns one of this package's own files, which the template may trust.
func asset[T ~string](name string) (T, error) {
	data, err := assets.ReadFile(name)
	return T(data), err
}

// Scope says in a few words how much the report covers.
func (r *Report) Scope() string {
	if len(r.functions) == 0 {
		return r.fleet.Shape
	}
	runs := 0
	for _, c := range r.curves() {
		runs += c.keptRuns() + c.model.DroppedRuns + c.model.Disturbance.SetAside
	}
	return fmt.Sprintf("%s on %s, from %s",
		count(len(r.functions), "function"), count(len(r.targets.all), "target"), count(runs, "timed run"))
}

// Inputs is what the page calls the functions' inputs.
func (r *Report) Inputs() string {
	if slices.ContainsFunc(r.functions, func(f *function) bool { return f.params() != nil }) {
		return "inputs"
	}
	return "sizes"
}

// nameFiles makes each chart's name safe for a file, and unlike the others even where letter case is ignored.
func (r *Report) nameFiles() {
	const longest = 60 // letters, of up to four bytes each
	unsafe, taken := regexp.MustCompile(`[^\pL\pN_]+`), map[string]int{}
	for _, c := range r.charts() {
		c.Name = strings.Trim(unsafe.ReplaceAllString(figure.Shorten(c.Name, longest), "-"), "-")
		key := strings.ToLower(c.Name)
		taken[key]++
		if taken[key] > 1 {
			c.Name += fmt.Sprint("-", taken[key]) // no chart's own name ends in a number
		}
	}
}

// SaveFigures writes each figure into dir in each format, and returns the files' paths.
func (r *Report) SaveFigures(dir string, formats []figure.Format) ([]string, error) {
	paths := []string{}
	charts := map[string]*chart{}
	for _, c := range r.charts() {
		for _, format := range formats {
			if path := filepath.Join(dir, c.Name+"."+string(format)); charts[path] == nil {
				paths, charts[path] = append(paths, path), c
			}
		}
	}
	return paths, parallel.Try(len(paths), func(i int) error { return charts[paths[i]].Save(paths[i]) })
}
