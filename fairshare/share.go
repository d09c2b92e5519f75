package fairshare

import "slices"

// Kind says whom a Share is given to.
type Kind uint8

// The kinds, in the order in which a user's account is sought at each level.
const (
	// User is the one user of that name.
	User Kind = iota
	// Group is a group as a whole: a subtree if it has shares below it,
	// otherwise one account for all its members.
	Group
	// EachMember gives each member of a group an account (LSF's "group@").
	EachMember
	// Default gives an account to each user whom nothing else at its level covers.
	Default
	// Others is one account for all whom nothing else at its level covers.
	Others
)

// Share is one entry of a USER_SHARES list.
type Share struct {
	Kind   Kind
	Name   string
	Shares uint32
	// Members says who belongs to a Group or an EachMember entry.
	Members Members
	// Below divides a Group's share further.
	Below []Share
}

// Members is the set of users in a group, nested groups included.
type Members struct {
	// Users must be sorted. With AllBut, they are the only ones who are not members.
	Users  []string
	AllBut bool
}

func (m Members) has(user string) bool {
	_, listed := slices.BinarySearch(m.Users, user)
	return listed != m.AllBut
}

func (s *Share) covers(user string) bool {
	switch s.Kind {
	case User:
		return s.Name == user
	case Group, EachMember:
		return s.Members.has(user)
	default:
		return true
	}
}

func (s *Share) isPerUser() bool { return s.Kind == EachMember || s.Kind == Default }

func (s *Share) accountName(user string) string {
	if s.isPerUser() {
		return user
	}
	return s.Name
}

func (s *Share) isGroup(name string) bool {
	return s.Name == name && (s.Kind == Group || s.Kind == EachMember)
}
