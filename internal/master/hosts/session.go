package hosts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/scoria-sched/scoria/internal/sys/mailbox"
	"github.com/scoria-sched/scoria/internal/sys/spare"
	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/transport"
)

// ackDelay lets the word that results are durable wait for orders to ride on. It is brief, since a busy host
// holds back its next ends for that word.
const ackDelay = 10 * time.Millisecond

var spareOrders spare.Slices[model.Order]

type session struct {
	id    model.SessionID
	link  *transport.HostSession
	info  model.Host
	ended chan struct{}
	// refusal is set, with the core, if that would not have the host.
	refusal error

	orders   *mailbox.Box[model.Order]
	settings atomic.Pointer[model.Settings] // to be sent
	// recorded counts the updates that are durable, and owed says that the agent
	// waits to hear of one, to drop the results in it.
	recorded atomic.Uint64
	owed     atomic.Bool
	// reminder rings when no order has come for that word to ride on.
	reminder *time.Timer
}

func (s *session) stow(orders []model.Order) {
	// No host that keeps up has more than a start and a signal waiting for each slot.
	if s.orders.Stow(orders...) > 2*model.MaxHostSlots {
		s.link.Close("the host is too far behind with its orders")
	}
}

// run returns why the session ended.
func (s *session) run(ctx context.Context, h *Hosts, first model.Update) error {
	p := h.pipeline
	var config *model.Config
	join := func(c *scheduler.Cluster) {
		config = c.Config()
		s.refusal = c.Join(s.id, s.info, first.Reports)
		if s.refusal == nil {
			c.Observe(s.info.Name, first.Load, first.Health)
		}
	}
	joined := func() {
		if s.refusal != nil {
			s.link.Close(s.refusal.Error())
			return
		}
		h.log.Info("host joined", "host", s.info.Name, "slots", s.info.Slots)
		s.record(first.Reports)
		h.welcome(s, config)
	}
	if err := p.Post(ctx, join, joined); err != nil {
		return err
	}
	writing, stopWriting := context.WithCancel(ctx)
	var writer sync.WaitGroup
	writer.Go(func() { s.link.Close(s.write(writing, h.blobs.get).Error()) })
	ended := s.read(ctx, h)
	s.link.Close(ended.Error())
	stopWriting()
	writer.Wait()
	why := fmt.Sprintf("%.200v", ended) // it may quote the agent
	return errors.Join(ended, p.Post(ctx, func(c *scheduler.Cluster) { c.Leave(s.info.Name, s.id, why) }, nil))
}

func (s *session) read(ctx context.Context, h *Hosts) error {
	for {
		update, err := s.link.Receive()
		if err != nil {
			return err
		}
		report := func(c *scheduler.Cluster) {
			if s.refusal == nil {
				c.Report(s.info.Name, update.Reports)
				c.Observe(s.info.Name, update.Load, update.Health)
				c.AskForSuccessors(s.info.Name, update.Successors)
			}
		}
		if update.Load != nil && len(update.Load.Unreported) > 0 {
			h.findOtherReporters(s, update.Load.Unreported)
		}
		recorded := func() {
			s.record(update.Reports)
			wire.SpareReports.Put(update.Reports)
		}
		if err := h.pipeline.Post(ctx, report, recorded); err != nil {
			return err
		}
	}
}

// record notes that the next update is durable.
func (s *session) record(reports []model.Report) {
	s.recorded.Add(1)
	if slices.ContainsFunc(reports, func(r model.Report) bool { return r.Ended() }) && !s.owed.Swap(true) {
		s.reminder.Reset(ackDelay)
	}
}

func (s *session) write(ctx context.Context, blob func(model.Digest) ([]byte, error)) error {
	for {
		select {
		case <-s.orders.Ready():
		case <-ctx.Done():
			return ctx.Err()
		}
		s.reminder.Stop()
		// Settings are read after the orders, so none goes out ahead of those it followed.
		owed := s.owed.Swap(false)
		d := model.Dispatch{Orders: s.orders.Take(), Settings: s.settings.Swap(nil), Recorded: s.recorded.Load()}
		if len(d.Orders) == 0 && d.Settings == nil && !owed {
			continue
		}
		if err := s.link.Send(d, blob); err != nil {
			return err
		}
		spareOrders.Put(d.Orders)
	}
}

const blobCacheBytes = 16 << 20

// blobCache keeps the scripts and environments that were last sent: the next
// host to ask mostly wants the same. They are named by content, so none goes stale.
type blobCache struct {
	load func(model.Digest) ([]byte, error)

	mu    sync.Mutex
	blobs map[model.Digest][]byte
	bytes int
}

func (c *blobCache) get(digest model.Digest) ([]byte, error) {
	c.mu.Lock()
	data := c.blobs[digest]
	c.mu.Unlock()
	if data != nil {
		return data, nil
	}
	data, err := c.load(digest)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.blobs == nil || c.bytes > blobCacheBytes {
		c.blobs = map[model.Digest][]byte{}
		c.bytes = 0
	}
	c.blobs[digest] = data
	c.bytes += len(digest) + len(data)
	return data, nil
}
