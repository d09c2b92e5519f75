package conf

import (
	"regexp"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// hostRow is a row of the Host table.
type hostRow struct {
	written   string
	names     []model.HostName
	slots     *model.SlotRule
	userSlots syntax.Setting
	rule      model.HostRule
}

// readHosts reads the Host and HostGroup tables of lsb.hosts.
func (p *parser) readHosts() {
	var rows []hostRow
	lines := map[model.HostName]int{}
	for _, section := range p.sections("lsb.hosts", "Host HostGroup") {
		if section.Is("HostGroup") {
			p.readHostGroups(section)
			continue
		}
		for _, row := range syntax.Table(section, "HOST_NAME", &p.Problems) {
			r := p.readHostRow(row)
			for _, name := range r.names {
				if lines[name] != 0 {
					p.Errorf(row.Pos, "host %q has a row on line %d already; keep one", name, lines[name])
					break
				}
				lines[name] = row.Line
				p.setSlots(name, r.slots)
				p.setRule(name, r.rule)
			}
			rows = append(rows, r)
		}
	}
	p.addHostLimits(rows)
}

func (p *parser) readHostRow(row syntax.Row) (r hostRow) {
	p.apply(keys{
		honoured: p.withThresholds(&r.rule.Thresholds, handlers{
			"HOST_NAME": func(s syntax.Setting) {
				r.written = s.Value
				for _, word := range strings.Fields(s.Value) {
					r.names = append(r.names, p.hostNames(s, word)...)
				}
			},
			"MXJ": func(s syntax.Setting) {
				r.slots = &model.SlotRule{PerCPU: s.Value == "!"}
				if !r.slots.PerCPU {
					integer(p, &r.slots.Slots, 0, model.MaxHostSlots)(s)
				}
			},
			"JL/U":            keep(&r.userSlots),
			"DISPATCH_WINDOW": p.windows(&r.rule.Windows),
		}),
		lsf: lsfSection("lsb.hosts", "Host"),
	}, row.Cells)
	if r.written == "" {
		p.Errorf(row.Pos, "this row names no host; give a name, a range or default")
	}
	return r
}

func (p *parser) setRule(name model.HostName, rule model.HostRule) {
	if rule.Windows == nil && rule.Thresholds == nil {
		return
	} else if strings.EqualFold(string(name), "default") {
		name = "default"
	}
	if p.config.HostRules == nil {
		p.config.HostRules = map[model.HostName]model.HostRule{}
	}
	p.config.HostRules[name] = rule
}

func (p *parser) setSlots(name model.HostName, rule *model.SlotRule) {
	switch {
	case rule == nil:
	case strings.EqualFold(string(name), "default"):
		p.config.DefaultSlots = rule
	case p.config.HostSlots == nil:
		p.config.HostSlots = map[model.HostName]model.SlotRule{name: *rule}
	default:
		p.config.HostSlots[name] = *rule
	}
}

// hostNames returns the short names of a host or a range.
func (p *parser) hostNames(s syntax.Setting, word string) []model.HostName {
	names, err := p.config.ShortName(model.HostName(word)).Expand()
	if err != nil {
		p.Errorf(s.Pos, "%q: %v; write a name, or a range such as node[01-20,25]", word, err)
	}
	return names
}

func (p *parser) readHostGroups(section syntax.Section) {
	for _, row := range syntax.Table(section, "GROUP_NAME", &p.Problems) {
		var group model.HostGroup
		var members syntax.Setting
		p.apply(keys{
			honoured: handlers{
				"GROUP_NAME": name(p, &group.Name), "GROUP_MEMBER": keep(&members),
			},
			lsf: lsfSection("lsb.hosts", "HostGroup"),
		}, row.Cells)
		for _, word := range hostWord.FindAllString(p.external(members, "-m", group.Name).Value, -1) {
			if word, exclude := strings.CutPrefix(word, "~"); exclude {
				p.addHosts(&group.Exclude, members, word)
			} else {
				p.addHosts(&group.Include, members, word)
			}
		}
		slices.Sort(group.Include.Names)
		slices.Sort(group.Exclude.Names)
		switch {
		case group.Name == "" || slices.Contains(reservedNames, string(group.Name)):
			p.Errorf(row.Pos, "a host group cannot be called %q; choose another name", group.Name)
		case p.config.HostGroup(group.Name) != nil:
			p.Errorf(row.Pos, "host group %q is defined already; remove one or rename it", group.Name)
		default:
			p.config.HostGroups = append(p.config.HostGroups, group)
		}
	}
}

var (
	// hostWord takes commas for separators, except in a range.
	hostWord     = regexp.MustCompile(`(?:\[[^\]\s]*\]|[^\s,])+`)
	hostWildcard = regexp.MustCompile(`^[\w.-]*\*[\w.*-]*$`)
)

func (p *parser) addHosts(set *model.HostSet, s syntax.Setting, word string) {
	switch group := model.GroupName(strings.TrimSuffix(word, "/")); {
	case word == "all":
		set.Patterns = append(set.Patterns, "*")
	case hostWildcard.MatchString(word):
		set.Patterns = append(set.Patterns, string(p.config.ShortName(model.HostName(word))))
	case p.config.HostGroup(group) != nil:
		set.Groups = append(set.Groups, group)
	default:
		set.Names = append(set.Names, p.hostNames(s, word)...)
	}
}
