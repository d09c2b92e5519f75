package doctor

import (
	"cmp"
	"context"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/agent/supervisor"
	"github.com/scoria-sched/scoria/internal/sys/links"
	"github.com/scoria-sched/scoria/internal/sys/nss"
	"github.com/scoria-sched/scoria/internal/sys/presence"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
)

const (
	// masterTimeout is for the master's answers.
	masterTimeout = 10 * time.Second
	maxUsers      = 50
)

// Examine looks at this host, the daemons in dir, and the programs in that folder.
func Examine(ctx context.Context, dir statedir.Dir, programs string) *Host {
	ctx, cancel := context.WithTimeout(ctx, masterTimeout)
	defer cancel()
	h := &Host{
		dir: dir, uid: os.Geteuid(), programs: programs, closedPrograms: closedFolder(programs),
		closedState: closedFolder(string(dir)),
	}
	h.notFolder = fileOnTheWay(string(dir))
	h.bsub, _ = exec.LookPath("bsub") // without one it stays empty
	h.hasThin = links.LeadsTo(filepath.Join(programs, links.Thin), programs)
	h.bsubOurs = links.LeadsTo(h.bsub, programs)
	h.system = examineSystem(ctx)
	h.daemons = presence.Daemons(ctx, string(dir))
	_, err := os.Stat(dir.Agent()) // an agent in its master's process has no socket
	h.hasAgent = err == nil
	h.memberships, h.membershipsErr = dir.Memberships()
	h.findContainment()
	h.disk = diskOf(string(dir))
	h.fileLimit = h.leastFileLimit()
	h.lookUpUsers(h.askMaster(ctx))
	return h
}

// closedFolder returns the highest folder of a path that is not open to all, or "".
func closedFolder(path string) (closed string) {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && info.IsDir() && info.Mode()&0o001 == 0 {
			closed = path
		}
	}
	return closed
}

// fileOnTheWay returns the part of a path that is not a folder, or "".
func fileOnTheWay(path string) string {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path
		}
	}
	return ""
}

// findContainment asks the newest supervisor, since the daemons may be in other cgroups than this shell.
func (h *Host) findContainment() {
	if len(h.daemons) == 0 {
		h.containment = supervisor.LeastContainment()
		return
	}
	h.containmentErr = cmp.Or(h.membershipsErr, fs.ErrNotExist)
	var newest time.Time
	for _, m := range h.memberships {
		if since := supervisor.ListeningSince(h.dir.Supervisor(m)); since.After(newest) {
			newest = since
			h.containment, h.containmentErr = supervisor.ContainmentOf(h.dir.Supervisor(m))
		}
	}
}

// leastFileLimit goes by hard limits, to which a daemon raises its own.
func (h *Host) leastFileLimit() uint64 {
	least := uint64(math.MaxUint64)
	for _, d := range h.daemons {
		if process, err := procfs.NewProc(d.PID); err == nil {
			if limits, err := process.Limits(); err == nil {
				least = min(least, limits.OpenFiles)
			}
		}
	}
	var own unix.Rlimit
	if least == math.MaxUint64 && unix.Getrlimit(unix.RLIMIT_NOFILE, &own) == nil {
		return own.Max
	}
	return least
}

// askMaster returns the users who have jobs.
func (h *Host) askMaster(ctx context.Context) (users []string) {
	client := api.Local(string(h.dir))
	defer client.Close()
	asked := time.Now()
	h.cluster, h.masterErr = client.Cluster(ctx)
	if len(h.daemons) == 0 {
		return nil
	} else if ctx.Err() != nil {
		h.masterErr = errSilent
	}
	// It was read at some time between the question and the answer.
	h.skew = max(0, asked.Sub(h.cluster.Time)) + min(0, time.Since(h.cluster.Time))
	// What is not answered is not judged.
	h.members, _ = client.Members(ctx)
	if h.masterErr != nil {
		return nil
	}
	h.hosts, h.hostsErr = h.askForHosts(ctx, client)
	all, _ := client.Users(ctx, "all")
	for _, user := range all {
		if !user.IsGroup && user.Slots.Total() > 0 && len(users) < maxUsers {
			users = append(users, user.Name)
		}
	}
	return users
}

func (h *Host) lookUpUsers(withJobs []string) {
	var resolver nss.Resolver
	me, err := resolver.Name(uint32(h.uid))
	h.usersSeen = 1
	if err != nil {
		h.nameErr = err
		h.userErrs = []error{err}
		return
	}
	names := []string{me}
	if me == strconv.Itoa(h.uid) && h.daemonUID() == h.uid {
		names = nil // a daemon's own user needs no account
	}
	if h.runsJobs() && h.daemonUID() == 0 {
		names = append(names, slices.DeleteFunc(withJobs, func(name string) bool { return name == me })...)
		h.usersSeen = len(names)
	}
	for _, name := range names {
		if _, err := resolver.Account(name); err != nil {
			h.userErrs = append(h.userErrs, err)
		}
	}
}
