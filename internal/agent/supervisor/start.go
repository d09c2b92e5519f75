package supervisor

import (
	"cmp"
	"errors"
	"syscall"
	"time"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/launch"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// forks bounds the shells that are being started. Each fork copies the descriptors of all who wait to make theirs.
var forks = make(chan struct{}, 12)

// start lets the shell go on only once the journal has its process.
func (a *attempt) start(run *launch.Run) (*launch.Shell, *failure) {
	if fault := a.health.state().Fault; fault != "" {
		return nil, &failure{reason: model.HostUnable, cause: errors.New(fault)}
	}
	if err := run.CheckWrappers(); err != nil {
		return nil, &failure{reason: model.HostUnable, cause: err, blameless: true}
	}
	var failed *failure
	group := cmp.Or(model.UnixGroup(run.Submitted("LSB_UNIXGROUP")), run.Job.UnixGroup)
	run.User, failed = a.lookUp(run.Job.User, group)
	if failed != nil {
		return nil, failed
	}
	if err := a.journal.Sync(); err != nil {
		return nil, &failure{reason: model.HostUnable, cause: err}
	}
	shell, err := a.fork(run)
	if errors.Is(err, syscall.E2BIG) {
		return nil, &failure{
			reason: model.LaunchFailed,
			cause:  errors.New("its command or a variable of its environment is too long for the kernel"),
		}
	} else if err != nil {
		return nil, &failure{reason: model.HostUnable, cause: err}
	}
	a.entry.Family = shell.Family
	a.entry.Collector = run.Collector()
	// A later supervisor finds collected output only by what the shell has said.
	if a.entry.Collector.PID == 0 && a.cgroups.ExpectsMore(a.entry.User) {
		a.entry.Presumed = run.PresumedLaunch(shell)
	}
	if err := a.journal.Write(a.entry); err != nil {
		shell.Abandon()
		return nil, &failure{reason: model.HostUnable, cause: err}
	}
	return shell, nil
}

// fork gives a plain run its cgroup only when its turn has come, so that a few groups serve any number of brief jobs.
func (a *attempt) fork(run *launch.Run) (*launch.Shell, error) {
	if !a.isPlain {
		if err := run.Cgroup.Create(a.entry.JobMemoryLimit()); err != nil {
			return nil, err
		}
		if err := a.confine(run); err != nil {
			return nil, err
		}
	}
	plan, err := run.Prepare()
	if err != nil {
		return nil, err
	}
	forks <- struct{}{}
	defer func() { <-forks }()
	if a.isPlain {
		if group, ok := a.cgroups.Take(a.entry.User); ok {
			run.Cgroup = group
			a.entry.Family.Cgroup = group
		}
		if err := run.Cgroup.Create(0); err != nil {
			return nil, err
		}
	}
	return run.Start(plan)
}

// unheeded is how long a run's shell is left to itself. That of a brief job has ended by then, and wakes us only once.
func (a *attempt) unheeded() time.Duration {
	if a.entry.Presumed.At == 0 {
		return 0
	}
	return 20 * time.Millisecond
}
