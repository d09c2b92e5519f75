package storm

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/bench/internal/daemon"
	"github.com/scoria-sched/scoria/internal/sys/retry"
	"github.com/scoria-sched/scoria/transport"
)

//go:embed conf
var configuration embed.FS

type masterProcess struct {
	daemon.Master
	// address is for agents.
	address string
}

// masters is the cluster's one master, or its several.
type masters struct {
	all []*masterProcess
	// admin reaches the first that is running.
	admin *api.Client
	died  chan struct{}
}

// startMasters returns when all have joined and caught up. Only the first serves at opts.HTTP.
func startMasters(ctx context.Context, opts Options, dir string) (*masters, error) {
	dirs := make([]string, max(1, opts.Masters))
	for i := range dirs {
		dirs[i] = filepath.Join(dir, fmt.Sprint(i+1))
	}
	err := os.CopyFS(dirs[0], configuration)
	if opts.Mixed {
		for name, text := range mixedConfiguration() {
			err = errors.Join(err, os.WriteFile(filepath.Join(dirs[0], "conf", name), []byte(text), 0o644))
		}
	}
	if err != nil {
		return nil, err
	}
	ms := &masters{admin: api.Local(dirs...), died: make(chan struct{}, len(dirs))}
	for _, dir := range dirs {
		m := &masterProcess{Master: daemon.Master{
			Program: opts.Program, Dir: dir, Flags: []string{"--sync-delay", opts.SyncDelay.String()}, Died: ms.died,
		}}
		if opts.HTTP != "" && len(ms.all) == 0 {
			m.Flags = append(m.Flags, "--http", opts.HTTP)
		}
		if err := ms.add(ctx, m); err != nil {
			return nil, errors.Join(err, ms.stop())
		}
	}
	return ms, nil
}

func (ms *masters) add(ctx context.Context, m *masterProcess) error {
	if len(ms.all) > 0 {
		token, err := ms.admin.MasterToken(ctx)
		file := filepath.Join(m.Dir, "token")
		if err := errors.Join(err, os.Mkdir(m.Dir, 0o700), os.WriteFile(file, []byte(token.Token), 0o600)); err != nil {
			return err
		}
		m.Flags = append(m.Flags, "--join", ms.all[0].address, "--token-file", file)
	}
	if err := m.Start(ctx); err != nil {
		return err
	}
	known := ms.addresses().Addresses
	ms.all = append(ms.all, m)
	members, err := ms.awaitAll(ctx)
	for _, member := range members {
		if !slices.Contains(known, member.Address) {
			m.address = member.Address
		}
	}
	return err
}

// awaitAll returns the members once one leads and the rest follow closely.
func (ms *masters) awaitAll(ctx context.Context) ([]api.Member, error) {
	const closely = 32
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	for {
		members, err := ms.admin.Members(ctx)
		roles := map[api.Role]int{}
		for _, member := range members {
			if member.Lag <= closely {
				roles[member.Role]++
			}
		}
		if roles[api.Leader] == 1 && roles[api.Follower] == len(ms.all)-1 {
			return members, nil
		} else if !retry.Sleep(ctx, 50*time.Millisecond) {
			return nil, errors.Join(fmt.Errorf("the masters are not in step: %+v", members), err)
		}
	}
}

func (ms *masters) leader(ctx context.Context) (*masterProcess, error) {
	members, err := ms.awaitAll(ctx)
	if err != nil {
		return nil, err
	}
	address := members[slices.IndexFunc(members, func(m api.Member) bool { return m.Role == api.Leader })].Address
	return ms.all[slices.IndexFunc(ms.all, func(m *masterProcess) bool { return m.address == address })], nil
}

func (ms *masters) addresses() (all transport.Masters) {
	for _, m := range ms.all {
		all.Addresses = append(all.Addresses, m.address)
	}
	return all
}

func (ms *masters) stop() (err error) {
	ms.admin.Close()
	for _, m := range slices.Backward(ms.all) {
		err = errors.Join(err, m.Stop())
	}
	return err
}

// usage has the CPU time of all together, and the most memory that any has used.
func (ms *masters) usage() (total daemon.Usage, err error) {
	for _, m := range ms.all {
		used, failure := m.Usage()
		total = total.Plus(used)
		err = errors.Join(err, failure)
	}
	return total, err
}

// largest returns the most memory and disk that any has used.
func (ms *masters) largest() (memory uint64, disk int64, err error) {
	all, err := ms.usage()
	for _, m := range ms.all {
		used, failure := m.DiskUsed()
		disk = max(disk, used)
		err = errors.Join(err, failure)
	}
	return all.Memory, disk, err
}

func (ms *masters) token(ctx context.Context, host string) (transport.Token, error) {
	issued, err := ms.admin.AgentToken(ctx, api.TokenRequest{Host: host})
	if err != nil {
		return transport.Token{}, err
	}
	return transport.ParseToken(issued.Token)
}

func (ms *masters) idle(ctx context.Context) (bool, error) {
	queues, err := ms.admin.Queues(ctx, false)
	return !slices.ContainsFunc(queues, func(q api.Queue) bool { return q.Slots.Total() > 0 }), err
}
