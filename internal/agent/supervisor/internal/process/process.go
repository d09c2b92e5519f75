// Package process starts, finds, signals and reaps a job's processes.
//
// None is ever known by its id alone: an id is good while we have not reaped
// its process, and any other use goes through an Identity or a Family.
package process

import (
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/scoria-sched/scoria/internal/sys/cgroup"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Spec describes a shell to start. It has no working directory, and its program
// is a fixed local one: the thread that forks is held until the exec, and a path
// on a hung file server would hold it, and with it this whole process.
type Spec struct {
	// Shell is called sh, and runs Script.
	Shell, Script string
	Env           []string
	// Files become descriptors 0, 1 and so on.
	Files []uintptr
	// Credential is nil to stay the same user.
	Credential *syscall.Credential
	// Cgroup has been created, or is zero.
	Cgroup cgroup.Group
	// Used says that the cgroup has had processes. Some kernels kill one that is born in a group that has been killed.
	Used bool
}

// Child is a process that we started, as the leader of a new session.
type Child struct {
	Family
	exited chan struct{}
}

// Start starts a shell. It is wholly contained only when Start returns, so its
// script should wait to be told so.
func Start(spec Spec) (*Child, error) {
	before := bootTicks()
	pid, born, err := fork(spec)
	if err != nil {
		return nil, os.NewSyscallError("starting "+spec.Shell, err)
	}
	started := startBetween(pid, before, bootTicks())
	c := &Child{exited: make(chan struct{}), Family: Family{
		Leader: Identity{PID: pid, Started: started, Boot: Boot()}, Cgroup: spec.Cgroup, UID: uint32(os.Getuid()),
	}}
	go func() {
		defer close(c.exited)
		awaitExit(pid)
	}()
	if spec.Credential != nil {
		c.UID = spec.Credential.Uid
	}
	if !spec.Cgroup.Contains() {
		c.Tag = setTag(pid)
	} else if err := spec.Cgroup.Join(pid, born); err != nil {
		c.Reap()
		return nil, err
	}
	return c, nil
}

// fork reports whether the process was born in its cgroup, which takes Linux 5.7.
func fork(spec Spec) (pid int, born bool, err error) {
	attributes := &syscall.ProcAttr{
		Env: spec.Env, Files: spec.Files, Sys: &syscall.SysProcAttr{Setsid: true, Credential: spec.Credential},
	}
	args := []string{"sh", "-c", spec.Script}
	if spec.Cgroup.Unified != "" && !spec.Used {
		dir, err := unix.Open(spec.Cgroup.Unified, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return 0, false, fmt.Errorf("%s: %w", spec.Cgroup.Unified, err)
		}
		defer func() { _ = unix.Close(dir) }()
		attributes.Sys.UseCgroupFD = true
		attributes.Sys.CgroupFD = dir
		if pid, err := syscall.ForkExec(spec.Shell, args, attributes); err == nil {
			return pid, true, nil
		}
		attributes.Sys.UseCgroupFD = false
	}
	pid, err = syscall.ForkExec(spec.Shell, args, attributes)
	return pid, false, err
}

// OfferToOOMKiller has the kernel pick the child and its children before any daemon, when the host runs out of memory.
// All jobs have the same score added, so of those it still picks the largest.
func (c *Child) OfferToOOMKiller() {
	fd, err := unix.Open("/proc/"+strconv.Itoa(c.Leader.PID)+"/oom_score_adj", unix.O_WRONLY|unix.O_CLOEXEC, 0)
	if err == nil { // without /proc, jobs run all the same
		_, _ = unix.Write(fd, []byte("1000"))
		_ = unix.Close(fd)
	}
}

// Exited is closed when the leader has exited.
func (c *Child) Exited() <-chan struct{} { return c.exited }

// Reap kills what is left of its group, waits for the leader, and returns its
// exit status as a shell would, with what it and those it waited for have used.
func (c *Child) Reap() (code int32, usage model.Usage) {
	_ = syscall.Kill(-c.Leader.PID, syscall.SIGKILL) // it fails only if nothing is left to signal
	<-c.exited
	var status syscall.WaitStatus
	var used, own syscall.Rusage
	if _, err := syscall.Wait4(c.Leader.PID, &status, 0, &used); err != nil {
		return model.NoExitCode, usage
	}
	usage.CPU = time.Duration(used.Utime.Nano() + used.Stime.Nano())
	// Linux starts a child's peak at its parent's, so a smaller one tells nothing.
	if syscall.Getrusage(syscall.RUSAGE_SELF, &own) == nil && used.Maxrss > own.Maxrss {
		usage.MaxMemory = model.Bytes(used.Maxrss) << 10
	}
	if status.Signaled() {
		return 128 + int32(status.Signal()), usage
	}
	return int32(status.ExitStatus()), usage
}
