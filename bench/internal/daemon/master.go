// Package daemon runs a master for a benchmark, and says what it has used.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/scoria-sched/scoria/api"
)

// Master is a "scoria master" of our own.
type Master struct {
	Program, Dir string
	Flags        []string
	// Died is sent to when it has exited without being told to.
	Died chan<- struct{}
	// These are set by Start.
	Admin     *api.Client
	Dashboard string

	cmd      *exec.Cmd
	exited   chan struct{}
	stopping atomic.Bool
	// What the processes before this one have used.
	past Usage
}

// Usage is CPU time, the peak of resident memory, and what has been written to disk, in bytes.
type Usage struct {
	CPU             time.Duration
	Memory, Written uint64
}

// Plus is for two processes, of which only the larger peak counts.
func (u Usage) Plus(other Usage) Usage {
	return Usage{u.CPU + other.CPU, max(u.Memory, other.Memory), u.Written + other.Written}
}

// Start returns when the master answers.
func (m *Master) Start(ctx context.Context) error {
	m.Admin = cmp.Or(m.Admin, api.Local(m.Dir))
	log, err := os.Create(filepath.Join(m.Dir, "master.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(m.Program, append([]string{"master", "--dir", m.Dir}, m.Flags...)...)
	exited := make(chan struct{})
	cmd.Stderr = log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return err
	}
	m.cmd = cmd
	m.exited = exited
	m.stopping.Store(false)
	go func() {
		defer close(exited)
		_ = cmd.Wait()
		if !m.stopping.Load() { // Stop reads the status
			m.Died <- struct{}{}
		}
	}()
	for {
		if cluster, err := m.Admin.Cluster(ctx); err == nil {
			m.Dashboard = cluster.Dashboard
			return nil
		}
		select {
		case <-time.After(10 * time.Millisecond):
		case <-exited:
			return errors.Join(errors.New("the master did not start"), m.Stop())
		case <-ctx.Done():
			return errors.Join(ctx.Err(), m.Stop())
		}
	}
}

// Kill sends SIGKILL, after which it may be started again.
func (m *Master) Kill() error {
	used, usageErr := m.Usage()
	m.past = used
	m.stopping.Store(true)
	err := m.cmd.Process.Kill()
	<-m.exited
	return errors.Join(usageErr, err)
}

// Stop returns an error, with the end of its log, if the master did not end cleanly.
func (m *Master) Stop() error {
	m.Admin.Close()
	m.stopping.Store(true)
	_ = m.cmd.Process.Signal(syscall.SIGTERM) // it may have exited already
	<-m.exited
	if m.cmd.ProcessState.Success() {
		return nil
	}
	log, err := os.ReadFile(filepath.Join(m.Dir, "master.log"))
	return errors.Join(fmt.Errorf("the master ended with %v:\n%s", m.cmd.ProcessState, log[max(0, len(log)-4096):]),
		err)
}

// Usage takes in that of the processes which were killed.
func (m *Master) Usage() (Usage, error) {
	proc, err := procfs.NewProc(m.cmd.Process.Pid)
	if err != nil {
		return Usage{}, err
	}
	// This is the clock of clock_getcpuclockid(3). What /proc says is in hundredths of a second.
	const schedulerClock = 2
	var cpu unix.Timespec
	clockErr := unix.ClockGettime(^int32(proc.PID)<<3|schedulerClock, &cpu)
	status, statusErr := proc.NewStatus()
	io, _ := proc.IO() // not every kernel counts that
	own := Usage{CPU: time.Duration(cpu.Nano()), Memory: status.VmHWM, Written: io.WriteBytes}
	return m.past.Plus(own), errors.Join(clockErr, statusErr)
}

// DiskUsed sums the files of its store.
func (m *Master) DiskUsed() (bytes int64, err error) {
	err = filepath.WalkDir(filepath.Join(m.Dir, "master"), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil { // a compaction may have removed it
			bytes += info.Size()
		}
		return nil
	})
	return bytes, err
}
