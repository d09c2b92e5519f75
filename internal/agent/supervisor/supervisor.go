package supervisor

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/appender"
	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/journal"
	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/pinning"
	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/process"
	"github.com/scoria-sched/scoria/internal/sys/cgroup"
	"github.com/scoria-sched/scoria/internal/sys/mailbox"
	"github.com/scoria-sched/scoria/internal/sys/nss"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
	"github.com/scoria-sched/scoria/internal/sys/topology"
	"github.com/scoria-sched/scoria/scheduler/model"
)

type supervisor struct {
	journal   *journal.Journal
	listener  net.Listener
	users     nss.Resolver
	processes process.Table
	cgroups   *cgroup.Stock
	appenders appender.Pool
	health    health
	shutdown  shutdown
	log       *slog.Logger

	// unstarted counts the runs that have been ordered, and have yet to fork.
	unstarted atomic.Int32

	// serving is held while an agent's instructions are being read.
	serving sync.Mutex

	mu       sync.Mutex
	agent    net.Conn             // the newest connection, or nil
	news     *mailbox.Box[update] // for the agent, or nil
	site     Site
	settings model.Settings
	attempts map[model.RunID]*attempt // those that have not ended
	pins     *pinning.Map
	// tailing counts, for each user, the processes that show the end of some output.
	tailing map[model.UserName]int
	// recovered says that the runs of an earlier supervisor have been taken over.
	recovered bool
	// outdated says that the agent would now start another program for a supervisor.
	outdated bool
	leaving  bool
}

// Run is the whole life of a supervisor's process.
func Run(dir string, log *slog.Logger) error {
	err := run(dir, log)
	if statedir.IsFull(err) {
		return fmt.Errorf("%w: %w", ErrNoRoom, err)
	}
	return err
}

// AppenderCommand is the argument with which a supervisor runs its own program, which must then call RunAppender.
const AppenderCommand = appender.Command

// RunAppender is the whole life of a process that adds job reports to one user's files.
func RunAppender() error { return appender.Serve() }

func run(dir string, log *slog.Logger) (err error) {
	// A signal that is handled here is at its default in a job, whereas one that
	// we were started ignoring would stay ignored. None is a reason to drop jobs.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT,
		syscall.SIGPIPE, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)
	terms := make(chan os.Signal, 1)
	signal.Notify(terms, syscall.SIGTERM)
	debug.SetMaxThreads(2 * model.MaxHostSlots) // one may wait for each job
	// The heap is small, and brief jobs would have it collected many times a second.
	debug.SetGCPercent(400)
	// A thread that forks keeps its processor until the child has begun its program, and is idle meanwhile.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 4))
	process.MuteExits()

	unlock, err := statedir.Lock(dir)
	if errors.Is(err, statedir.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer unlock()
	s := &supervisor{log: log, attempts: map[model.RunID]*attempt{}}
	parent := cgroup.Discover()
	s.tailing = map[model.UserName]int{}
	s.pins = pinning.NewMap(topology.Own())
	s.health.probe = s.probe
	s.health.changed = s.publishHealth
	log.Info("supervisor started", "release", model.Release, "cgroup", parent.Unified, "memory_cgroup", parent.Memory)
	containmentBy(parent).note(dir)
	if s.journal, err = journal.Open(filepath.Join(dir, journalName)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.journal.Close()) }()
	s.cgroups = newStock(parent, s.journal)
	defer s.cgroups.Clear()
	defer s.appenders.Close()
	if s.listener, err = statedir.Listen(filepath.Join(dir, socketName)); err != nil {
		return err
	}
	// On a full disk it takes no jobs, but those that are running need it all the same.
	if err := s.syncJournal(); err != nil {
		s.health.close(err.Error(), probeEvery)
	}
	s.shutdown.began = s.shutDown
	go s.shutdown.watch(terms, log)
	time.AfterFunc(startTimeout, func() { s.locked(s.leaveIfIdle) }) // in case our agent never comes
	for {
		conn, err := s.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return os.Remove(filepath.Join(dir, socketName))
		case err != nil:
			log.Error("accepting the agent", "error", err)
			time.Sleep(time.Second)
		default:
			go s.serve(conn)
		}
	}
}

// newStock has the journal's id in its groups' names, to tell them from those of other supervisors on the machine.
func newStock(parent cgroup.Parent, j *journal.Journal) *cgroup.Stock {
	var inUse []cgroup.Group
	for _, entry := range j.Entries() {
		if !entry.Report.Ended() {
			inUse = append(inUse, entry.Family.Cgroup)
		}
	}
	return cgroup.NewStock(parent, fmt.Sprintf("scoria-%.8s-", j.ID()), inUse)
}

func (s *supervisor) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *supervisor) leaveIfIdle() {
	if (s.agent == nil || s.outdated || s.shutdown.isUnderWay()) && len(s.attempts) == 0 && !s.leaving {
		s.leaving = true
		_ = s.listener.Close() // Run notices
	}
}

// shutDown takes no more jobs, and leaves once those that it has are gone. A task host's run would outlast the signal.
func (s *supervisor) shutDown() {
	s.health.close("it is shutting down", longestShutdown)
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, a := range s.attempts {
		if a.run != nil && a.run.IsTaskHost {
			a.orders.Put(model.Order{Kind: model.OrderKill, Run: id, Reason: model.HostRebooted})
		}
	}
	s.leaveIfIdle()
}

