package table

import (
	"fmt"
	"strings"

	"github.com/perfkit/perfkit/internal/list"
)

// Reading says how a table was read.
type Reading struct {
	File     string   `json:"-"`
	Uses     []Use    `json:"columns"`
	Unused   []string `json:"unused"` // titles
	Remarks  []string `json:"-"`      // about the cells or the layout
	Warnings []string `json:"-"`
	// Plain is set when there is nothing to say: every column is used, and has perfkit's own title.
	Plain bool `json:"-"`
}

// Use is a column with its role.
type Use struct {
	Title string `json:"title"`
	Role  string `json:"role"`
	Added bool   `json:"added,omitempty"` // it is a part of a sum, after the first
}

// Tell hands the guide the roles that the columns have now, and returns them.
func (t *Table) Tell(warnings ...string) Reading {
	reading := Reading{File: t.Name, Unused: []string{}, Remarks: t.Remarks, Warnings: warnings}
	reading.Plain = t.Remarks == nil
	for _, c := range t.Columns {
		title := c.label()
		if c.stated != "" {
			title += " (" + c.stated + ")"
		}
		if c == t.work {
			reading.Uses, reading.Plain = append(reading.Uses, Use{Title: title, Role: Work.Name}), false
		}
		switch {
		case t.lines != nil && c.Index == 0:
			reading.Remarks = append(reading.Remarks, "the header names each "+c.Role)
		case c.Role != "" && c.Role != Ignore.Name:
			reading.Uses = append(reading.Uses, Use{title, c.Role, c.AddedTo != nil})
			usual := c.usual || c.Role == c.Title || t.Labelled && c.Role == Time.Name
			reading.Plain = reading.Plain && usual && !c.Chosen
		case c != t.work && (c.Title != "" || !c.IsEmpty()) && t.lines == nil: // turned, the others are data
			reading.Unused, reading.Plain = append(reading.Unused, title), false
		}
	}
	if t.guide != nil && t.guide.Tell != nil {
		t.guide.mutex.Lock()
		defer t.guide.mutex.Unlock()
		t.guide.Tell(reading)
	}
	return reading
}

// String lists each role with its columns, as in `size "n"; time "cpu", "gpu"; not used: "notes"`.
func (r Reading) String() string {
	var parts []string
	role := func(use Use) string { // a parameter under its own name is just one of the "parameters"
		if use.Role == paramPrefix+use.Title {
			return "parameters"
		}
		return use.Role
	}
	for _, uses := range list.GroupBy(r.Uses, role) {
		var titles []string
		for _, use := range uses {
			if use.Added && titles != nil {
				titles[len(titles)-1] += " + " + quoted(use.Title)
			} else {
				titles = append(titles, quoted(use.Title))
			}
		}
		parts = append(parts, role(uses[0])+" "+brief(titles))
	}
	parts = append(parts, r.Remarks...)
	if len(r.Unused) > 0 {
		parts = append(parts, "not used: "+brief(list.Map(r.Unused, quoted)))
	}
	return strings.Join(parts, "; ")
}

// Titles lists columns for a message.
func Titles(columns []*Column) string {
	return brief(list.Map(columns, func(c *Column) string { return quoted(c.Title) }))
}

func quoted(title string) string { return fmt.Sprintf(`"%.40s"`, title) }

func brief(items []string) string {
	const most = 12
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
