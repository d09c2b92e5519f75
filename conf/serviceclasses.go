package conf

import (
	"regexp"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/scheduler/model"
)

var (
	guaranteeGoal = regexp.MustCompile(`(?i)^\[?\s*GUARANTEE\s*\]?$`)
	timedGoal     = regexp.MustCompile(`(?i)^\[\s*(THROUGHPUT|VELOCITY|DEADLINE)\b`)
)

// readServiceClasses reads lsb.serviceclasses, whose order decides which class a job is attached to.
func (p *parser) readServiceClasses() {
	for _, section := range p.sections("lsb.serviceclasses", "ServiceClass") {
		switch class := p.readServiceClass(section); {
		case class.Name == "":
		case class.Name == "all":
			p.Errorf(section.Pos, "a service class cannot be called %q; choose another name", class.Name)
		case p.config.ServiceClass(class.Name) != nil:
			p.Errorf(section.Pos, "there is a service class called %q already; remove one or rename it", class.Name)
		default:
			p.config.ServiceClasses = append(p.config.ServiceClasses, class)
		}
	}
}

func (p *parser) readServiceClass(section syntax.Section) (class model.ServiceClass) {
	var access, userGroup syntax.Setting
	settings := syntax.Settings(section.Lines, &p.Problems)
	p.apply(keys{
		honoured: handlers{
			"NAME": name(p, &class.Name), "DESCRIPTION": description(&class.Description),
			"GOALS": p.goals(&class.OtherGoals), "AUTO_ATTACH": p.flag(&class.AutoAttach),
			"ACCESS_CONTROL": keep(&access), "USER_GROUP": keep(&userGroup),
		},
		lsf: lsfSection("lsb.serviceclasses", "ServiceClass"),
	}, settings)
	p.require(section, settings, "NAME", "GOALS")
	if userGroup.Value != "" && access.Value != "" {
		p.Errorf(userGroup.Pos, "this class has both USER_GROUP and ACCESS_CONTROL; list the users in USERS[...]")
	} else if userGroup.Value != "" {
		access = userGroup
		access.Value = "USERS[" + bare(userGroup) + "]"
	}
	class.Access = p.access(access)
	if class.AutoAttach && class.OtherGoals != "" {
		p.Warnf(section.Pos, "AUTO_ATTACH is for GOALS = [GUARANTEE], and has no effect in this class")
		class.AutoAttach = false
	}
	return class
}

func (p *parser) goals(others *string) func(syntax.Setting) {
	return func(s syntax.Setting) {
		switch goals := oneLine(s); {
		case guaranteeGoal.MatchString(goals):
		case timedGoal.MatchString(goals) && !strings.Contains(strings.ToUpper(goals), "GUARANTEE"):
			*others = goals
			p.Warnf(s.Pos, "this version does not act on goals other than GUARANTEE; the class only labels its jobs")
		default:
			p.Errorf(s.Pos, "GOALS is %q; write [GUARANTEE], and no other goal beside it", s.Value)
		}
	}
}

func (p *parser) access(s syntax.Setting) model.Access {
	access := model.Access{Written: oneLine(s)}
	for _, criterion := range p.clauses(s, "QUEUES[...] USERS[...] FAIRSHARE_GROUPS[...] APPS[...] PROJECTS[...]") {
		if len(words(criterion)) == 0 {
			p.Errorf(s.Pos, "%s of %s names nothing; list names in its brackets", criterion.Key, s.Key)
			continue
		}
		switch criterion.Key {
		case "USERS":
			access.Users, _ = p.userSet(criterion)
		case "QUEUES":
			access.Queues = p.nameSet(criterion, "queue in lsb.queues", p.isQueue)
		case "FAIRSHARE_GROUPS":
			criterion.Value = strings.ReplaceAll(criterion.Value+" ", "/ ", " ")
			access.ShareGroups = p.nameSet(criterion, "group of users", func(name string) bool {
				return p.group(criterion, name) != nil
			})
		case "APPS":
			access.Applications = p.nameSet(criterion, "profile in lsb.applications", func(name string) bool {
				return p.config.Application(model.ApplicationName(name)) != nil
			})
		case "PROJECTS":
			access.Projects = p.nameSet(criterion, "project", func(string) bool { return true })
		default:
			access.Unchecked = criterion.Key
			p.Warnf(s.Pos, "this version cannot check %s, so the class admits NO job; "+
				"use QUEUES, USERS, FAIRSHARE_GROUPS, APPS or PROJECTS", criterion.Key)
		}
	}
	return access
}

// nameSet reads names, "all" and "~name" to leave one out.
func (p *parser) nameSet(s syntax.Setting, kind string, exists func(string) bool) (set model.NameSet) {
	for _, word := range words(s) {
		name, excluded := strings.CutPrefix(word, "~")
		switch {
		case word == "all":
			continue
		case name == "all" || name == "":
			p.Errorf(s.Pos, "%s has %q; write ~ right before one name, to leave that out", s.Key, word)
		case !exists(name):
			p.Warnf(s.Pos, "%s names %q, which is no %s; correct it or remove it", s.Key, name, kind)
		}
		if excluded {
			set.Except = append(set.Except, name)
		} else {
			set.Only = append(set.Only, name)
		}
	}
	if slices.Contains(words(s), "all") {
		set.Only = nil
	}
	return set
}

func (p *parser) isQueue(name string) bool {
	return slices.ContainsFunc(p.config.Queues, func(q model.Queue) bool { return string(q.Name) == name })
}

var clause = regexp.MustCompile(`^(\w+)\s*(?:\[([^\[\]]*)\])?[\s,]*`)

// clauses reads a value such as "QUEUES[a b] CLOSE_ON_DEMAND" as a setting for each part.
func (p *parser) clauses(s syntax.Setting, form string) (parts []syntax.Setting) {
	for text := oneLine(s); text != ""; {
		m := clause.FindStringSubmatch(text)
		if m == nil {
			p.Errorf(s.Pos, "%s cannot be read from %.80q on; write %s", s.Key, text, form)
			break
		}
		text = text[len(m[0]):]
		part := syntax.Setting{Pos: s.Pos, Key: strings.ToUpper(m[1]), Value: strings.TrimSpace(m[2])}
		if slices.ContainsFunc(parts, func(other syntax.Setting) bool { return other.Key == part.Key }) {
			p.Errorf(s.Pos, "%s has %s twice; keep one", s.Key, part.Key)
			break
		}
		parts = append(parts, part)
	}
	return parts
}
