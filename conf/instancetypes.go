package conf

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/internal/text/spelling"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// readInstanceType adds a row of lsb.pools to those before it.
func (p *parser) readInstanceType(types []model.InstanceType, row syntax.Row) []model.InstanceType {
	t := model.InstanceType{Arch: "x86_64", SpotPrice: -1}
	var traits model.HostTraits
	size := func(into *model.Bytes) func(syntax.Setting) {
		return func(s syntax.Setting) {
			var err error
			if *into, err = model.ParseSize(bare(s), p.config.Unit); err != nil {
				p.Errorf(s.Pos, "%s: %v", s.Key, err)
			}
		}
	}
	p.apply(keys{honoured: handlers{
		"NAME": name(p, &t.Name), "ARCH": name(p, &t.Arch),
		"SLOTS": integer(p, &t.Slots, 1, model.MaxHostSlots), "GPUS": integer(p, &t.GPUs, 0, model.MaxHostGPUs),
		"MEM": size(&t.Memory), "TMP": size(&t.Temp),
		"PRICE": p.factor(&t.Price), "SPOT_PRICE": p.factor(&t.SpotPrice), "RISK": p.factor(&t.Risk),
		"RESOURCES": func(s syntax.Setting) { p.readValues(&traits, s) },
	}}, row.Cells)
	t.Values = traits.Values
	t.Exclusive = traits.Exclusive
	if t.SpotPrice < 0 {
		t.SpotPrice = t.Price
	}
	for _, key := range [...]string{"NAME", "SLOTS", "MEM"} {
		if !has(row.Cells, key) {
			p.Errorf(row.Pos, "this instance type has no %s; give each a NAME, SLOTS and MEM", key)
		}
	}
	if slices.ContainsFunc(types, func(other model.InstanceType) bool { return other.Name == t.Name }) {
		p.Errorf(row.Pos, "instance type %q has a row already; keep one", t.Name)
		return types
	}
	t.Slots = max(t.Slots, 1) // its fault has been reported, and must lead to no others
	return append(types, t)
}

// chooseTypes takes names, and patterns in which * is any text. It returns the cheapest first.
func (p *parser) chooseTypes(all []model.InstanceType, s syntax.Setting) (chosen []model.InstanceType) {
	var names []string
	for _, t := range all {
		names = append(names, t.Name)
	}
	if len(words(s)) == 0 {
		p.Errorf(s.Pos, "INSTANCE_TYPES names none; give some, or set MAX_COUNT = 0 for a pool without hosts")
	}
	for _, word := range words(s) {
		matched := false
		for _, t := range all {
			if matches, _ := path.Match(word, t.Name); matches { // a bad pattern matches nothing
				matched = true
				if !slices.ContainsFunc(chosen, func(other model.InstanceType) bool { return other.Name == t.Name }) {
					chosen = append(chosen, t)
				}
			}
		}
		if !matched {
			p.Errorf(s.Pos, "no instance type matches %q; add a row to the InstanceType table%s", word,
				spelling.Hint(strings.TrimSuffix(word, "*"), slices.Values(names)))
		}
	}
	slices.SortStableFunc(chosen, func(a, b model.InstanceType) int {
		return cmp.Or(cmp.Compare(a.Price, b.Price), cmp.Compare(a.Slots, b.Slots))
	})
	return chosen
}
