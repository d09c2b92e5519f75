package dashboard

import (
	"cmp"
	"slices"
	"strings"
)

// origins are what hosts' capacity is told apart by. Each is a label of series, and a parameter.
var origins = []string{"pool", "instance_type", "zone"}

const (
	// noOrigin is that parameter for a host that has none.
	noOrigin = "-"
	// allBut begins one that stands for all origins but those which follow, with commas between.
	allBut = "!"
)

// isOrigin reports whether such a parameter stands for an origin, which is empty if there is none.
func isOrigin(parameter, origin string) bool {
	origin = cmp.Or(origin, noOrigin)
	if list, isRest := strings.CutPrefix(parameter, allBut); isRest {
		return !slices.Contains(strings.Split(list, ","), origin)
	}
	return origin == parameter
}

func originChip(kind, parameter string) chip {
	if list, isRest := strings.CutPrefix(parameter, allBut); isRest {
		return chip{kind, parameter, "any " + words(kind) + " but " + strings.ReplaceAll(list, ",", ", ")}
	}
	return chip{kind, parameter, words(kind) + " " + parameter}
}

// byOrigin is by for one of the origins. LeadOf is given a parameter, and so the line of the rest leads to them too.
func (f figures) byOrigin(name, kind string, leadOf func(parameter string) lead) []line {
	var shown []string
	lines := f.by(name, kind, func(origin string) lead {
		parameter := cmp.Or(origin, noOrigin)
		shown = append(shown, parameter)
		return leadOf(parameter)
	})
	if len(lines) > len(shown) {
		slices.Sort(shown)
		lines[len(shown)].lead = leadOf(allBut + strings.Join(shown, ","))
	}
	return lines
}
