package queues

import (
	"slices"

	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Tree is the fairshare tree of one queue, or of several that share it.
type Tree struct {
	*fairshare.Tree
	// Owner is the queue whose FAIRSHARE and factors it has.
	Owner *Queue
}

// Tree returns nil for a first-come queue.
func (q *Queue) Tree() *Tree { return q.tree }

// HasShareFor reports whether fairshare lets the user submit under the group.
func (q *Queue) HasShareFor(user model.UserName, group model.GroupName) bool {
	return q.tree == nil || q.tree.Account(string(user), string(group)) != nil
}

// AccountOf returns the account that a job is charged to, or nil in a first-come queue.
func (q *Queue) AccountOf(j *model.Job) *fairshare.Account {
	if q.tree == nil {
		return nil
	}
	if account := q.tree.Account(string(j.User), string(j.Group)); account != nil {
		return account
	}
	return q.tree.Unshared()
}

// buildTrees gives each fairshare queue a new tree.
func (s *Set) buildTrees() {
	for _, config := range s.Config.Queues {
		if len(config.Shares) == 0 {
			continue
		}
		owner := s.byName[config.Name]
		owner.tree = &Tree{
			Tree: fairshare.New(s.expand(config.Shares), fairshare.Factors(config.Factors)), Owner: owner,
		}
		for _, name := range config.SharedWith {
			s.byName[name].tree = owner.tree
		}
	}
}

var shareKinds = map[model.ShareKind]fairshare.Kind{
	model.ShareUser: fairshare.User, model.ShareGroup: fairshare.Group, model.ShareEachMember: fairshare.EachMember,
	model.ShareDefault: fairshare.Default, model.ShareOthers: fairshare.Others,
}

func (s *Set) expand(shares []model.Share) (expanded []fairshare.Share) {
	for _, share := range shares {
		entry := fairshare.Share{Kind: shareKinds[share.Kind], Name: share.Name, Shares: share.Shares}
		if entry.Kind == fairshare.Group || entry.Kind == fairshare.EachMember {
			group := s.Config.Group(model.GroupName(share.Name))
			entry.Members.AllBut = group.AllBut
			for _, user := range group.Users {
				entry.Members.Users = append(entry.Members.Users, string(user))
			}
			if entry.Kind == fairshare.Group {
				entry.Below = s.expand(group.Shares)
			}
		}
		expanded = append(expanded, entry)
	}
	return expanded
}

// findPeers gives the queues of one priority a tree of equal shares, if they are not all served in one order. Those
// that are have one account in it. The queues must be in order.
func (s *Set) findPeers() {
	for _, q := range s.order {
		if q.peers != nil || q.SlotPool != "" || q.retired {
			continue
		}
		level := slices.DeleteFunc(slices.Clone(s.order), func(other *Queue) bool {
			return other.Priority != q.Priority || other.SlotPool != "" || other.retired
		})
		if !slices.ContainsFunc(level, func(other *Queue) bool { return !q.CompetesWith(other) }) {
			continue
		}
		peers := fairshare.New([]fairshare.Share{{Kind: fairshare.Default, Shares: 1}},
			fairshare.Factors{History: q.Factors.History})
		for _, member := range level {
			member.peers = peers
			member.peer = peers.Account(string(level[slices.IndexFunc(level, member.CompetesWith)].Name), "")
		}
	}
}

// Peers returns the tree by which the queue takes turns with others of its priority, and its account there.
// Both are nil if it has no such others.
func (q *Queue) Peers() (*fairshare.Tree, *fairshare.Account) { return q.peers, q.peer }

// Dispatched counts the slots of the runs that began in the queue, wherever they have been switched to.
func (q *Queue) Dispatched() int { return q.dispatched }
