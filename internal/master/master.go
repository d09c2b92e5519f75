// Package master puts a cluster's master together.
//
// For as long as it runs, a master has a store, a port for agents and a front end for the API. For each
// term that it leads, it also has the core in its pipeline, the sessions with agents, and the API's
// routes. A single master has one term; one of several spends the rest of its time following.
package master

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/replica"
	"github.com/scoria-sched/scoria/internal/provider"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
	"github.com/scoria-sched/scoria/storage"
	"github.com/scoria-sched/scoria/transport"
)

// Options configure Run.
type Options struct {
	Dir statedir.Dir
	// Conf is the configuration folder. If empty it is in Dir, and written at first start.
	Conf string
	// Name is the name of the master's host.
	Name string
	// Listen is the address for agents, HTTP that of the dashboard and the API, and PeerListen that for other masters,
	// which is by default on the host of Listen. A port of 0 is chosen once and then kept.
	Listen, HTTP, PeerListen string
	// Certificate, if set, has its Leaf. With it, HTTP takes TLS and a token.
	Certificate *tls.Certificate
	// Advertise is the address that agents are told to use, if not Listen.
	Advertise string
	// Join has the addresses of masters, and TokenFile names a token of theirs. Both are
	// needed only until it has joined.
	Join      []string
	TokenFile string
	Log       *slog.Logger

	// Providers finds what launches a pool's hosts. Without it, none are launched.
	Providers func(program string) provider.Provider

	// Storage and CheckpointAfter may be left zero.
	Storage         storage.Options
	CheckpointAfter int

	// Prepare, if set, is called when agents can join, with a context that lasts as
	// long as the master. Commands are answered only once it has returned.
	Prepare func(ctx context.Context, address string, authority *transport.Authority) error
}

// The files in the master's private folder, beside those of package replica.
const (
	authorityFile = "authority.pem"
	listenFile    = "listen"
	httpFile      = "http"
	peerFile      = "peer"
	mirroredFile  = "mirrored.json"
)

// master is what outlasts a term.
type master struct {
	Options
	authority *transport.Authority
	member    *replica.Member
	agents    *transport.Port
	frontend  *frontend
	// address is what agents are told to use, and masters has all masters', once there are several.
	address string
	masters atomic.Pointer[[]string]
	grouped chan struct{} // closed by the first View
}

// Run runs a master until ctx ends, or it can no longer make its work durable.
func Run(ctx context.Context, opts Options) error {
	if err := opts.checkAddresses(); err != nil {
		return err
	}
	unlock, err := statedir.Lock(opts.Dir.Path("master"))
	if errors.Is(err, statedir.ErrLocked) {
		return fmt.Errorf("another master is running in %s; stop it first, or name another folder with --dir", opts.Dir)
	} else if err != nil {
		return err
	}
	defer unlock()
	commands, err := statedir.Listen(opts.Dir.Path(api.MasterSocket))
	if err != nil {
		return err
	}
	defer commands.Close()
	opts.Storage.Stalls = new(atomic.Int32)
	opts.Storage.Log = opts.Log
	m := &master{Options: opts, grouped: make(chan struct{})}
	invitation, err := m.obtainKey(ctx)
	if err != nil || ctx.Err() != nil {
		return err
	}
	err = m.listenForAgents()
	if m.agents != nil { // it may be open though its number could not be noted
		defer m.agents.Close()
	}
	if err != nil {
		return err
	}
	public, dashboard, err := m.listenForBrowsers()
	if err != nil {
		return err
	}
	defer public.Close()

	group, running := errgroup.WithContext(ctx)
	m.member = replica.New(running, replica.Options{
		Dir: m.Dir.Path("master"), Storage: m.Storage, Authority: m.authority, Invitation: invitation,
		Joiner: len(m.Join) > 0, Log: m.Log,
		Host: m.Name, Address: dialable(m.address), ListenPeers: m.listenForPeers, Configuration: m.readOwnFiles,
		Changed: m.applyView,
	})
	m.frontend = &frontend{master: m, dashboard: dashboard, closed: true, changed: make(chan struct{})}
	group.Go(func() error { return m.member.Run(m.lead) })
	group.Go(func() error { return m.frontend.serve(running, commands, public) })
	group.Go(func() error {
		m.mirrorConfiguration(running)
		return nil
	})
	group.Go(func() error {
		if m.Prepare != nil && m.frontend.awaitLeader(running) {
			if err := m.Prepare(running, m.agents.Address(), m.authority); running.Err() != nil {
				return nil
			} else if err != nil {
				return err
			}
		}
		if m.frontend.open(running) {
			m.Log.Info("master ready", "dir", m.Dir, "listen", m.address, "dashboard", dashboard)
		}
		return nil
	})
	return group.Wait()
}

func (m *master) applyView(view replica.View) {
	if m.masters.Swap(&view.Masters) == nil {
		close(m.grouped)
	}
	m.agents.SetMasters(m.member.Address, view.Masters)
	m.frontend.follow(view.Leader)
}

// addresses returns where agents are to connect.
func (m *master) addresses() []string {
	if all := m.masters.Load(); all != nil {
		return *all
	}
	return []string{m.address}
}

func (m *master) confFolder() string { return cmp.Or(m.Conf, m.Dir.Conf()) }
