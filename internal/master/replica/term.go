package replica

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/raft"

	"github.com/scoria-sched/scoria/storage"
)

// errDeposed ends a term. What was being written then may yet be committed, by the next leader.
var errDeposed = errors.New("this master has lost the lead")

// Term is one spell of leading, and one epoch.
type Term struct {
	Store *storage.Store
	// State is the term's to change. It is thrown away afterwards.
	*State

	member *Member
	ctx    context.Context
	end    context.CancelFunc
}

func (m *Member) runTerm(lead func(context.Context, *Term) error) error {
	return m.machine.hold(func(store *storage.Store) error {
		t := &Term{Store: store, member: m}
		t.ctx, t.end = context.WithCancel(m.life)
		defer t.end()
		var propose storage.Proposer
		if g := m.group.Load(); g != nil {
			propose = t.proposer(g)
		}
		// Once this entry has been applied, so have all that earlier leaders committed.
		err := store.BeginEpoch(propose)
		if err == nil {
			t.State = m.machine.takeStandby()
			err = lead(t.ctx, t)
		}
		if t.ctx.Err() == nil || m.life.Err() != nil {
			return err
		} else if t.State == nil {
			return nil
		}
		m.Log.Warn("no longer leading", "epoch", store.Epoch())
		return m.machine.rebuild()
	})
}

// proposer ends the term when Raft's has ended, or when an entry is not applied.
func (t *Term) proposer(g *group) storage.Proposer {
	number := g.raft.CurrentTerm()
	go func() {
		g.await(t.ctx, func() bool { return !g.leads() || g.raft.CurrentTerm() != number })
		t.end()
	}()
	return func(entry []byte) error {
		err := wait(t.ctx, func() error { return g.splitter.commit(g.raft, entry) })
		if err != nil {
			t.end()
			return fmt.Errorf("%w: %w", errDeposed, err)
		}
		return nil
	}
}

// wait gives up on a call of Raft's, which takes no context and may be held up by whoever waits for the term to end.
func wait(ctx context.Context, call func() error) error {
	if ctx.Err() != nil {
		return raft.ErrNotLeader
	}
	done := make(chan error, 1)
	go func() { done <- call() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return raft.ErrLeadershipLost
	}
}
