package replica

import (
	"context"
	"crypto/tls"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/storage"
	"github.com/scoria-sched/scoria/transport"
)

func TestMain(m *testing.M) {
	snapshotAfter = 4
	keptEntries = 4
	snapshotEvery = 20 * time.Millisecond
	holdAfterCopy = 0
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never came about that " + what)
		}
	}
}

// counters is a group whose leader, while it may, counts up: a round for each number.
type counters struct {
	t         *testing.T
	authority *transport.Authority
	// upTo is where counting pauses, and acknowledged the last number that was committed.
	upTo, acknowledged atomic.Uint64
	term               atomic.Pointer[Term]
	// scripts, if set, go with each round.
	scripts atomic.Pointer[[]model.Blob]
}

type counter struct {
	*Member
	dir, peer string
	copies    atomic.Int32
	stop      func() error
	// disk is locked to make it hang.
	disk sync.RWMutex
}

func (n *counter) hang(op errorfs.Op) error {
	if op.Kind == errorfs.OpFileWrite {
		n.disk.RLock()
		defer n.disk.RUnlock()
	}
	return nil
}

func (n *counter) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "the copy is in place") {
		n.copies.Add(1)
	}
	return len(line), nil
}

func (c *counters) lead(ctx context.Context, term *Term) error {
	last, least := uint64(term.Core.UsedIDs().Last), c.acknowledged.Load()
	if err := term.Store.Confirm(); err == nil && last < least {
		c.t.Errorf("a leader begins at %d, though %d was acknowledged", last, least)
	}
	for c.term.Store(term); ctx.Err() == nil; {
		if last >= c.upTo.Load() {
			c.acknowledged.Store(last)
			time.Sleep(time.Millisecond)
			continue
		}
		last++
		round := model.Round{Records: []model.Record{{At: 1, Event: model.JobIDsUsed{Last: model.JobID(last)}}}}
		if scripts := c.scripts.Load(); scripts != nil {
			round.Blobs = *scripts
		}
		if err := term.Store.Append(round)(); err != nil {
			return err
		}
		c.acknowledged.Store(last)
	}
	return nil
}

func (c *counters) count(more uint64) {
	target := c.upTo.Add(more)
	await(c.t, "the leader counted on", func() bool { return c.acknowledged.Load() == target })
}

func (c *counters) start(n *counter, invitation *api.Invitation) *counter {
	if n == nil {
		n = &counter{dir: c.t.TempDir(), peer: "127.0.0.1:0"}
	}
	ctx, cancel := context.WithCancel(context.Background())
	n.Member = New(ctx, Options{
		Storage: storage.Options{FS: errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(n.hang))},
		Dir:     n.dir, Authority: c.authority, Address: filepath.Base(n.dir), Invitation: invitation,
		Joiner: invitation != nil,
		Log:    slog.New(slog.NewTextHandler(n, nil)), Changed: func(View) {},
		ListenPeers: func() (net.Listener, string, error) {
			listener := must(net.Listen("tcp", n.peer))
			n.peer = listener.Addr().String()
			return listener, n.peer, nil
		},
	})
	ended := make(chan error, 1)
	go func(m *Member) { ended <- m.Run(c.lead) }(n.Member)
	stop := sync.OnceValue(func() error {
		cancel()
		return <-ended
	})
	n.stop = stop
	c.t.Cleanup(func() {
		if err := stop(); err != nil && !strings.Contains(err.Error(), "has been removed") {
			c.t.Error(err)
		}
	})
	return n
}

func (c *counters) awaitVote(n *counter) {
	await(c.t, "it has caught up", func() bool {
		for _, m := range n.Members(c.t.Context()) {
			if m.Address == n.Address && m.Peer != "" {
				return m.Role != api.Joining && m.Lag == 0
			}
		}
		return false
	})
}

// grow makes three of one, which counts all the while.
func grow(t *testing.T) (*counters, []*counter) {
	c := &counters{t: t, authority: must(transport.NewAuthority())}
	all := []*counter{c.start(nil, nil)}
	c.count(20)
	c.upTo.Add(200)
	invitation := must(c.term.Load().Invite())
	for range 2 {
		n := c.start(nil, &invitation)
		c.awaitVote(n)
		all = append(all, n)
	}
	c.count(20)
	return c, all
}

