package conf

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/internal/text/spelling"
	"github.com/scoria-sched/scoria/scheduler/model"
)

var (
	fairshareValue = regexp.MustCompile(`(?is)^USER_SHARES\s*\[(.*)\]$`)
	shareEntry     = regexp.MustCompile(`^[\s,]*\[\s*([^\s,\[\]]+)\s*[,\s]\s*([^\s,\[\]]+)\s*\]`)
)

// queueShares reads a queue's FAIRSHARE.
func (p *parser) queueShares(s syntax.Setting) []model.Share {
	m := fairshareValue.FindStringSubmatch(bare(s))
	if m == nil || strings.TrimSpace(m[1]) == "" {
		p.Errorf(s.Pos, "FAIRSHARE is %q; write USER_SHARES[[name,shares] ...]", s.Value)
		return nil
	}
	return p.shares(s, m[1], nil)
}

// shares reads "[who,shares] ...". Within a group, each must be of that group.
func (p *parser) shares(s syntax.Setting, text string, within *model.Group) []model.Share {
	var shares []model.Share
	for strings.TrimSpace(text) != "" {
		m := shareEntry.FindStringSubmatch(text)
		if m == nil {
			p.Errorf(s.Pos, "%s cannot be read from %q on; write each entry as [name,shares]", s.Key,
				strings.TrimSpace(text))
			break
		}
		text = text[len(m[0]):]
		share := p.shareholder(s, m[1], within)
		count, err := strconv.ParseUint(m[2], 10, 32)
		if err != nil || count == 0 {
			p.Errorf(s.Pos, "%s gives %q shares to %s; give a positive whole number", s.Key, m[2], m[1])
		}
		share.Shares = uint32(count)
		if slices.ContainsFunc(shares, func(other model.Share) bool { return other.Name == share.Name }) {
			p.Errorf(s.Pos, "%s gives shares to %s twice; keep one entry", s.Key, share.Name)
		}
		shares = append(shares, share)
	}
	has := func(kind model.ShareKind) bool {
		return slices.ContainsFunc(shares, func(share model.Share) bool { return share.Kind == kind })
	}
	if has(model.ShareDefault) && has(model.ShareOthers) {
		p.Errorf(s.Pos, "%s has both default and others, which cover the same users; keep one", s.Key)
	}
	return shares
}

func (p *parser) shareholder(s syntax.Setting, word string, within *model.Group) model.Share {
	if kind := model.ShareKind(strings.ToLower(word)); kind == model.ShareDefault || kind == model.ShareOthers {
		return model.Share{Kind: kind, Name: string(kind)}
	}
	if word == "all" {
		p.Errorf(s.Pos, "%s gives shares to all; write default for a share each, or others for one share together",
			s.Key)
		return model.Share{Kind: model.ShareUser, Name: word}
	}
	kind := model.ShareGroup
	if name, each := strings.CutSuffix(word, "@"); each {
		kind = model.ShareEachMember
		word = name + "/"
	}
	p.checkName(s, strings.TrimSuffix(word, "/"))
	group := p.group(s, word)
	if group == nil {
		p.checkUser(s, word, within)
		return model.Share{Kind: model.ShareUser, Name: word}
	}
	if within != nil && !within.AllBut && !slices.Contains(within.Written, string(group.Name)+"/") &&
		slices.ContainsFunc(group.Users, func(user model.UserName) bool { return !within.Has(user) }) {
		p.Errorf(s.Pos, "group %q gives shares to group %q, which is not within it; add it to GROUP_MEMBER",
			within.Name, group.Name)
	}
	return model.Share{Kind: kind, Name: string(group.Name)}
}

// checkUser looks for signs that a name was meant as a group's. Users need no
// account on the master, so being unknown there is no fault in itself.
func (p *parser) checkUser(s syntax.Setting, name string, within *model.Group) {
	user := model.UserName(name)
	lists := func(g model.Group) bool { return slices.Contains(g.Users, user) }
	switch {
	case within != nil && !within.Has(user):
		p.Errorf(s.Pos, "group %q gives shares to %q, who is not a member; add them to GROUP_MEMBER", within.Name, name)
	case within != nil && lists(*within), slices.ContainsFunc(p.config.Groups, lists), p.isUser(s, name):
	case spelling.Nearest(name, slices.Values(p.groupNames())) != "":
		p.unknownGroup(s, name)
	default:
		p.Warnf(s.Pos,
			"%q is neither a group nor a user known on this host, and is taken for a user; check its spelling", name)
	}
}
