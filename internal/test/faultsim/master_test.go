package faultsim_test

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/scoria-sched/scoria/internal/master/hosts"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/storage"
	"github.com/scoria-sched/scoria/transport"
)

// master is one life of the master.
type master struct {
	*world
	dice      dice
	startedAt time.Duration
	disk      *vfs.MemFS
	store     *storage.Store
	core      *scheduler.Cluster
	server    *transport.Server
	sessions  *hosts.Hosts
	stop      func()
	// assigned has the host of every run that it has had.
	assigned map[model.RunID]model.HostName

	mu       sync.Mutex
	requests []request
	alarm    model.Time
	unsynced []*round

	checkpoint *scheduler.Checkpoint
	parts      *storage.Checkpoint

	// With cutInSync set, the next sync leaves in wreck the disk as it was just before.
	outage    time.Duration
	cutInSync atomic.Pointer[vfs.CrashCloneCfg]
	wreck     *vfs.MemFS
}

type request struct {
	decide func(*scheduler.Cluster)
	then   func()
}

type round struct {
	model.Round
	orders []model.Order
	then   []func()
	commit func() error
}

// startMaster makes a new disk if there is none.
func (w *world) startMaster(disk *vfs.MemFS) {
	m := &master{
		world: w, dice: w.dice.split(), startedAt: w.now(), disk: disk, core: scheduler.New(),
		assigned: map[model.RunID]model.HostName{},
	}
	var err error
	w.outside(func() {
		if disk == nil {
			m.disk = vfs.NewCrashableMem()
		}
		if m.store, err = storage.Open("store", storage.Options{
			FS: errorfs.Wrap(m.disk, errorfs.InjectorFunc(m.onDiskOperation)), Log: quiet,
		}); err == nil {
			_, err = m.store.Replay(m.core.Replay)
		}
	})
	if err != nil {
		w.breach(1, "the store does not open: %v", err)
		return
	}
	for _, run := range liveRuns(m) {
		m.assigned[run.ID] = run.Host
	}
	w.note("master started", m.core.LiveCount())
	w.master = m
	m.server = w.network.Listen(m.store.Epoch(), []model.Credential{{}})
	m.sessions = hosts.New(m, m.blob, "master", quiet)
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { m.sessions.Serve(ctx, m.server.Sessions()) })
	m.stop = func() {
		cancel()
		m.server.Close()
		serving.Wait()
	}
	config := &model.Config{
		MaxArraySize: 100, HostGrace: grace, DefaultQueues: []model.QueueName{"q"}, Queues: []model.Queue{{Name: "q"}},
	}
	if w.flaw == hastyMaster {
		config.HostGrace /= 2
	}
	m.post(func(c *scheduler.Cluster) {
		c.Configure(config)
		c.ExpectHosts()
	}, nil)
}

func (m *master) onDiskOperation(op errorfs.Op) error {
	if op.Kind == errorfs.OpFileSyncData || op.Kind == errorfs.OpFileSync {
		if cut := m.cutInSync.Swap(nil); cut != nil {
			m.wreck = m.disk.CrashClone(*cut)
		}
	}
	return nil
}

func (m *master) blob(digest model.Digest) (data []byte, err error) {
	m.outside(func() { data, err = m.store.Blob(digest) })
	return data, err
}

// cutPower cuts the power now, or in the middle of the next sync.
func (m *master) cutPower(outage time.Duration) {
	m.outage = outage
	cut := vfs.CrashCloneCfg{UnsyncedDataPercent: 100 * m.dice.IntN(2), RNG: m.dice.split().Rand}
	if m.dice.chance(0.5) {
		m.cutInSync.Store(&cut)
		return
	}
	m.outside(func() { m.wreck = m.disk.CrashClone(cut) })
	m.die()
}

func (m *master) die() {
	m.note("master crashed", m.outage)
	m.crashMaster()
	m.after(m.outage, func() { m.startMaster(m.wreck) })
}

func (w *world) crashMaster() {
	if m := w.master; m != nil {
		w.master = nil
		m.stop()
		w.outside(func() { must(0, m.store.Close()) })
	}
}

// later is after, for as long as this master lives.
func (m *master) later(wait time.Duration, do func()) {
	m.after(wait, func() {
		if m.master == m {
			do()
		}
	})
}

// Post implements hosts.Pipeline.
func (m *master) Post(ctx context.Context, decide func(*scheduler.Cluster), then func()) error {
	if ctx.Err() == nil {
		m.post(decide, then)
	}
	return ctx.Err()
}

func (m *master) post(decide func(*scheduler.Cluster), then func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request{decide, then})
	if len(m.requests) == 1 {
		m.later(m.dice.delay(5*time.Millisecond, 300*time.Millisecond), m.decide)
	}
}

func (m *master) decide() {
	r := &round{}
	m.checker.seeSessions(m)
	m.core.Advance(model.TimeOf(time.Now()))
	for _, request := range m.requests {
		request.decide(m.core)
		if request.then != nil {
			r.then = append(r.then, request.then)
		}
	}
	m.requests = nil
	m.core.Schedule(math.MaxInt)
	r.Round, r.orders = m.core.Take()
	m.checker.checkDecisions(m, r.Records)
	if len(r.Records) > 0 {
		m.outside(func() { r.commit = m.store.Append(r.Round) })
		m.checkpointSometimes()
	}
	if m.flaw == answerBeforeSync {
		m.release(r)
		r.then = nil
		r.orders = nil
	}
	m.unsynced = append(m.unsynced, r)
	m.later(m.dice.delay(20*time.Millisecond, 2*time.Second), m.sync)
	if deadline := m.core.Deadline(); deadline != m.alarm && deadline != 0 {
		m.alarm = deadline
		m.later(time.Until(deadline.Std())+m.dice.upTo(time.Millisecond), m.decide)
	}
}

func (m *master) sync() {
	r := m.unsynced[0]
	m.unsynced = m.unsynced[1:]
	if r.commit != nil {
		if !m.faulty {
			m.cutInSync.Store(nil)
		}
		m.outside(func() { must(0, r.commit()) })
	}
	if m.wreck != nil {
		m.count("crashed in a sync")
		m.die()
		return
	}
	m.release(r)
}

func (m *master) release(r *round) {
	for _, then := range r.then {
		then()
		synctest.Wait()
	}
	m.sessions.Send(r.orders)
}

// checkpointSometimes begins one that is written in small slices, while the cluster changes.
func (m *master) checkpointSometimes() {
	if m.checkpoint != nil || !m.dice.chance(0.03) {
		return
	}
	m.checkpoint = m.core.BeginCheckpoint()
	m.parts = m.store.BeginCheckpoint()
	var slice func()
	slice = func() {
		var records []model.Record
		var done bool
		m.post(func(*scheduler.Cluster) { records, done = m.checkpoint.Next(4) }, func() {
			if m.flaw == answerBeforeSync {
				return
			}
			m.outside(func() { must(0, m.parts.Add(records)) })
			if !done {
				slice()
				return
			}
			m.note("checkpoint")
			m.outside(func() { must(0, m.parts.Commit()) })
			m.checkpoint = nil
		})
	}
	slice()
}
