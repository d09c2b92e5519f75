package replica

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/hashicorp/raft"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/storage"
)

// Invite returns what a new member needs. A master that is alone first founds a group, while it serves.
func (t *Term) Invite() (api.Invitation, error) {
	m := t.member
	m.founding.Lock()
	defer m.founding.Unlock()
	if m.group.Load() == nil {
		if err := t.found(); err != nil {
			return api.Invitation{}, fmt.Errorf("founding a group: %w", err)
		}
	}
	key, err := m.Authority.MarshalText()
	g := m.group.Load()
	return api.Invitation{Key: string(key), Group: g.Group, Peer: g.Peer}, err
}

func (t *Term) found() error {
	m := t.member
	g, err := m.newGroup(identity{ID: newID(m.Address), Group: rand.Text()})
	if err != nil {
		return err
	}
	if err = g.start(); err == nil {
		err = g.raft.BootstrapCluster(raft.Configuration{
			Servers: []raft.Server{{ID: g.ID, Address: raft.ServerAddress(g.Peer)}},
		}).Error()
	}
	if err == nil && !g.await(t.ctx, g.leads) {
		err = t.ctx.Err()
	}
	// From the first entry on, the store is whole only together with the journal.
	if err == nil {
		err = g.write(m.Dir)
	}
	if err != nil {
		return errors.Join(err, g.close(), os.RemoveAll(raftDir(m.Dir)))
	}
	t.Store.Replicate(t.proposer(g))
	g.serve()
	m.Log.Info("ready for further masters", "peer", g.Peer)
	// With an entry in it, neither the store nor a copy passes for a single master's.
	return t.Store.SetNote("group", []byte(g.Group))
}

// CheckVacant refuses a folder whose store would be lost by joining. A copy of a group's is no loss.
func CheckVacant(dir string, opts storage.Options) error {
	m := New(context.Background(), Options{Dir: dir, Storage: opts, Log: opts.Log})
	defer m.fail(nil)
	if _, err := os.Stat(m.machine.dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	err := m.machine.open(true)
	if err == nil && m.machine.store.Applied() == 0 {
		err = fmt.Errorf(
			"%s holds a cluster of its own; leave out --join to run that, or name another folder with --dir", dir)
	}
	return errors.Join(err, m.machine.close())
}

// join may be cut short at any point, and begun again under a new name.
func (m *Member) join() error {
	g, err := m.newGroup(identity{ID: newID(m.Address), Group: m.Invitation.Group})
	if err != nil {
		return err
	}
	if err = g.fetchStore(m.Invitation.Peer); err == nil {
		err = g.peers.call(m.life, m.Invitation.Peer, admitPath, g.identity, nil)
	}
	if err == nil {
		err = g.write(m.Dir)
	}
	if err == nil {
		err = g.start()
	}
	if err != nil {
		return errors.Join(fmt.Errorf("joining: %w", err), g.close())
	}
	g.serve()
	return nil
}

// admit adds a member that does not vote until it has caught up. It takes the place of any
// that had one of its addresses.
func (g *group) admit(ctx context.Context, who identity) error {
	g.changing.Lock()
	defer g.changing.Unlock()
	if leader, _ := g.raft.LeaderWithID(); !g.leads() && leader != "" {
		return g.peers.call(ctx, string(leader), admitPath, who, nil)
	}
	// Its raft is not running yet, so this is all that tells whether the others could reach it.
	conn, err := g.peers.dial(ctx, who.Peer, asking)
	if err != nil {
		return fmt.Errorf("the leader cannot reach this master at %s: %w; see --advertise and --peer-listen", who.Peer,
			err)
	}
	_ = conn.Close() // nothing was written
	all := g.survey(ctx)
	for _, old := range slices.Clone(all) {
		if addressIn(old.ID) != addressIn(who.ID) && string(old.Address) != who.Peer {
			continue
		} else if old.standing != nil {
			return fmt.Errorf("a master is running at %s already; give this one another address", addressIn(old.ID))
		} else if err := g.drop(ctx, old, all); err != nil {
			return err
		}
	}
	g.member.Log.Info("a master is joining", "master", addressIn(who.ID))
	return wait(ctx, func() error { return g.raft.AddNonvoter(who.ID, raft.ServerAddress(who.Peer), 0, 0).Error() })
}
