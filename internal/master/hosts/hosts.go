// Package hosts is the master's side of its sessions with agents: it takes
// their reports to the core, and the core's orders to them.
//
// Each session decodes and encodes on goroutines of its own, so one slow host
// holds up nobody else.
package hosts

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/scoria-sched/scoria/internal/master/pipeline"
	"github.com/scoria-sched/scoria/internal/sys/mailbox"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/transport"
)

// Pipeline is the way to the core, as pipeline.Pipeline is.
type Pipeline interface {
	Post(ctx context.Context, decide func(*scheduler.Cluster), then func()) error
}

// Hosts holds the sessions.
type Hosts struct {
	pipeline Pipeline
	blobs    *blobCache
	master   model.HostName
	log      *slog.Logger

	mu     sync.Mutex
	lastID model.SessionID
	byID   map[model.SessionID]*session
	byName map[model.HostName]*session
	// newest has when each host's latest session was opened, even once it has ended.
	newest map[model.HostName]uint64
	// joined has the sessions that the core has taken in. They get the settings, each with its part of the plan.
	joined   map[*session]bool
	settings model.Settings
	elims    *elimPlan
}

// New returns the Hosts of a master, which fetch scripts and environments with blob.
func New(p Pipeline, blob func(model.Digest) ([]byte, error), master model.HostName, log *slog.Logger) *Hosts {
	return &Hosts{
		pipeline: p, blobs: &blobCache{load: blob}, master: master, log: log,
		byID: map[model.SessionID]*session{}, byName: map[model.HostName]*session{},
		newest: map[model.HostName]uint64{},
		joined: map[*session]bool{}, elims: newElimPlan(&model.Config{}, master),
	}
}

// Serve serves sessions until ctx ends, and returns when all have ended.
func (h *Hosts) Serve(ctx context.Context, sessions <-chan *transport.HostSession) {
	var serving sync.WaitGroup
	defer serving.Wait()
	for {
		select {
		case link := <-sessions:
			serving.Go(func() {
				defer context.AfterFunc(ctx, func() { link.Close(pipeline.ErrStopped.Error()) })()
				err := h.serve(ctx, link)
				link.Close(err.Error())
				if ctx.Err() == nil {
					h.log.Info("host left", "host", link.From.Host, "reason", err)
				}
			})
		case <-ctx.Done():
			return
		}
	}
}

// serve returns why the session ended.
func (h *Hosts) serve(ctx context.Context, link *transport.HostSession) error {
	first, err := link.Receive()
	if err != nil {
		return err
	}
	if first.Host == nil || first.Host.Slots < 0 || first.Host.Slots > model.MaxHostSlots || first.Host.GPUs < 0 ||
		len(first.Host.GPUModels) > model.MaxHostGPUs {
		return errors.New("the agent did not describe its host properly")
	}
	// Who the host is, and whom it may serve, is for its token to say.
	info := *first.Host
	info.Name = link.From.Host
	if link.From.OnlyUser != "" {
		info.OnlyUser = link.From.OnlyUser
	}
	s, err := h.register(link, info)
	if err != nil {
		return err
	}
	defer h.unregister(s)
	return s.run(ctx, h, first)
}

// register waits for the host's earlier session to end, so that the core sees
// the two in order. One that a later one has overtaken is refused: its first
// update knows nothing of the runs that have begun since.
func (h *Hosts) register(link *transport.HostSession, info model.Host) (*session, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for earlier := h.byName[info.Name]; earlier != nil &&
		earlier.link.Opened < link.Opened; earlier = h.byName[info.Name] {
		if earlier.info.Journal != info.Journal {
			return nil, transport.ErrNameInUse
		}
		h.mu.Unlock()
		earlier.link.Close("the host has begun a new session")
		<-earlier.ended
		h.mu.Lock()
	}
	if link.Opened < h.newest[info.Name] {
		return nil, errors.New("the host has begun a newer session")
	}
	h.lastID++
	h.newest[info.Name] = link.Opened
	s := &session{id: h.lastID, link: link, info: info, ended: make(chan struct{}), orders: mailbox.New[model.Order]()}
	s.orders.Spares = &spareOrders
	s.reminder = time.AfterFunc(ackDelay, func() { s.orders.Put() })
	h.byID[s.id], h.byName[info.Name] = s, s
	return s, nil
}

func (h *Hosts) unregister(s *session) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.byID, s.id)
	delete(h.byName, s.info.Name)
	delete(h.joined, s)
	if h.elims.leave(s) {
		h.tell(h.elims.fill(h.sessions())...)
	}
	close(s.ended)
}

// Send queues orders for their sessions, without waiting.
func (h *Hosts) Send(orders []model.Order) {
	if len(orders) == 0 {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	// No session is woken before it has all its orders, so that they leave in one message.
	var sent []*session
	for len(orders) > 0 {
		id := orders[0].Session
		count := 1
		for count < len(orders) && orders[count].Session == id {
			count++
		}
		if s := h.byID[id]; s != nil {
			s.stow(orders[:count])
			sent = append(sent, s)
		}
		orders = orders[count:]
	}
	for _, s := range sent {
		s.orders.Put()
	}
}

// Configure tells every host of a new configuration, without waiting.
func (h *Hosts) Configure(config *model.Config) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.configure(config)
}

func (h *Hosts) configure(config *model.Config) {
	h.settings = model.Settings{
		Cluster: config.Cluster, TerminateInterval: config.TerminateInterval, ClientFiles: config.ClientFiles,
		ServerDir: config.ServerDir, Execution: config.Execution(),
	}
	all := h.sessions()
	h.elims = newElimPlan(config, h.master)
	h.elims.fill(all)
	h.tell(all...)
}

// welcome gives the settings to a host that has joined under a configuration, unless it has left already.
func (h *Hosts) welcome(s *session, config *model.Config) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if config != h.elims.config {
		h.configure(config)
	}
	if h.byID[s.id] == s {
		h.joined[s] = true
		h.tell(append(h.elims.offer(s), s)...)
	}
}

func (h *Hosts) findOtherReporters(s *session, resources []model.ResourceName) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.tell(h.elims.handOver(s, resources, h.sessions)...)
}

func (h *Hosts) sessions() []*session { return slices.Collect(maps.Keys(h.joined)) }

func (h *Hosts) tell(sessions ...*session) {
	for _, s := range sessions {
		settings := h.settings
		h.elims.tell(s, &settings)
		s.settings.Store(&settings)
		s.orders.Put()
	}
}
