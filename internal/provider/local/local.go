// Package local is the provider whose machines are agents on this one, each with a state folder of its own.
//
// An agent inherits a lock on its folder. So whether it lives is known from the moment of its
// fork, to any later master too, and without a process id that could have become another's.
package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/scoria-sched/scoria/internal/provider"
	"github.com/scoria-sched/scoria/internal/sys/presence"
	"github.com/scoria-sched/scoria/internal/sys/retry"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
)

// Provider is a provider.Provider. Its exported fields must be set.
type Provider struct {
	// Dir holds the machines' folders.
	Dir string
	// Program is scoria.
	Program string
	// KillJobs ends all that runs under a state folder whose agent has gone.
	KillJobs func(context.Context, statedir.Dir) error

	mu sync.Mutex // a look at a lock must not pass for an agent
}

// Do implements provider.Provider.
func (p *Provider) Do(ctx context.Context, request provider.Request) (provider.Reply, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if request.Action == provider.List {
		return p.list(ctx)
	}
	var reply provider.Reply
	for _, h := range request.Hosts {
		if !filepath.IsLocal(h.ID) || filepath.Base(h.ID) != h.ID {
			return reply, fmt.Errorf("%q is no id of a machine", h.ID)
		}
		var err error
		if request.Action == provider.Launch {
			err = p.launch(h, request.Batch.Master)
		} else {
			err = p.terminate(ctx, h.ID)
		}
		result := provider.Host{ID: h.ID, Instance: filepath.Join(p.Dir, h.ID)}
		if err != nil {
			result.Error = err.Error()
		}
		reply.Hosts = append(reply.Hosts, result)
	}
	return reply, nil
}

// lock returns nil and no error while the machine's agent has it.
func (p *Provider) lock(id string) (*os.File, error) {
	dir, err := os.Open(filepath.Join(p.Dir, id))
	if err != nil {
		return nil, err
	} else if err = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		return dir, nil
	} else if errors.Is(err, syscall.EWOULDBLOCK) {
		err = nil
	}
	return nil, errors.Join(err, dir.Close())
}

// openFolders lets jobs reach a machine's socket, and nobody but its owner open and so lock its folder.
func (p *Provider) openFolders(id string) (statedir.Dir, error) {
	dir := filepath.Join(p.Dir, id)
	return statedir.Dir(dir), errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(p.Dir, 0o711), os.Chmod(dir, 0o711))
}

func (p *Provider) launch(h provider.Host, master string) error {
	dir, err := p.openFolders(h.ID)
	if err != nil {
		return err
	}
	lock, err := p.lock(h.ID)
	if lock == nil {
		return err
	}
	defer lock.Close()
	log, err := os.OpenFile(dir.Path("agent.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	if err := os.WriteFile(dir.Path("token"), []byte(h.Token+"\n"), 0o600); err != nil {
		return err
	}
	cmd := exec.Command(p.Program, "agent", "--dir", string(dir), "--master", master, "--token-file", dir.Path("token"),
		"--name", h.Name)
	// Like any machine, it outlives the master.
	cmd.Dir = "/"
	cmd.Stderr = log
	cmd.ExtraFiles = []*os.File{lock}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // its log says why
	// This is only for people who want to try what the loss of a host does.
	_ = os.WriteFile(dir.Path("agent.pid"), fmt.Appendln(nil, cmd.Process.Pid), 0o644)
	return nil
}

// list takes a machine whose agent has died for one that has lost its power.
func (p *Provider) list(ctx context.Context) (reply provider.Reply, err error) {
	entries, err := os.ReadDir(p.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return reply, nil
	}
	for i := 0; err == nil && i < len(entries); i++ {
		var lock *os.File
		if !entries[i].IsDir() {
			continue
		}
		lock, err = p.lock(entries[i].Name())
		if lock != nil {
			err = p.clear(ctx, lock)
		} else {
			reply.Hosts = append(reply.Hosts, provider.Host{ID: entries[i].Name()})
		}
	}
	return reply, err
}

func (p *Provider) terminate(ctx context.Context, id string) error {
	for {
		switch lock, err := p.lock(id); {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case lock != nil:
			return p.clear(ctx, lock)
		}
		killAgent(ctx, filepath.Join(p.Dir, id))
		if !retry.Sleep(ctx, 5*time.Millisecond) {
			return errors.New("its agent does not end")
		}
	}
}

// killAgent asks the kernel who listens on the folder's socket. One that has only just started does not yet.
func killAgent(ctx context.Context, dir string) {
	for _, daemon := range presence.Daemons(ctx, dir) {
		if !daemon.IsMaster && daemon.PID > 0 {
			_ = syscall.Kill(daemon.PID, syscall.SIGKILL) // the lock tells
		}
	}
}

func (p *Provider) clear(ctx context.Context, lock *os.File) error {
	defer lock.Close()
	if err := p.KillJobs(ctx, statedir.Dir(lock.Name())); err != nil {
		return err
	}
	return os.RemoveAll(lock.Name())
}
