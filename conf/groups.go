package conf

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/scheduler/model"
)

var reservedNames = []string{"all", "default", "others"}

// readGroups reads lsb.users.
func (p *parser) readGroups() {
	type groupRow struct {
		name                    model.GroupName
		members, shares, admins syntax.Setting
	}
	var rows []groupRow
	var userTables []syntax.Section
	for _, section := range p.sections("lsb.users", "UserGroup User") {
		if section.Is("User") {
			userTables = append(userTables, section)
			continue
		}
		for _, row := range syntax.Table(section, "GROUP_NAME", &p.Problems) {
			var r groupRow
			p.apply(keys{
				honoured: handlers{
					"GROUP_NAME": name(p, &r.name), "GROUP_MEMBER": keep(&r.members), "USER_SHARES": keep(&r.shares),
					"GROUP_ADMIN": keep(&r.admins),
				},
				lsf: lsfSection("lsb.users", "UserGroup"),
			}, row.Cells)
			switch {
			case r.name == "" || slices.Contains(reservedNames, string(r.name)):
				p.Errorf(row.Pos, "a group cannot be called %q; choose another name", r.name)
			case p.groupLines[r.name] != 0:
				p.Errorf(row.Pos, "group %q is defined on line %d already; remove one or rename it", r.name,
					p.groupLines[r.name])
			default:
				p.groupLines[r.name] = row.Line
				rows = append(rows, r)
			}
		}
	}
	for _, r := range rows {
		group := p.members(p.external(r.members, "-u", r.name))
		group.Name = r.name
		if r.shares.Value != "" {
			group.Shares = p.shares(r.shares, bare(r.shares), &group)
		}
		p.config.Groups = append(p.config.Groups, group)
	}
	// Administrators may be a group that is defined further down.
	for _, r := range rows {
		if admins := p.groupAdmins(r.admins); admins != nil {
			p.config.Group(r.name).Admins = admins
		}
	}
	p.readUserLimits(userTables)
}

// rights may follow an administrator's name. They are about bconf, and with any of them jobs can be controlled.
var rights = regexp.MustCompile(`(?i)\s*\[\s*(full|usershares)\s*\]`)

// groupAdmins returns nil for none.
func (p *parser) groupAdmins(s syntax.Setting) *model.UserSet {
	s.Value = rights.ReplaceAllString(s.Value, "")
	switch admins := p.members(s); {
	case admins.AllBut:
		p.Errorf(s.Pos, "%s takes in everybody; name users, or groups that list theirs", s.Key)
	case len(admins.Users) > 0:
		return &model.UserSet{Users: admins.Users}
	}
	return nil
}

// external replaces the members of a group that has "!" for them with what the site's egroup says.
func (p *parser) external(s syntax.Setting, kind string, group model.GroupName) syntax.Setting {
	if !slices.Equal(words(s), []string{"!"}) {
		return s
	}
	var err error
	s.Value = ""
	if p.config.ServerDir == "" {
		p.Errorf(s.Pos, "(!) asks egroup for the members of %q; set LSF_SERVERDIR in lsf.conf to its folder", group)
	} else if s.Value, err = p.directory.Ask(filepath.Join(p.config.ServerDir, "egroup"), kind,
		string(group)); err != nil {
		p.Errorf(s.Pos, "egroup %s %s has failed: %v; mend it, or list the members", kind, group, err)
	}
	return s
}

// members reads users, groups, "all" and "~name" to leave one out.
func (p *parser) members(s syntax.Setting) model.Group {
	var included, excluded model.Group
	var written []string
	for _, word := range words(s) {
		name, exclude := strings.CutPrefix(word, "~")
		member := model.Group{Users: []model.UserName{model.UserName(name)}}
		switch {
		case name == "all":
			member = model.Group{AllBut: true}
		case name == "!":
			p.Errorf(s.Pos, "a ! asks egroup only as all of a GROUP_MEMBER; write (!), or list the members")
			continue
		case !p.checkName(s, strings.TrimSuffix(name, "/")):
			continue
		default:
			if group := p.group(s, name); group != nil {
				member = *group
				word = strings.TrimSuffix(word, "/") + "/"
			}
		}
		written = append(written, word)
		if exclude {
			excluded = union(excluded, member)
		} else {
			included = union(included, member)
		}
	}
	group := complement(union(complement(included), excluded))
	group.Written = written
	return group
}

func union(a, b model.Group) model.Group {
	sum := model.Group{AllBut: a.AllBut || b.AllBut}
	for _, user := range slices.Concat(a.Users, b.Users) {
		if member := a.Has(user) || b.Has(user); member != sum.AllBut {
			sum.Users = append(sum.Users, user)
		}
	}
	slices.Sort(sum.Users)
	sum.Users = slices.Compact(sum.Users)
	return sum
}

func complement(g model.Group) model.Group { return model.Group{Users: g.Users, AllBut: !g.AllBut} }

// group returns the group that a word names, or nil if it names a user. A Unix
// group counts unless a user has its name too; a final slash insists on a group.
func (p *parser) group(s syntax.Setting, word string) *model.Group {
	text, insisted := strings.CutSuffix(word, "/")
	name := model.GroupName(text)
	if group := p.config.Group(name); group != nil && (insisted || p.groupLines[name] != 0 || !p.isUser(s, text)) {
		return group
	}
	if line := p.groupLines[name]; line != 0 {
		p.Errorf(s.Pos,
			"group %q is used before its row on line %d is complete; define a group above those that hold it", name,
			line)
		return &model.Group{Name: name}
	}
	members, found, err := p.directory.GroupMembers(text)
	if err != nil {
		p.Errorf(s.Pos, "cannot tell whether %q is a Unix group: %v; try again when the directory answers", text, err)
	}
	if found && (insisted || !p.isUser(s, text)) {
		if len(members) == 0 {
			p.Warnf(s.Pos, "Unix group %q has no member that this host can list; name them in lsb.users", text)
		}
		group := model.Group{Name: name, Written: members}
		for _, member := range slices.Compact(slices.Sorted(slices.Values(members))) {
			group.Users = append(group.Users, model.UserName(member))
		}
		p.config.Groups = append(p.config.Groups, group)
		return &group
	}
	if insisted {
		p.unknownGroup(s, text)
		return &model.Group{Name: name}
	}
	return nil
}

func (p *parser) isUser(s syntax.Setting, name string) bool {
	is, err := p.directory.IsUser(name)
	if err != nil {
		p.Errorf(s.Pos, "cannot tell whether %q is a user: %v; try again when the directory answers", name, err)
	}
	return is
}

func (p *parser) groupNames() []string {
	var names []string
	for _, group := range p.config.Groups {
		names = append(names, string(group.Name))
	}
	slices.Sort(names)
	return names
}

func (p *parser) unknownGroup(s syntax.Setting, name string) {
	known := cmp.Or(strings.Join(p.groupNames(), ", "), "(none)")
	p.Errorf(s.Pos, "%s names unknown group %q; define it in lsb.users or use one of: %s", s.Key, name, known)
}
