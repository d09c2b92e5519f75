package conf

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/internal/text/spelling"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// readShared reads the Resource table of lsf.shared. Its other tables name types and models, which need no declaring.
func (p *parser) readShared() {
	for _, section := range p.sections("lsf.shared", "Resource Cluster HostType HostModel") {
		if section.Is("Resource") {
			for _, row := range syntax.Table(section, "RESOURCENAME", &p.Problems) {
				p.readResource(row)
			}
		}
	}
}

func (p *parser) readResource(row syntax.Row) {
	r := model.Resource{Kind: model.Boolean, Consumable: true, Release: true}
	p.apply(keys{honoured: handlers{
		"RESOURCENAME": name(p, &r.Name),
		"TYPE": func(s syntax.Setting) {
			r.Kind = model.ResourceKind(strings.ToLower(s.Value))
			if r.Kind != model.Boolean && r.Kind != model.Numeric && r.Kind != model.Textual {
				p.Errorf(s.Pos, "TYPE is %q; give Boolean, Numeric or String", s.Value)
			}
		},
		"INTERVAL":    func(s syntax.Setting) { r.Dynamic = s.Value != "0" },
		"INCREASING":  p.flag(&r.Increasing),
		"CONSUMABLE":  p.flag(&r.Consumable),
		"RELEASE":     p.flag(&r.Release),
		"DESCRIPTION": func(s syntax.Setting) { r.Description = strings.ToValidUTF8(s.Value, "\ufffd") },
	}}, row.Cells)
	r.Consumable = r.Consumable && r.Kind == model.Numeric && !r.Increasing
	r.Release = r.Release && r.Consumable
	switch _, builtin := resreq.Builtin(r.Name); {
	case builtin:
		p.Warnf(row.Pos, "%s is built in, so this row has no effect; remove it", r.Name)
	case !resreq.ValidName(r.Name):
		p.Errorf(row.Pos,
			`a resource cannot be called %q; begin with a letter, and use up to 64 letters, digits, "_", "-" and "."`,
			r.Name)
	case p.resource(r.Name) != nil:
		p.Errorf(row.Pos, "resource %q is declared already; remove one row", r.Name)
	default:
		p.config.Resources = append(p.config.Resources, r)
	}
}

func (p *parser) resource(name model.ResourceName) *model.Resource {
	if i := slices.IndexFunc(p.config.Resources, func(r model.Resource) bool { return r.Name == name }); i >= 0 {
		return &p.config.Resources[i]
	}
	return nil
}

func (p *parser) resourceHint(name model.ResourceName) string {
	names := slices.Collect(resreq.Builtins())
	for _, r := range p.config.Resources {
		names = append(names, r.Name)
	}
	return spelling.Hint(name, slices.Values(names))
}

func (p *parser) checkValue(pos syntax.Pos, r *model.Resource, value string) {
	n, err := strconv.ParseFloat(value, 64)
	if r.Kind == model.Numeric &&
		(err != nil || math.IsNaN(n) || n > model.MaxAmount.Units() || n < 0 && r.Consumable) {
		p.Errorf(pos, "%s is numeric, and %q is no amount of it; give a number", r.Name, value)
	}
}

var (
	location = regexp.MustCompile(`^(?:([^\s@\[\]]+)\s*@\s*)?\[([^\[\]]*(?:\[[^\[\]]*\][^\[\]]*)*)\]\s*`)
	mapRow   = regexp.MustCompile(`^([^\s(]+)\s*\(?\s*(.*?)\s*\)?$`)
)

// readResourceMap does not go by cells, since sites leave out the parentheses around a list of locations.
func (p *parser) readResourceMap(section syntax.Section) {
	for _, line := range section.Lines {
		m := mapRow.FindStringSubmatch(strings.TrimSpace(syntax.Plain(line.Text)))
		if m == nil {
			p.Errorf(line.Pos, "this row names no resource; write one such as: lic (10@[all])")
			continue
		}
		switch r := p.resource(model.ResourceName(m[1])); {
		case strings.EqualFold(m[1], "RESOURCENAME"):
		case r == nil:
			p.Warnf(line.Pos, "%s is not declared in lsf.shared, so this row has no effect%s", m[1],
				p.resourceHint(model.ResourceName(m[1])))
		case r.Pools != nil || r.Default != "":
			p.Errorf(line.Pos, "%s has a row already; give all its locations in one", r.Name)
		default:
			p.readLocations(line.Pos, r, m[2])
		}
	}
}