func TestAMemberThatWasLongAwayCatchesUpFromACopyAndLeads(t *testing.T) {
	t.Parallel()
	c, all := grow(t)
	away := all[2]
	must(0, away.stop())
	left := away.machine.reached.Load()
	copies := away.copies.Load()
	await(t, "the others have cut their logs", func() bool {
		c.count(10)
		return must(journal{all[0].group.Load().journal}.FirstIndex()) > left+20 &&
			must(journal{all[1].group.Load().journal}.FirstIndex()) > left+20
	})
	c.start(away, nil)
	c.awaitVote(away)
	await(t, "it has fetched a copy", func() bool { return away.copies.Load() > copies })
	for _, n := range all[:2] {
		await(t, "another was removed", func() bool {
			return n.life.Err() != nil ||
				c.term.Load().member.group.Load().leads() && c.term.Load().Remove(t.Context(), n.Address) == nil
		})
		await(t, "it has stopped", func() bool { return n.life.Err() != nil })
		c.count(5)
	}
	if c.term.Load().member != away.Member {
		t.Error("it does not lead")
	}
}

func TestALeaderWhoseDiskHangsIsReplaced(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits out Raft's timeouts")
	}
	t.Parallel()
	c, all := grow(t)
	leader := all[slices.IndexFunc(all, func(n *counter) bool { return n.Member == c.term.Load().member })]
	leader.disk.Lock()
	defer leader.disk.Unlock()
	c.count(5)
	await(t, "it tells of its trouble", func() bool {
		return slices.ContainsFunc(leader.Members(t.Context()), func(m api.Member) bool {
			return m.Trouble == errStuck.Error()
		})
	})
}

func TestTheOnlyMemberStartsAloneAgain(t *testing.T) {
	t.Parallel()
	c := &counters{t: t, authority: must(transport.NewAuthority())}
	n := c.start(nil, nil)
	for range 2 {
		c.count(5)
		must(c.term.Load().Invite())
		c.count(5)
		must(0, n.stop())
		n.peer = "127.0.0.1:0"
		c.start(n, nil)
		c.count(5)
		if IsMember(n.dir) {
			t.Fatal("it is still a member")
		}
	}
}

func TestAllMayStopAtOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits out Raft's timeouts")
	}
	t.Parallel()
	c, all := grow(t)
	for _, n := range all {
		must(0, n.stop())
	}
	for _, n := range all[1:] {
		c.start(n, nil)
	}
	c.count(5)
}

func TestAMemberThatHasLostPartOfItsFolderDoesNotStart(t *testing.T) {
	t.Parallel()
	c, all := grow(t)
	for i, part := range []string{"store", "raft/journal", "raft"} {
		must(0, all[i].stop())
		must(0, os.RemoveAll(filepath.Join(all[i].dir, part)))
		all[i].Invitation = nil
		if err := New(t.Context(), all[i].Options).Run(c.lead); err == nil ||
			!strings.Contains(err.Error(), "with --join") {
			t.Errorf("without %s: %v", part, err)
		}
	}
}

func TestOnlyMembersOfTheGroupAreHeard(t *testing.T) {
	t.Parallel()
	c, all := grow(t)
	g := all[0].group.Load()
	anonymous, foreign := must(c.authority.PeerTLS()), must(c.authority.PeerTLS())
	anonymous.Certificates = nil
	foreign.Certificates = must(must(transport.NewAuthority()).PeerTLS()).Certificates
	foreign.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		return &foreign.Certificates[0], nil
	}
	ask := func(security *tls.Config, group string) error {
		body, err := newPeers(t.Context(), security, group, nil).open(t.Context(), g.Peer, storePath, nil)
		if err == nil {
			defer body.Close()
			_, err = io.Copy(io.Discard, body)
		}
		return err
	}
	must(0, ask(must(c.authority.PeerTLS()), g.Group))
	for who, err := range map[string]error{
		"one with no certificate": ask(anonymous, g.Group), "another cluster's master": ask(foreign, g.Group),
		"one from before a recovery": ask(must(c.authority.PeerTLS()), "other"),
	} {
		if err == nil {
			t.Errorf("%s got the store", who)
		}
	}
}
