package supervisor

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/journal"
	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/launch"
	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/process"
	"github.com/scoria-sched/scoria/internal/sys/cgroup"
	"github.com/scoria-sched/scoria/scheduler/model"
)

const (
	// A host is suspect after suspectAfter failed launches in a row, counting no
	// more than countedPerUser of any one user's.
	suspectAfter, countedPerUser = 5, 3
	// It then rests before it is probed, twice as long each time that no launch
	// has succeeded since: the probe cannot see all that jobs need.
	shortestRest, longestRest = 5 * time.Second, 10 * time.Minute
	probeEvery                = 2 * time.Second
)

// health keeps a broken host from failing job after job. It closes the host if
// a launch fails and a probe does too, or if several users' launches keep failing.
type health struct {
	probe func() error
	// changed is called without the lock.
	changed func()

	mu       sync.Mutex
	current  model.Health
	failures map[model.UserName]int
	counted  int
	// excused users have had their part in closing the host, and not launched since.
	excused map[model.UserName]bool
	rest    time.Duration
}

func (h *health) state() model.Health {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.current
}

func (h *health) launched(user model.UserName) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.excused, user)
	h.failures = nil
	h.counted = 0
	h.rest = 0
}

func (h *health) failed(user model.UserName, f failure) {
	// The master keeps just that user's jobs off a host that does not know them.
	if f.blameless || f.reason == model.UserUnknown || f.reason == model.PreExecFailed || h.state().Fault != "" {
		return
	}
	if f.reason == model.HostUnable {
		if err := h.probe(); err != nil {
			h.close(err.Error(), probeEvery)
			return
		}
	}
	if rest := h.count(user, f.stranded); rest > 0 {
		// Anybody may read a host's fault, and the cause quotes a user's paths.
		h.close("several users' launches keep failing; the supervisor's log has the causes", rest)
	}
}

// count returns how long to rest, if the host is suspect now. A mistyped path
// fails on every host, so the same users do not close this one twice unless
// their own directories are out of its reach.
func (h *health) count(user model.UserName, stranded bool) (rest time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.excused[user] && !stranded {
		return 0
	}
	if h.failures == nil {
		h.failures = map[model.UserName]int{}
	}
	h.failures[user]++
	if h.failures[user] <= countedPerUser {
		h.counted++
	}
	if h.counted < suspectAfter {
		return 0
	}
	if h.excused == nil {
		h.excused = map[model.UserName]bool{}
	}
	for user := range h.failures {
		h.excused[user] = true
	}
	h.failures = nil
	h.counted = 0
	h.rest = min(max(2*h.rest, shortestRest), longestRest)
	return h.rest
}

func (h *health) close(fault string, rest time.Duration) {
	h.mu.Lock()
	open := h.current.Fault == ""
	if open {
		h.current = model.Health{Fault: fault, Since: model.TimeOf(time.Now())}
	}
	h.mu.Unlock()
	if open {
		h.changed()
		time.AfterFunc(rest, h.reopen)
	}
}

func (h *health) reopen() {
	if h.probe() != nil {
		time.AfterFunc(probeEvery, h.reopen)
		return
	}
	h.mu.Lock()
	h.current = model.Health{}
	h.mu.Unlock()
	h.changed()
}

func (s *supervisor) syncJournal() error {
	if err := s.journal.Sync(); err != nil {
		return fmt.Errorf("the journal cannot be written: %w", err)
	}
	return nil
}

// probe takes each step of a launch that depends on the host alone.
func (s *supervisor) probe() error {
	_ = s.journal.Write(journal.Entry{Forgotten: true}) // so that there is something to sync
	if err := s.syncJournal(); err != nil {
		return err
	}
	name := "probe-" + rand.Text()
	var script string
	s.locked(func() { script = filepath.Join(s.site.Spool, name) })
	if err := cmp.Or(os.WriteFile(script, make([]byte, 64<<10), 0o600), os.Remove(script)); err != nil {
		return fmt.Errorf("the spool cannot be written: %w", cmp.Or(errors.Unwrap(err), err))
	}
	group := s.cgroups.New(name, cgroup.Needs{})
	defer func() { _ = group.Remove() }() // it fails only if Create has
	if err := group.Create(0); err != nil {
		return fmt.Errorf("a cgroup cannot be made: %w", cmp.Or(errors.Unwrap(err), err))
	}
	shell, err := process.Start(process.Spec{Shell: launch.SystemShell, Script: ":", Cgroup: group})
	if err != nil {
		return err
	}
	<-shell.Exited()
	if code, _ := shell.Reap(); code != 0 {
		return fmt.Errorf("a shell ends with status %d", code)
	}
	return nil
}