func (p *parser) readLocations(pos syntax.Pos, r *model.Resource, text string) {
	for more := true; more; more = text != "" {
		m := location.FindStringSubmatch(text)
		if m == nil {
			p.Errorf(pos, "the location %q cannot be read; write one such as 10@[all] or 2@[h1 h2] 4@[others]", text)
			return
		}
		value, hosts := m[1], strings.TrimSpace(m[2])
		text = text[len(m[0]):]
		switch {
		case value == "" && r.Kind == model.Boolean && !r.Dynamic:
			value = "1"
		case value == "" && !r.Dynamic:
			p.Errorf(pos,
				"%s has no amount, and no INTERVAL in lsf.shared at which an elim would tell it; write one "+
					"such as 10@[%s]", r.Name, hosts)
		case value != "":
			p.checkValue(pos, r, value)
		}
		if hosts == "default" {
			r.Default = value
		} else {
			r.Pools = append(r.Pools, model.ResourcePool{
				Hosts: p.hostList(syntax.Setting{Pos: pos, Key: "LOCATION", Value: hosts}), Value: value,
			})
		}
	}
	// A host is in the first pool that takes it in, so the one for the others must be the last.
	isForOthers := func(pool model.ResourcePool) bool {
		return slices.Contains(strings.Fields(string(pool.Hosts)), "others")
	}
	if i := slices.IndexFunc(r.Pools, isForOthers); i >= 0 {
		r.Pools = slices.Concat(r.Pools[:i], r.Pools[i+1:], r.Pools[i:i+1])
	}
}

// requirement reads a RES_REQ. A name that no file declares may be of a resource or a label that is kept live.
func (p *parser) requirement(into *string) func(syntax.Setting) {
	return func(s syntax.Setting) {
		*into = strings.TrimSpace(syntax.Plain(s.Value))
		r, err := resreq.ParseRequest(p.config.RequestFor(*into))
		if err == nil {
			err = r.Check(func(name model.ResourceName) (model.Resource, bool) {
				if declared := p.resource(name); declared != nil {
					return *declared, true
				}
				p.warnOfLive(s, name)
				return model.Resource{Consumable: true}, true
			}, nil)
		}
		if err != nil {
			p.Errorf(s.Pos, "%s: %v; write it as for bsub -R", s.Key, err)
		}
		for _, ignored := range r.Ignored {
			p.Warnf(s.Pos, "this version does not act on %s; it has no effect", ignored)
		}
	}
}

func (p *parser) warnOfLive(s syntax.Setting, name model.ResourceName) {
	p.Warnf(s.Pos,
		"%s names %s, which is not in lsf.shared; declare it there, unless scoria resource or scoria label keeps it%s",
		s.Key, name, p.resourceHint(name))
}

// withThresholds adds a key for each load index, and for each numeric resource that an elim reports.
func (p *parser) withThresholds(into *[]model.Threshold, honoured handlers) handlers {
	indices := []model.ResourceName{
		"r15s", "r1m", "r15m", "ut", "pg", "io", "ls", "it", model.Temp, model.Swap, model.Memory,
	}
	for _, r := range p.config.Resources {
		if r.Dynamic && r.Kind == model.Numeric {
			indices = append(indices, r.Name)
		}
	}
	for _, index := range indices {
		if key := strings.ToUpper(string(index)); honoured[key] == nil {
			honoured[key] = func(s syntax.Setting) { p.readThreshold(into, index, s) }
		}
	}
	return honoured
}

func (p *parser) readThreshold(into *[]model.Threshold, index model.ResourceName, s syntax.Setting) {
	start, stop, _ := strings.Cut(strings.ReplaceAll(bare(s), " ", ""), "/")
	if index == "it" && strings.Trim(start+stop, "0.") == "" {
		return // every host has been idle that long
	}
	if index == "ls" || index == "it" {
		p.Warnf(s.Pos, "this version does not measure %s, so its threshold is NOT enforced", index)
		return
	} else if stop != "" {
		p.Warnf(s.Pos, "this version suspends no job for load, so the %s after the slash of %s is NOT enforced", stop,
			index)
	}
	if start == "" {
		return
	}
	number, isPercent := strings.CutSuffix(start, "%")
	value, err := strconv.ParseFloat(number, 64)
	if isPercent {
		value /= 100
	}
	if index.IsSize() {
		var size model.Bytes
		size, err = model.ParseSize(start, p.unitOfThreshold(index))
		value = size.Amount().Units()
	}
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		p.Errorf(s.Pos, "%s is %q; give the load up to which jobs start, such as 0.8", index, s.Value)
		return
	}
	*into = append(*into, model.Threshold{Index: index, Value: value})
}

// warnUnlessDeclared is for a setting that names a resource.
func (p *parser) warnUnlessDeclared(s syntax.Setting, name model.ResourceName) {
	declared := slices.ContainsFunc(p.config.Resources, func(r model.Resource) bool { return r.Name == name })
	if !declared && name.IsShared() && name != model.Slots {
		p.Warnf(s.Pos, "%s names %q, which is not in lsf.shared; correct it, unless it is made with scoria resource",
			s.Key, name)
	}
}
