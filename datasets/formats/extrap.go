package formats

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/table"
)

// extrapPoint is the repetitions of one metric at one point, which all four of Extra-P's forms come down to.
type extrapPoint struct {
	callpath, metric string
	parameters       []parameter
	values           []looseNumber
	line             int
}

// addExtraP keeps the metric that is time. No form states a unit, so it is seconds
// unless the user or the metric's name says otherwise.
func (r *reading) addExtraP(points []extrapPoint) error {
	titles := list.Distinct(points, func(point extrapPoint) string { return point.metric })
	metrics := list.Map(titles, func(title string) *table.Column { return table.NewColumn(0, title) })
	metric := table.Find(metrics, append(timeRole.Titles(), "default", "")...)
	if r.opts.Metric != "" {
		metric = table.Find(metrics, r.opts.Metric)
	}
	if metric == nil && len(points) > 0 {
		return r.errorf(0, "no metric is called %q: name the one that is time, of %s, with Options.Metric",
			cmp.Or(r.opts.Metric, "time"), table.Titles(metrics))
	}
	for _, point := range points {
		if point.metric != metric.Title {
			continue
		}
		s := series{name: cmp.Or(point.callpath, r.unnamed), parameters: slices.Clone(point.parameters), line: point.line}
		s.addTimes(point.values, cmp.Or(metric.TimeUnit(), r.opts.Unit, 1))
		r.series = append(r.series, s)
	}
	return nil
}

func (r *reading) coordinates(line int, names []string, values []looseText) ([]parameter, error) {
	if len(values) != len(names) {
		return nil, r.errorf(line, "a point has %d values, but there are %d parameters", len(values), len(names))
	}
	parameters := make([]parameter, len(names))
	for i, name := range names {
		parameters[i] = parameter{key: name, value: string(values[i])}
	}
	return parameters, nil
}

func (r *reading) readExtraPJSON(data []byte) error {
	var file struct {
		Parameters   []string
		Measurements map[string]map[string][]struct {
			Point  []looseText
			Values []looseNumber
		}
	}
	if err := r.decode(data, &file); err != nil {
		return err
	}
	var points []extrapPoint
	for _, callpath := range slices.Sorted(maps.Keys(file.Measurements)) {
		for _, metric := range slices.Sorted(maps.Keys(file.Measurements[callpath])) {
			for _, m := range file.Measurements[callpath][metric] {
				parameters, err := r.coordinates(0, file.Parameters, m.Point)
				if err != nil {
					return err
				}
				points = append(points, extrapPoint{callpath, metric, parameters, m.Values, 0})
			}
		}
	}
	return r.addExtraP(points)
}

type extrapName struct {
	ID   int
	Name string
}

func namesByID(list []extrapName) map[int]string {
	names := map[int]string{}
	for _, entry := range list {
		names[entry.ID] = entry.Name
	}
	return names
}

// readExtraPWithIDs reads the older JSON, in which measurements refer to everything by number.
func (r *reading) readExtraPWithIDs(data []byte) error {
	var file struct {
		Parameters, Callpaths, Metrics []extrapName
		Coordinates                    []struct {
			ID    int
			Pairs []struct {
				Parameter int       `json:"parameter_id"`
				Value     looseText `json:"parameter_value"`
			} `json:"parameter_value_pairs"`
		}
		Measurements []struct {
			ID         int
			Callpath   int `json:"callpath_id"`
			Coordinate int `json:"coordinate_id"`
			Metric     int `json:"metric_id"`
			Value      looseNumber
		}
	}
	if err := r.decode(data, &file); err != nil {
		return err
	}
	names, callpaths, metrics := namesByID(file.Parameters), namesByID(file.Callpaths), namesByID(file.Metrics)
	coordinates := map[int][]parameter{}
	for _, coordinate := range file.Coordinates {
		values := map[string]looseText{}
		for _, pair := range coordinate.Pairs {
			values[cmp.Or(names[pair.Parameter], strconv.Itoa(pair.Parameter))] = pair.Value
		}
		coordinates[coordinate.ID] = namedParameters(values)
	}
	var points []extrapPoint
	for _, m := range file.Measurements {
		callpath, hasCallpath := callpaths[m.Callpath]
		metric, hasMetric := metrics[m.Metric]
		if !hasCallpath || !hasMetric || coordinates[m.Coordinate] == nil {
			return r.errorf(0, "measurement %d refers to a call path, metric or coordinate that is not listed", m.ID)
		}
		points = append(points, extrapPoint{callpath, metric, coordinates[m.Coordinate], []looseNumber{m.Value}, 0})
	}
	return r.addExtraP(points)
}

