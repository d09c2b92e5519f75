// Package replica keeps a master's store, alone or as one of several alike, and says when the master may write to it.
//
// A member that is alone writes to its store directly, and none of the rest runs. In a
// group, each write goes into Raft's log, in pieces if it is large, and every member applies it to its own store.
// A follower also applies each round to a core, so that it can lead with no replay.
//
// Safety does not rest on knowing who leads. A Term begins with an entry that opens a new
// epoch, and every store passes over the entries of an earlier one. So a master that has been
// deposed can commit nothing, and its pipeline lets nothing out that it has not committed.
//
// In the master's folder:
//
//	store/            the store
//	store.next/       a whole copy of the leader's, about to take its place
//	raft/member.json  who this member is; it exists once the group has counted it in
//	raft/journal/     Raft's log and votes
//	raft/snapshots/   how far the store is known to be synced
package replica

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
	"github.com/scoria-sched/scoria/storage"
	"github.com/scoria-sched/scoria/transport"
)

// Options configure New.
type Options struct {
	// Dir is the master's private folder, which the caller has locked.
	Dir       string
	Storage   storage.Options
	Authority *transport.Authority
	// Host is the machine's name, and Address where agents reach this master.
	Host, Address string
	// ListenPeers is called only if there are to be several masters. It returns the address that they are to dial.
	ListenPeers func() (listener net.Listener, address string, err error)
	// Invitation, if set, has it join a group.
	Invitation *api.Invitation
	// Joiner says that it was started in order to be one of several. Any other is alone again
	// when it starts as the only member.
	Joiner bool
	// Configuration returns what another member gets from ConfigurationOf.
	Configuration func() ([]byte, error)
	// Changed is told each new View, once there is a group.
	Changed func(View)
	Log     *slog.Logger
}

// View is what a member knows of its group.
type View struct {
	// Masters has every member's address for agents, in order.
	Masters []string
	// Leader is the peer address of the member that leads, unless that is this one or is not known.
	// A member that has no vote yet is not told, so that it is not taken to be ready.
	Leader string
}

// Member is one master's part. It is safe for concurrent use.
type Member struct {
	Options
	machine   machine
	forwarded *muxListener
	// life ends with Run, and fail ends Run.
	life context.Context
	fail context.CancelCauseFunc

	founding sync.Mutex
	group    atomic.Pointer[group] // nil while it is alone
}

// New opens nothing yet. The member lives until ctx ends.
func New(ctx context.Context, opts Options) *Member {
	m := &Member{Options: opts, forwarded: newMuxListener()}
	m.life, m.fail = context.WithCancelCause(ctx)
	m.Storage.Replica = true
	m.Storage.Log = opts.Log
	m.Storage.Abandon = m.life.Done()
	m.Storage.Reserve = filepath.Join(opts.Dir, "store.reserve")
	m.machine.dir = filepath.Join(opts.Dir, "store")
	m.machine.options = m.Storage
	m.machine.fail = m.fail
	return m
}

// Run calls lead for each Term that this master leads, with a context that ends with the term.
// Lead must by then have stopped all that uses the store. An error of its own ends Run.
func (m *Member) Run(lead func(context.Context, *Term) error) (err error) {
	defer func() {
		if g := m.group.Load(); g != nil {
			g.handOver()
			err = errors.Join(err, g.close())
		}
		if cause := context.Cause(m.life); errors.As(cause, new(failure)) {
			err = errors.Join(cause, err)
		}
		m.fail(nil)
		err = errors.Join(err, m.machine.close())
	}()
	for err = m.open(); err == nil && m.life.Err() == nil; {
		if g := m.group.Load(); g == nil || g.await(m.life, g.leads) {
			err = m.runTerm(lead)
		}
	}
	if m.life.Err() != nil {
		return nil // whatever went wrong came of stopping
	}
	return err
}

// failure tells the causes with which a member ends its own life from its owner's.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func (m *Member) open() error {
	who, err := readIdentity(m.Dir)
	if err != nil {
		return err
	}
	if who == nil && m.Invitation != nil {
		return m.join()
	}
	start := time.Now()
	if err := m.machine.open(who != nil); err != nil {
		return err
	}
	if who == nil && m.machine.store.Applied() > 0 {
		return fmt.Errorf(
			`the store in %s was one of several masters'; start with --join and --token-file, or see "scoria members recover --help"`, m.Dir)
	}
	if err := m.machine.rebuild(); err != nil {
		return err
	}
	m.Log.Info("state recovered", "jobs_and_runs", m.machine.standby.Core.LiveCount(), "took",
		time.Since(start).Round(time.Millisecond))
	if who == nil {
		return nil
	}
	return m.resume(*who)
}

// Note returns one of the store's, as far as this member has got. Lead must use its Term's store instead.
func (m *Member) Note(name string) (note []byte, err error) {
	err = m.machine.hold(func(store *storage.Store) (err error) {
		note, err = store.Note(name)
		return err
	})
	return note, err
}

// Forwarded yields the connections that other members make with DialLeader.
func (m *Member) Forwarded() net.Listener { return m.forwarded }

// DialLeader connects to the Forwarded of a View's Leader.
func (m *Member) DialLeader(ctx context.Context, peer string) (net.Conn, error) {
	return m.group.Load().peers.dial(ctx, peer, forwarding)
}

// Peer returns the address at which other members reach this one, or "" while it is alone.
func (m *Member) Peer() string {
	if g := m.group.Load(); g != nil {
		return g.Peer
	}
	return ""
}

// ConfigurationOf asks the member with that Peer address for its Configuration.
func (m *Member) ConfigurationOf(ctx context.Context, peer string) (data []byte, err error) {
	// The caller keeps others from reconfiguring, and nothing tells it that the member has gone silent.
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	err = m.group.Load().peers.call(ctx, peer, configurationPath, nil, &data)
	return data, err
}

// identity is who a member is, for as long as it keeps its folder.
type identity struct {
	// ID is its address for agents, a space, and a part that no member has had before: one that has
	// lost its disk has forgotten its votes, and must come back as another.
	ID raft.ServerID `json:"id"`
	// Peer is where the other members reach it.
	Peer string `json:"peer"`
	// Group keeps out the members from before a recovery or a restore, who have the same key.
	Group string `json:"group"`
}

func newID(address string) raft.ServerID { return raft.ServerID(address + " " + rand.Text()[:13]) }

func addressIn(id raft.ServerID) string {
	address, _, _ := strings.Cut(string(id), " ")
	return address
}

func raftDir(dir string) string { return filepath.Join(dir, "raft") }

func identityPath(dir string) string { return filepath.Join(raftDir(dir), "member.json") }

// IsMember reports whether the master with that private folder has joined or founded a group.
func IsMember(dir string) bool {
	_, err := os.Stat(identityPath(dir))
	return !errors.Is(err, fs.ErrNotExist)
}

// readIdentity returns nil if the master is no member.
func readIdentity(dir string) (*identity, error) {
	who := new(identity)
	switch data, err := os.ReadFile(identityPath(dir)); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case json.Unmarshal(data, who) != nil || who.ID == "":
		return nil, lostPart(dir, fmt.Errorf("%s is damaged", identityPath(dir)))
	}
	return who, nil
}

func (who identity) write(dir string) error {
	data, _ := json.Marshal(who) // it is plain data
	return errors.Join(statedir.WriteFile(identityPath(dir), data, 0o600), statedir.SyncDir(dir))
}
