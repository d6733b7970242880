package formats

import (
	"bytes"
	"strings"
)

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
