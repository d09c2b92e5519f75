package supervisor

import (
	"log/slog"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/launch"
	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/process"
)

const (
	// terminated is the exit code of a process that has died of SIGTERM.
	terminated = 128 + int32(syscall.SIGTERM)
	// sameSweep is how far apart two processes may get the signals of one shutdown.
	sameSweep = 10 * time.Second
	// longestShutdown is more than a service manager waits before SIGKILL. If the host is still up then, it was none.
	longestShutdown = 5 * time.Minute
)

// shutdown tells when the host is going down in good order, which sends SIGTERM to every process.
//
// The supervisor's own signal is not enough, since "pkill scoria" sends that too, and ends no job.
// So it keeps a witness, an idle shell that nobody would signal but along with everything else.
type shutdown struct {
	// began is called without the lock.
	began func()

	mu                           sync.Mutex
	signalledAt, witnessedAt, at time.Time
}

// watch lasts as long as the process.
func (s *shutdown) watch(terms <-chan os.Signal, log *slog.Logger) {
	go func() {
		for range terms {
			s.note(&s.signalledAt)
		}
	}()
	for ; ; time.Sleep(time.Second) {
		if code, err := runWitness(); err != nil {
			log.Warn("starting the witness of a shutdown", "error", err)
			time.Sleep(time.Minute)
		} else if code == terminated {
			s.note(&s.witnessedAt)
			time.Sleep(sameSweep) // a new one would hold up the shutdown
		}
	}
}

// runWitness returns its exit code. Its input ends with this process, and so it does.
func runWitness() (int32, error) {
	input, feed, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer feed.Close()
	witness, err := process.Start(process.Spec{
		Shell: launch.SystemShell, Script: "read -r _", Files: []uintptr{input.Fd()},
	})
	_ = input.Close() // the child has its own
	if err != nil {
		return 0, err
	}
	<-witness.Exited()
	code, _ := witness.Reap()
	return code, nil
}

func (s *shutdown) note(sign *time.Time) {
	s.mu.Lock()
	*sign = time.Now()
	begins := s.signalledAt.Sub(s.witnessedAt).Abs() < sameSweep && time.Since(s.at) > longestShutdown
	if begins {
		s.at = *sign
	}
	s.mu.Unlock()
	if begins {
		s.began()
	}
}

func (s *shutdown) isUnderWay() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Since(s.at) <= longestShutdown
}

func (s *shutdown) wasJustSignalled() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Since(s.signalledAt) < sameSweep
}

// hasEnded reports whether a shutdown is why a job has ended so, after running that long. Even success says nothing
// then: a job may catch the signal, and leave its work undone.
//
// The job may have been signalled before the supervisor. So one that has died of SIGTERM waits a moment for the
// other signs, and any other for a part of its run time that is too small to cost throughput.
func (s *shutdown) hasEnded(code int32, ran time.Duration) bool {
	const poll = 5 * time.Millisecond
	timeout := min(ran/256, 100*time.Millisecond).Truncate(time.Millisecond)
	if code == terminated {
		timeout = time.Second
	}
	for ; ; timeout -= poll {
		if s.isUnderWay() || code == terminated && s.wasJustSignalled() {
			return true
		} else if timeout <= 0 {
			return false
		}
		time.Sleep(min(poll, timeout))
	}
}
