// Package doctor checks a host, and says what to do about each thing that is amiss.
//
// Examine gathers facts and changes nothing. Diagnose judges them, and does no I/O.
package doctor

import (
	"fmt"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/agent/supervisor"
	"github.com/scoria-sched/scoria/internal/sys/presence"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
)

// Level is how bad a finding is.
type Level string

// The levels. With a Warning jobs run, but not as well as they could.
const (
	OK      Level = "ok"
	Skipped Level = "skipped"
	Warning Level = "warning"
	Failure Level = "failure"
)

// Finding is one result of a check.
type Finding struct {
	Check  string `json:"check"`
	Level  Level  `json:"level"`
	Found  string `json:"found"`
	Remedy string `json:"remedy,omitempty"`
}

func finding(level Level, format string, args ...any) Finding {
	return Finding{Level: level, Found: fmt.Sprintf(format, args...)}
}

func (f Finding) mendBy(format string, args ...any) Finding {
	f.Remedy = fmt.Sprintf(format, args...)
	return f
}

// Host is what Examine finds.
type Host struct {
	dir statedir.Dir
	uid int

	// programs is the folder of this one, and bsub the path of what a shell would run.
	programs, bsub    string
	hasThin, bsubOurs bool
	// closedPrograms and closedState name a folder on the way to each that other users cannot enter.
	closedPrograms, closedState string
	// notFolder names a file that stands where the state folder, or one above it, should be.
	notFolder string

	daemons  []presence.Daemon
	hasAgent bool
	// memberships are read from the agent's folder, which is private.
	memberships    []statedir.Membership
	membershipsErr error

	cluster   api.Cluster
	masterErr error
	members   []api.Member
	hosts     hostStats
	hostsErr  error
	// skew is how far, at least, this clock is ahead of the master's.
	skew time.Duration

	containment    supervisor.Containment
	containmentErr error

	system    system
	disk      disk
	fileLimit uint64

	userErrs  []error
	usersSeen int
	// nameErr is why the caller has no name.
	nameErr error
}

// Diagnose returns at least one finding for each check.
func (h *Host) Diagnose() (all []Finding) {
	for _, check := range []struct {
		name  string
		judge func() []Finding
	}{
		{"commands", h.judgeCommands}, {"socket", h.judgeSocket}, {"master", h.judgeMaster}, {"hosts", h.judgeHosts},
		{"clock", h.judgeClock}, {"cgroups", h.judgeCgroups}, {"disk", h.judgeDisk}, {"files", h.judgeFiles},
		{"users", h.judgeUsers},
		{"kernel", h.judgeKernel}, {"systemd", h.judgeSystemd},
	} {
		for _, f := range check.judge() {
			f.Check = check.name
			all = append(all, f)
		}
	}
	return all
}

// daemonUID is that of the daemon that runs jobs, or of one that would be started from here.
func (h *Host) daemonUID() int {
	if len(h.daemons) == 0 {
		return h.uid
	}
	return h.daemons[len(h.daemons)-1].UID
}

func (h *Host) hasMaster() bool { return len(h.daemons) > 0 && h.daemons[0].IsMaster }

// runsJobs is false only of a host that is known to be a master and no more.
func (h *Host) runsJobs() bool { return h.hasAgent || len(h.daemons) == 0 }
