package api

import "context"

// Role is what a master does for its cluster.
type Role string

// The roles. One that is Joining is still catching up, and does not count towards a majority.
const (
	Leader      Role = "leader"
	Follower    Role = "follower"
	Joining     Role = "joining"
	Unreachable Role = "unreachable"
)

// Member is one of a cluster's masters.
type Member struct {
	// Address is where agents connect to it, and Peer where the other masters do.
	Address string `json:"address"`
	Peer    string `json:"peer,omitempty"`
	Role    Role   `json:"role"`
	// Lag is how many entries of the log it is behind the one that is furthest on. It, Host and Version are
	// unknown of one that is Unreachable.
	Lag     uint64 `json:"lag"`
	Host    string `json:"host,omitempty"`
	Version string `json:"version,omitempty"`
	// Trouble says what is wrong with its disk.
	Trouble string `json:"trouble,omitempty"`
}

// MemberRef names a master by either of its addresses.
type MemberRef struct {
	Address string `json:"address"`
}

// Invitation is all that a new master needs in order to join. Key is the cluster's secret.
type Invitation struct {
	Key   string `json:"key"`
	Group string `json:"group"`
	Peer  string `json:"peer"`
}

// Members lists the masters. A master answers this even when none leads.
func (c *Client) Members(ctx context.Context) ([]Member, error) {
	return call[[]Member](ctx, c, "members", nil, nil)
}

// RemoveMember, like MasterToken, is for administrators on a master's host.
func (c *Client) RemoveMember(ctx context.Context, member MemberRef) (MemberRef, error) {
	return call[MemberRef](ctx, c, "members/remove", nil, member)
}

// MasterToken returns a token with which further masters join.
func (c *Client) MasterToken(ctx context.Context) (Token, error) {
	return call[Token](ctx, c, "tokens/master", nil, struct{}{})
}

// Invite is for one who has connected with a master's token.
func (c *Client) Invite(ctx context.Context) (Invitation, error) {
	return call[Invitation](ctx, c, "members/invite", nil, struct{}{})
}
