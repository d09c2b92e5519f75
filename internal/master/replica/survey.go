package replica

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"github.com/scoria-sched/scoria/api"
)

// standing is what a member says of itself.
type standing struct {
	ID      raft.ServerID   `json:"id"`
	Host    string          `json:"host"`
	Version string          `json:"version"`
	Leads   bool            `json:"leads"`
	Term    uint64          `json:"term"`
	Reached uint64          `json:"reached"`
	Trouble string          `json:"trouble"`
	Members []raft.ServerID `json:"members"`
}

func (g *group) standing() *standing {
	s := &standing{
		ID: g.ID, Host: g.member.Host, Version: api.Version, Leads: g.leads(), Term: g.raft.CurrentTerm(),
		Reached: g.member.machine.reached.Load(),
	}
	if err := g.trouble(); err != nil {
		s.Trouble = err.Error()
	}
	for _, server := range g.servers() {
		s.Members = append(s.Members, server.ID)
	}
	return s
}

// standingOf returns nil unless that very member answers in time.
func (g *group) standingOf(ctx context.Context, server raft.Server) *standing {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	s := new(standing)
	if g.peers.call(ctx, string(server.Address), standingPath, nil, s) != nil || s.ID != server.ID {
		return nil
	}
	return s
}

// surveyed is a member, with its standing unless it has not answered.
type surveyed struct {
	raft.Server
	standing *standing
}

func (g *group) survey(ctx context.Context) []surveyed {
	servers := g.servers()
	all := make([]surveyed, len(servers))
	var asking sync.WaitGroup
	for i, server := range servers {
		all[i].Server = server
		if server.ID == g.ID {
			all[i].standing = g.standing()
		} else {
			asking.Go(func() { all[i].standing = g.standingOf(ctx, server) })
		}
	}
	asking.Wait()
	return all
}

// findVoter returns the first other voter to answer with a standing that is fit, and waits for no further one.
func (g *group) findVoter(ctx context.Context, isFit func(*standing) bool) (voter raft.Server, found bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	others := slices.DeleteFunc(slices.Clone(g.servers()), func(s raft.Server) bool {
		return s.ID == g.ID || s.Suffrage != raft.Voter
	})
	answers := make(chan surveyed, len(others))
	for _, server := range others {
		go func() { answers <- surveyed{server, g.standingOf(ctx, server)} }()
	}
	for range others {
		answer := <-answers
		if answer.standing != nil && isFit(answer.standing) {
			return answer.Server, true
		}
	}
	return voter, false
}

// Members asks each for its standing, and so needs no leader.
func (m *Member) Members(ctx context.Context) []api.Member {
	g := m.group.Load()
	if g == nil {
		return []api.Member{{Address: m.Address, Role: api.Leader, Host: m.Host, Version: api.Version}}
	}
	all := g.survey(ctx)
	members := []api.Member{}
	var furthest, latestLeader uint64
	for _, one := range all {
		if s := one.standing; s != nil {
			furthest = max(furthest, s.Reached)
			if s.Leads {
				latestLeader = max(latestLeader, s.Term)
			}
		}
	}
	for _, one := range all {
		member := api.Member{Address: addressIn(one.ID), Peer: string(one.Address), Role: api.Unreachable}
		if s := one.standing; s != nil {
			member.Role = api.Follower
			member.Lag = furthest - s.Reached
			member.Host = s.Host
			member.Version = s.Version
			member.Trouble = s.Trouble
			if s.Leads && s.Term == latestLeader {
				member.Role = api.Leader
			} else if one.Suffrage != raft.Voter {
				member.Role = api.Joining
			}
		}
		members = append(members, member)
	}
	slices.SortFunc(members, func(a, b api.Member) int { return cmp.Compare(a.Address, b.Address) })
	return members
}

// Remove takes a member out of the group, by either of its addresses. If it is running, it stops.
func (t *Term) Remove(ctx context.Context, address string) error {
	g := t.member.group.Load()
	if g == nil && address == t.member.Address {
		return errOnlyMember
	}
	known := []string{t.member.Address}
	if g != nil {
		g.changing.Lock()
		defer g.changing.Unlock()
		all := g.survey(ctx)
		known = nil
		for _, one := range all {
			known = append(known, addressIn(one.ID))
			if address == addressIn(one.ID) || address == string(one.Address) {
				// A leader that removes itself ends the term, and with that the caller's context.
				return g.drop(t.member.life, one, all)
			}
		}
	}
	return api.Errorf(api.NoSuchMember, "%.80s: No master has that address; there are %s", address,
		strings.Join(known, ", "))
}

var errOnlyMember = api.Errorf(api.MemberNeeded, "That is the only master")

// drop refuses to leave a group that could not go on: Raft would take the change, and then be
// unable to commit it or undo it.
func (g *group) drop(ctx context.Context, gone surveyed, all []surveyed) error {
	voters, answering := 0, 0
	for _, one := range all {
		if one.ID != gone.ID && one.Suffrage == raft.Voter {
			voters++
			if one.standing != nil {
				answering++
			}
		}
	}
	if voters == 0 {
		return errOnlyMember
	} else if answering <= voters/2 {
		return api.Errorf(api.MemberNeeded,
			"Without %s only %d of %d masters would answer, which is no majority; remove those that are "+
				"unreachable first", addressIn(gone.ID), answering, voters)
	}
	if err := wait(ctx, func() error { return g.raft.RemoveServer(gone.ID, 0, 0).Error() }); err != nil {
		return api.Errorf(api.Unavailable, "Request not completed: %v", err)
	}
	g.member.Log.Info("a master has been removed", "master", addressIn(gone.ID))
	return nil
}

// tend gives those who have caught up their votes, gives up a lead that it cannot hold, or finds out that this member
// has been removed: nobody tells one that was away.
func (g *group) tend() {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for {
		mark := g.member.machine.reached.Load()
		select {
		case <-ticker.C:
		case <-g.ctx.Done():
			return
		}
		if g.leads() {
			if cause := g.trouble(); cause != nil {
				g.giveWay(cause)
			}
			g.promote(mark)
		} else if leader, _ := g.raft.LeaderWithID(); leader == "" && g.isRemoved() {
			g.member.fail(failure{
				fmt.Errorf("this master has been removed from the cluster; to have it join again, first remove %s",
					g.member.Dir),
			})
		}
	}
}

func (g *group) promote(mark uint64) {
	for _, server := range g.servers() {
		if server.Suffrage == raft.Voter {
			continue
		}
		// One that knows the members has had entries, and so can be reached by Raft.
		if s := g.standingOf(g.ctx, server); s != nil && s.Reached >= mark && slices.Contains(s.Members, s.ID) {
			g.changing.Lock()
			if slices.Contains(g.servers(), server) && wait(g.ctx, func() error {
				return g.raft.AddVoter(server.ID, server.Address, 0, 0).Error()
			}) == nil {
				g.member.Log.Info("a master has caught up, and counts towards a majority", "master",
					addressIn(server.ID))
			}
			g.changing.Unlock()
		}
	}
}

func (g *group) isRemoved() bool {
	return slices.ContainsFunc(g.survey(g.ctx), func(one surveyed) bool {
		s := one.standing
		return s != nil && s.Leads && s.Term >= g.raft.CurrentTerm() && !slices.Contains(s.Members, g.ID)
	})
}
