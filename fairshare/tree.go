package fairshare

import (
	"cmp"
	"slices"
	"time"
)

// Tree is a hierarchy of share accounts.
type Tree struct {
	root    *Account
	factors Factors
	turns   uint64
	// unshared has no shares, so it is served only when nobody else waits.
	unshared Share
	contests []*contest

	// since is when anything was first held.
	since, windowAt time.Time
	windowSeconds   float64
	// These are the classes that Rival chooses among, and the others that could start.
	rivals, bystanders ClassSet
}

// NoShare names the Unshared account.
const NoShare = "(no share)"

// New returns a tree with no usage. It keeps shares, which must not change.
func New(shares []Share, factors Factors) *Tree {
	t := &Tree{factors: factors, unshared: Share{Kind: Others, Name: NoShare}}
	t.root = t.newAccount(nil, &Share{Kind: Group, Below: shares}, "")
	return t
}

func (t *Tree) newAccount(parent *Account, share *Share, name string) *Account {
	a := &Account{tree: t, parent: parent, share: share, name: name, meter: Meter{History: t.factors.History}}
	a.seat.account = a
	if parent != nil {
		a.seat.parent = &parent.seat
	}
	for i := range share.Below {
		entry := &share.Below[i]
		a.entries = append(a.entries, entry)
		if !entry.isPerUser() {
			a.child(entry, entry.Name)
		}
	}
	slices.SortStableFunc(a.entries, func(x, y *Share) int { return cmp.Compare(x.Kind, y.Kind) })
	return a
}

func (a *Account) child(share *Share, name string) *Account {
	key := childKey{share, name}
	if a.children[key] == nil {
		if a.children == nil {
			a.children = map[childKey]*Account{}
		}
		a.children[key] = a.tree.newAccount(a, share, name)
		a.listed = append(a.listed, a.children[key])
	}
	return a.children[key]
}

// Account returns the account that a user's jobs are charged to, or nil if the
// user has no share. Of several, one within the named group is preferred.
func (t *Tree) Account(user, group string) *Account {
	parent, entry := t.find(user, group)
	if entry == nil {
		return nil
	}
	return parent.child(entry, entry.accountName(user))
}

// Path names the accounts from the root down to that one, and the nearest group among them. It makes no account.
func (t *Tree) Path(user, group string) (path []string, nearest string) {
	parent, entry := t.find(user, group)
	if entry == nil {
		return nil, ""
	}
	path = []string{entry.accountName(user)}
	for a := parent; a.parent != nil; a = a.parent {
		path = append(path, a.name)
	}
	slices.Reverse(path)
	if entry.Kind == Group || entry.Kind == EachMember {
		return path, entry.Name
	}
	return path, parent.name
}

// At undoes Path. It returns nil if no account has been made there.
func (t *Tree) At(path []string) *Account {
	a := t.root
	for _, name := range path {
		i := slices.IndexFunc(a.listed, func(child *Account) bool { return child.name == name })
		if i < 0 {
			return nil
		}
		a = a.listed[i]
	}
	return a
}

// find returns the entry that gives the user a share, or nil, and the group that has it.
func (t *Tree) find(user, group string) (*Account, *Share) {
	if group != "" {
		if parent, entry := t.root.find(user, group); entry != nil {
			return parent, entry
		}
	}
	return t.root.find(user, "")
}

// find seeks on a path through the named group, if any.
func (a *Account) find(user, through string) (*Account, *Share) {
	for _, entry := range a.entries {
		if !entry.covers(user) {
			continue
		}
		remaining := through
		if entry.isGroup(through) {
			remaining = ""
		}
		if len(entry.Below) > 0 {
			if parent, found := a.child(entry, entry.Name).find(user, remaining); found != nil {
				return parent, found
			}
		} else if remaining == "" {
			return a, entry
		}
	}
	return nil, nil
}

// Unshared returns the account for work whose owner has lost their share. It
// is served only when no other account waits.
func (t *Tree) Unshared() *Account { return t.root.child(&t.unshared, t.unshared.Name) }

// Wants reports whether any account wants one of the classes.
func (t *Tree) Wants(classes *ClassSet) bool { return t.root.seat.waiting.Classes().Meets(classes) }

// Next returns the account to serve among those that want one of the classes, or nil if none does.
func (t *Tree) Next(now time.Time, classes *ClassSet) *Account {
	if !t.Wants(classes) {
		return nil
	}
	s := &t.root.seat
	for !s.isLeaf() {
		s.settle(now)
		s = s.waiting.First(classes).Item.seat
	}
	return s.account
}

// begin notes a time from which something has been held.
func (t *Tree) begin(since time.Time) {
	if t.since.IsZero() || since.Before(t.since) {
		t.since = since
		t.windowAt = time.Time{}
	}
}

// window returns the faded seconds over which the past has gathered. A young tree's means are thus as telling as an
// old one's.
func (t *Tree) window(now time.Time) float64 {
	if !now.Equal(t.windowAt) {
		_, t.windowSeconds = fade(max(now.Sub(t.since), 1), t.factors.History)
		t.windowAt = now
	}
	return t.windowSeconds
}
