package conf

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// Every bound on what jobs hold together becomes a model.Limit, whichever file it is in.

// slotCap reads a number of slots, which may have a fraction only if it is for each CPU.
func (p *parser) slotCap(s syntax.Setting, of model.ResourceName, perCPU bool) model.Cap {
	n, err := strconv.ParseFloat(bare(s), 64)
	if err != nil || !(n >= 0 && n <= model.MaxAmount.Units()) || !perCPU && model.AmountOf(n)%model.One != 0 {
		p.Errorf(s.Pos, "%s is %q; give a number that is not negative", s.Key, s.Value)
	}
	return model.Cap{Resource: of, Amount: model.AmountOf(n), PerCPU: perCPU}
}

func (p *parser) addQueueLimits(q *queueSection) {
	for _, s := range q.slotLimits {
		p.config.Limits = append(p.config.Limits, model.Limit{
			Key: s.Key, Queues: model.Consumers{Written: string(q.Name)},
			Caps:  []model.Cap{p.slotCap(s, model.Slots, s.Key == "PJOB_LIMIT")},
			Users: model.Consumers{Each: s.Key == "UJOB_LIMIT"},
			Hosts: model.Consumers{Each: s.Key == "HJOB_LIMIT" || s.Key == "PJOB_LIMIT"},
		})
	}
}

// addHostLimits is for the JL/U of each row, by the hosts that it names. That of "default" is for the rest.
func (p *parser) addHostLimits(rows []hostRow) {
	rest := "all"
	for _, row := range rows {
		if row.userSlots.Value != "" && !strings.EqualFold(row.written, "default") {
			rest += " ~" + strings.Join(strings.Fields(row.written), " ~")
		}
	}
	for _, row := range rows {
		if strings.EqualFold(row.written, "default") {
			row.written = rest
		}
		if s := row.userSlots; s.Value != "" {
			p.config.Limits = append(p.config.Limits, model.Limit{
				Key: s.Key, Users: model.Consumers{Each: true},
				Hosts: model.Consumers{Written: row.written, Each: true},
				Caps:  []model.Cap{p.slotCap(s, model.Slots, false)},
			})
		}
	}
}

// readUserLimits reads the User tables of lsb.users. A user's own row takes the
// place of those for each member of a group and of "default". A group as a whole has its own limit.
func (p *parser) readUserLimits(sections []syntax.Section) {
	type userRow struct {
		name   string
		each   bool
		users  model.Group
		limits []syntax.Setting
	}
	var rows []userRow
	var named, covered model.Group
	for _, section := range sections {
		for _, row := range syntax.Table(section, "USER_NAME", &p.Problems) {
			var r userRow
			var who syntax.Setting
			keepLimit := func(s syntax.Setting) { r.limits = append(r.limits, s) }
			p.apply(keys{
				honoured: handlers{
					"USER_NAME": keep(&who), "MAX_JOBS": keepLimit, "JL/P": keepLimit,
				},
				lsf: lsfSection("lsb.users", "User"),
			}, row.Cells)
			r.name = who.Value
			who.Value, r.each = strings.CutSuffix(who.Value, "@")
			if r.name == "default" {
				r.each = true
			} else {
				r.users = p.members(who)
				if slices.Equal(r.users.Written, []string{r.name}) && r.name != "all" {
					r.each = true
					named = union(named, r.users)
					r.users.Name = model.GroupName(r.name) // marks it as one user's own
				}
			}
			if r.each && r.name != "default" {
				covered = union(covered, r.users)
			}
			rows = append(rows, r)
		}
	}
	for _, r := range rows {
		if r.name == "default" {
			r.users = complement(covered)
		} else if r.each && r.users.Name == "" {
			r.users = complement(union(complement(r.users), named))
		}
		for _, s := range r.limits {
			p.config.Limits = append(p.config.Limits, model.Limit{
				Key: s.Key, Users: model.Consumers{Written: r.name, Each: r.each},
				Members: &model.UserSet{Users: r.users.Users, AllBut: r.users.AllBut},
				Hosts:   model.Consumers{Each: s.Key == "JL/P"},
				Caps:    []model.Cap{p.slotCap(s, model.Slots, s.Key == "JL/P")},
			})
		}
	}
}

// readLimits reads a Limit section, which has either keys or a table.
func (p *parser) readLimits(section syntax.Section) {
	switch {
	case len(section.Lines) == 0:
	case strings.ContainsAny(section.Lines[0].Text, "=＝"):
		p.readLimit(section.Pos, syntax.Settings(section.Lines, &p.Problems))
	default:
		for _, row := range syntax.Table(section, "", &p.Problems) {
			p.readLimit(row.Pos, row.Cells)
		}
	}
}

