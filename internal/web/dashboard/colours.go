package dashboard

import (
	"hash/fnv"
	"maps"
	"slices"
)

// colour is one of the style sheet's, or zero for a line whose name is to decide.
type colour int

// A state has the same one in a chart as in a list.
const (
	blue colour = iota + 1
	orange
	green
	purple
	red
	teal
	_
	_
	_
	grey
	// lastSpare ends those after grey, which are less easy to tell apart, and are taken only if no other is free.
	lastSpare = grey + 4
)

// variable is the number of its CSS variable.
func (c colour) variable() int { return int(c - 1) }

// paint gives each line a colour that has none. A name gets the same in all the charts, and one that no other line
// has in any of them. It begins its search at a hash of the name, and so mostly has that colour on every page.
func paint(charts [][]line) {
	in := map[string][]int{}
	taken := make([]map[colour]bool, len(charts))
	for c, lines := range charts {
		taken[c] = map[colour]bool{}
		for _, l := range lines {
			taken[c][l.colour] = true
			if l.colour == 0 {
				in[l.name] = append(in[l.name], c)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(in)) {
		choices := choicesOf(name)
		free := slices.IndexFunc(choices, func(choice colour) bool {
			return !slices.ContainsFunc(in[name], func(c int) bool { return taken[c][choice] })
		})
		chosen := choices[max(0, free)]
		for _, c := range in[name] {
			taken[c][chosen] = true
			i := slices.IndexFunc(charts[c], func(l line) bool { return l.name == name && l.colour == 0 })
			charts[c][i].colour = chosen
		}
	}
}

// choicesOf returns all but grey, in the order in which a name would like them.
func choicesOf(name string) (choices []colour) {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(name)) // it never fails
	const usual = grey - blue
	for i := range usual {
		choices = append(choices, blue+(colour(hash.Sum32()%uint32(usual))+i)%usual)
	}
	for spare := grey + 1; spare <= lastSpare; spare++ {
		choices = append(choices, spare)
	}
	return choices
}