// oneOrMore is a number or an array of them.
type oneOrMore []looseNumber

func (o *oneOrMore) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]looseNumber)(o))
	}
	*o = oneOrMore{0}
	return (*o)[0].UnmarshalJSON(data)
}

func (r *reading) readExtraPLines(data []byte) error {
	type entry struct {
		Params           map[string]looseText
		Callpath, Metric string
		Value            oneOrMore
	}
	entries, err := decodeLines[entry](r, data)
	if err != nil {
		return err
	}
	var points []extrapPoint
	for _, own := range entries {
		e := own.value
		if e.Params == nil || e.Value == nil {
			return r.errorf(own.line, `the line lacks "params" or "value"`)
		}
		points = append(points, extrapPoint{e.Callpath, e.Metric, namedParameters(e.Params), e.Value, own.line})
	}
	return r.addExtraP(points)
}

func isExtraPText(o opening) bool {
	for _, line := range contentLines(o.text) {
		return string(bytes.Fields(line)[0]) == "PARAMETER"
	}
	return false
}

// extrapText is the state of the text form, in which each keyword holds until it is replaced.
type extrapText struct {
	*reading
	names            []string
	listed           [][]parameter // the POINTS
	callpath, metric string
	next             int // the point of the next DATA line
	points           []extrapPoint
}

func (r *reading) readExtraPText(data []byte) error {
	text, last := extrapText{reading: r}, 0
	for number, line := range contentLines(data) {
		if err := text.readLine(number, string(line)); err != nil {
			return err
		}
		last = number
	}
	if err := text.endBlock(last); err != nil {
		return err
	}
	return r.addExtraP(text.points)
}

func (t *extrapText) readLine(number int, line string) error {
	words := strings.Fields(line)
	rest := strings.TrimSpace(line[len(words[0]):])
	switch words[0] {
	case "PARAMETER":
		t.names = append(t.names, words[1:]...)
	case "POINTS":
		return t.readPoints(number, rest)
	case "REGION":
		t.callpath = rest
		return t.endBlock(number)
	case "METRIC":
		t.metric = rest
		return t.endBlock(number)
	case "DATA":
		return t.readData(number, words[1:])
	default:
		return t.errorf(number, "%.40q is not PARAMETER, POINTS, REGION, METRIC or DATA", words[0])
	}
	return nil
}

func (t *extrapText) readPoints(number int, text string) error {
	groups := strings.Fields(text)
	if strings.Contains(text, "(") {
		groups = strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "(", " "), ")"), ")")
	}
	for _, group := range groups {
		var values []looseText
		for word := range strings.FieldsSeq(group) {
			if !isNumeric(word) {
				return t.errorf(number, "%.40q is not a number", word)
			}
			values = append(values, looseText(word))
		}
		parameters, err := t.coordinates(number, t.names, values)
		if err != nil {
			return err
		}
		t.listed = append(t.listed, parameters)
	}
	return nil
}

func (t *extrapText) readData(number int, words []string) error {
	if t.next == len(t.listed) {
		return t.errorf(number, "more DATA lines than the %d POINTS", len(t.listed))
	}
	values := make([]looseNumber, len(words))
	for i, word := range words {
		if err := values[i].UnmarshalJSON([]byte(word)); err != nil {
			return t.errorf(number, "%w", err)
		}
	}
	t.points = append(t.points, extrapPoint{t.callpath, t.metric, t.listed[t.next], values, number})
	t.next++
	return nil
}

// endBlock refuses a missing DATA line, which would shift the later ones to the wrong points.
func (t *extrapText) endBlock(number int) error {
	if t.next != 0 && t.next != len(t.listed) {
		return t.errorf(number, "only %d DATA lines came for the %d POINTS", t.next, len(t.listed))
	}
	t.next = 0
	return nil
}