func (p *parser) readLimit(pos syntax.Pos, settings []syntax.Setting) {
	l := model.Limit{Name: fmt.Sprintf("NONAME%03d", len(p.config.Limits))}
	hasResource := false
	honoured := handlers{"NAME": name(p, &l.Name)}
	for _, column := range [...]struct {
		together, each string
		into           *model.Consumers
	}{
		{"USERS", "PER_USER", &l.Users}, {"QUEUES", "PER_QUEUE", &l.Queues}, {"HOSTS", "PER_HOST", &l.Hosts},
		{"PROJECTS", "PER_PROJECT", &l.Projects},
	} {
		honoured[column.together] = func(s syntax.Setting) {
			if column.into.Written != "" {
				p.Errorf(s.Pos, "this limit has both %s and %s; keep one", column.together, column.each)
			}
			*column.into = model.Consumers{Written: p.consumers(&l, column.together, s), Each: s.Key == column.each}
		}
		honoured[column.each] = honoured[column.together]
	}
	for _, key := range [...]string{"SLOTS", "JOBS", "SLOTS_PER_PROCESSOR", "MEM", "SWP", "TMP", "RESOURCE"} {
		honoured[key] = func(s syntax.Setting) {
			l.Caps = append(l.Caps, p.caps(s)...)
			hasResource = true
		}
	}
	known := keys{honoured: honoured, lsf: lsfSection("lsb.resources", "Limit")}
	p.apply(known, settings)
	switch {
	case !hasResource && slices.ContainsFunc(settings, known.isLostRestriction):
		// What it bounds has its own warning.
	case !hasResource:
		p.Warnf(pos, "this limit bounds nothing; add SLOTS, JOBS, MEM or RESOURCE")
	case slices.ContainsFunc(settings, func(s syntax.Setting) bool {
		return strings.Contains(s.Key, "APP") || strings.Contains(s.Key, "LIC_PROJECT")
	}):
		// Without that consumer it would bind jobs that it was not meant for.
	case !l.Hosts.Each && slices.ContainsFunc(l.Caps, func(c model.Cap) bool { return c.PerCPU || c.Percent }):
		p.Errorf(pos, "SLOTS_PER_PROCESSOR and percentages are of one host; add PER_HOST")
	case slices.ContainsFunc(p.config.Limits, func(other model.Limit) bool { return other.Name == l.Name }):
		p.Errorf(pos, "there is a limit called %q already; rename one", l.Name)
	default:
		p.config.Limits = append(p.config.Limits, l)
	}
}

// consumers checks a list, and returns it as written.
func (p *parser) consumers(l *model.Limit, kind string, s syntax.Setting) (written string) {
	switch kind {
	case "USERS":
		l.Members, written = p.userSet(s)
		return written
	case "HOSTS":
		return string(p.hostList(s))
	case "QUEUES":
		for _, word := range words(s) {
			if name := strings.TrimPrefix(word, "~"); name != "all" && !p.isQueue(name) {
				p.Warnf(s.Pos, "%s names %q, which is no queue in lsb.queues; correct it or remove it", s.Key, name)
			}
		}
	}
	return strings.Join(words(s), " ")
}

var bracketed = regexp.MustCompile(`\[\s*([^\s,\]]+)[\s,]+([^\]]*?)\s*\]`)

func (p *parser) caps(s syntax.Setting) (caps []model.Cap) {
	of := model.ResourceName(strings.ToLower(s.Key))
	text := strings.Trim(bare(s), "() ")
	pairs := bracketed.FindAllStringSubmatch(text, -1)
	if (pairs != nil || s.Key == "RESOURCE") && strings.Trim(bracketed.ReplaceAllString(text, ""), ", \t") != "" {
		p.Errorf(s.Pos, "%s is %q; write [name,amount] for a RESOURCE, and otherwise a number or [number window]",
			s.Key, s.Value)
		return nil
	}
	s.Value = text
	switch {
	case s.Key == "RESOURCE":
		for _, pair := range pairs {
			caps = append(caps, p.resourceCap(syntax.Setting{Pos: s.Pos, Key: s.Key, Value: pair[2]},
				model.ResourceName(pair[1])))
		}
	case pairs != nil: // OpenLava's numbers by the time of day
		for _, pair := range pairs {
			var windows model.Windows
			p.windows(&windows)(syntax.Setting{Pos: s.Pos, Key: s.Key, Value: pair[2]})
			p.reader.Timed = true
			if open, _ := windows.At(p.reader.Now); open {
				caps = append(caps, p.caps(syntax.Setting{Pos: s.Pos, Key: s.Key, Value: pair[1]})...)
			}
		}
	case s.Key == "SLOTS_PER_PROCESSOR":
		caps = append(caps, p.slotCap(s, model.Slots, true))
	case of.IsSize():
		caps = append(caps, p.resourceCap(s, of))
	default:
		caps = append(caps, p.slotCap(s, of, false))
	}
	return caps
}

func (p *parser) resourceCap(s syntax.Setting, name model.ResourceName) model.Cap {
	r, known := resreq.Builtin(name)
	if declared := p.resource(name); declared != nil {
		r = *declared
		known = true
	}
	if !known {
		p.warnOfLive(s, name)
		r = model.Resource{Name: name, Consumable: true}
	} else if !r.Consumable {
		p.Errorf(s.Pos, "%s is not consumable, so no job reserves any; limit a numeric resource", name)
	}
	number, percent := strings.CutSuffix(s.Value, "%")
	percent = percent && r.Name.IsSize()
	if percent {
		s.Value = number
	} else if r.Name.IsSize() {
		size, err := model.ParseSize(s.Value, p.config.UnitOf(r.Name))
		if err != nil {
			p.Errorf(s.Pos, "%s: %v; give a size or a percentage", s.Key, err)
		}
		return model.Cap{Resource: r.Name, Amount: size.Amount()}
	}
	return model.Cap{Resource: r.Name, Amount: p.slotCap(s, r.Name, true).Amount, Percent: percent}
}