// serve takes over from any earlier connection, and waits for the last of its
// instructions to be carried out: the welcome must know of them all.
func (s *supervisor) serve(conn net.Conn) {
	defer conn.Close()
	encoder := gob.NewEncoder(conn)
	decoder := gob.NewDecoder(conn)
	var greeting hello
	if decoder.Decode(&greeting) != nil {
		return
	}
	if err := checkProtocol("agent", greeting.Release, greeting.Protocol); err != nil {
		_ = encoder.Encode(welcome{Protocol: protocol, Release: model.Release}) // so that the agent can say why
		return
	}
	s.locked(func() {
		if s.agent != nil {
			_ = s.agent.Close()
		}
		s.agent = conn
	})
	s.serving.Lock()
	defer s.serving.Unlock()
	defer s.locked(func() {
		s.news = nil
		if s.agent == conn {
			s.agent = nil
			s.leaveIfIdle()
		}
	})

	news := mailbox.New[update]()
	if answer, ok := s.admit(greeting, news); ok && encoder.Encode(answer) == nil {
		s.converse(encoder, decoder, news)
	}
}

// admit returns the journal's reports, and from then on sends changes to news.
func (s *supervisor) admit(greeting hello, news *mailbox.Box[update]) (answer welcome, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outdated = !isThisProgram(greeting.Program)
	if s.recovered {
		s.leaveIfIdle()
	}
	if s.leaving {
		return answer, false
	}
	s.site = greeting.Site
	s.news = news
	answer = welcome{
		Protocol: protocol, Release: model.Release, UpToDate: !s.outdated,
		Journal: s.journal.ID(), Health: s.health.state(),
	}
	for _, entry := range s.journal.Entries() {
		answer.Reports = append(answer.Reports, entry.Report)
		if !s.recovered && !entry.Report.Ended() {
			a := s.newAttempt(entry)
			s.restorePin(a)
			go a.adopt()
		}
	}
	s.recovered = true
	return answer, true
}

// isThisProgram takes a path that cannot be read for the same: it could not be started either.
func isThisProgram(path string) bool {
	named, namedErr := os.Stat(path)
	own, ownErr := os.Stat("/proc/self/exe")
	return namedErr != nil || ownErr != nil || os.SameFile(named, own)
}

func (s *supervisor) converse(encoder *gob.Encoder, decoder *gob.Decoder, news *mailbox.Box[update]) {
	wanted, gone := make(chan struct{}, 1), make(chan struct{})
	defer close(gone)
	go s.sendNews(encoder, news, wanted, gone)
	for {
		var in instruction
		if decoder.Decode(&in) != nil {
			return
		}
		if in.WantNews {
			wanted <- struct{}{}
		}
		s.execute(in.Dispatch)
		s.forget(in.Forget)
	}
}

// newsHold is how long news may gather while so many runs wait to fork. It is less than their forks take, so the
// successor of a run that has ended could begin no sooner. Each message wakes the agent, and leads to a sync.
func newsHold(unstarted int) time.Duration {
	const few, perRun, longest = 32, 100 * time.Microsecond, 25 * time.Millisecond
	return min(time.Duration(max(0, unstarted-few))*perRun, longest)
}

// sendNews answers within a heartbeat even if there is none, unless the supervisor is stuck.
func (s *supervisor) sendNews(encoder *gob.Encoder, news *mailbox.Box[update], wanted, gone <-chan struct{}) {
	for {
		select {
		case <-wanted:
		case <-gone:
			return
		}
		select {
		case <-news.Ready():
		case <-time.After(heartbeat):
		case <-gone:
			return
		}
		time.Sleep(newsHold(int(s.unstarted.Load())))
		var items []update
		s.locked(func() { items = news.Take() })
		var all update
		for _, item := range items {
			all.Reports = append(all.Reports, item.Reports...)
			all.Health = cmp.Or(item.Health, all.Health)
		}
		if encoder.Encode(all) != nil {
			return
		}
	}
}

func (s *supervisor) execute(d dispatch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if d.Settings != nil {
		s.settings = *d.Settings
	}
	for _, sent := range d.Orders {
		order := sent.toModel()
		switch a := s.attempts[order.Run]; {
		case order.Kind == model.OrderTail && order.Files != nil:
			s.tail(order.Run, *order.Files)
		case order.Kind != model.OrderStart && a != nil:
			s.followOrder(a, order.Kind)
			a.orders.Put(order)
		case order.Kind == model.OrderStart && !s.leaving && !s.journal.Has(order.Run):
			s.begin(order, d.Blobs)
		}
	}
}

func (s *supervisor) forget(runs []model.RunID) {
	entries := make([]journal.Entry, len(runs))
	for i, run := range runs {
		entries[i] = journal.Entry{Report: model.Report{Run: run}, Forgotten: true}
	}
	if len(entries) > 0 {
		_ = s.journal.Write(entries...) // at worst they are reported again
	}
}

// publish records a run's new state and tells the agent. It is one step, so
// that no result is written again after the master has had it forgotten.
func (s *supervisor) publish(entry journal.Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.journal.Write(entry) // the next Sync tells
	if s.news != nil {
		s.news.Put(update{Reports: []model.Report{entry.Report}})
	}
}

func (s *supervisor) publishHealth() {
	s.mu.Lock()
	defer s.mu.Unlock()
	health := s.health.state()
	s.log.Info("health changed", "fault", health.Fault)
	if s.news != nil {
		s.news.Put(update{Health: &health})
	}
}
