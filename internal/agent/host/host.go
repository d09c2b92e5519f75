// Package host puts an agent together with a real supervisor and a state folder.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/agent"
	"github.com/scoria-sched/scoria/internal/agent/supervisor"
	"github.com/scoria-sched/scoria/internal/sys/links"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/transport"
)

// Host is this machine as a member of a cluster.
type Host struct {
	Dir     statedir.Dir
	Machine model.Host
	Masters []string
	Token   transport.Token
	Log     *slog.Logger
	// Name is what to enrol as, with a range's token.
	Name model.HostName
	// Joined is called the first time.
	Joined func(model.HostName)
	// ServeCommands is false beside a master in the same process, which does that.
	ServeCommands bool
	// CountsGPUs has it count them itself, and go on doing so.
	CountsGPUs bool
	// OwnScope has systemd put the supervisor, and so the jobs, outside the agent's unit.
	OwnScope bool
}

// Run runs the host's agent until ctx ends, or it proves unable to start its first supervisor.
func (h Host) Run(ctx context.Context) error {
	identity := h.Token.Identity()
	if own := h.Machine.OnlyUser; own != "" && identity.OnlyUser != "" && own != identity.OnlyUser {
		return fmt.Errorf("the token is for user %s, and this agent runs as %s; run it as %[1]s or as root",
			identity.OnlyUser, own)
	}
	h.Machine.OnlyUser = cmp.Or(h.Machine.OnlyUser, identity.OnlyUser)

	unlock, err := statedir.Lock(h.Dir.Agent())
	if errors.Is(err, statedir.ErrLocked) {
		return fmt.Errorf("another agent is running in %s; stop it first, or name another folder with --dir", h.Dir)
	} else if err != nil {
		return err
	}
	defer unlock()
	site := agentSite{dir: h.Dir, cluster: h.Token.Cluster(), ownScope: h.OwnScope}
	if site.self, err = os.Executable(); err != nil {
		return err
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	var first sync.Once
	hasAttached := false
	opts := agent.Options{
		Host: h.Machine, Measure: new(agent.Gauge).Measure, Log: h.Log,
		Connect: func(ctx context.Context) (*transport.Client, error) { return h.connect(ctx, site) },
		Attach: func(ctx context.Context, name model.HostName) (agent.Executor, error) {
			client, err := site.attach(ctx, name)
			if err == nil && !hasAttached && client.Outdated() {
				h.Log.Warn("the supervisor is of an earlier release, " +
					"so this host runs jobs the old way until it has been empty once")
			}
			// At the start it is a fault of the set-up, which somebody is there to mend. Later it may pass.
			hasAttached = hasAttached || err == nil
			if !hasAttached && errors.Is(err, supervisor.ErrCannotStart) {
				giveUp(err)
			}
			return client, err
		},
		Joined: func(name model.HostName, settings model.Settings) {
			if err := h.Dir.Publish(settings.ClientFiles); err != nil {
				h.Log.Error("writing LSF_ENVDIR", "error", err)
			}
			first.Do(func() { h.Joined(name) })
		},
	}
	opts.GPUs = &agent.GPUSurvey{Log: h.Log}
	if !h.CountsGPUs {
		opts.GPUs.Fixed = &h.Machine.GPUs
	}
	if h.ServeCommands {
		if opts.Commands, err = statedir.Listen(h.Dir.Path(api.AgentSocket)); err != nil {
			return err
		}
	}
	err = agent.Run(ctx, opts)
	if cause := context.Cause(ctx); errors.Is(cause, supervisor.ErrCannotStart) {
		return cause
	}
	return err
}

func (h Host) connect(ctx context.Context, site agentSite) (*transport.Client, error) {
	// An agent may restart when the only master that it was given has gone for good.
	path := h.Dir.Masters(site.cluster)
	learned, _ := os.ReadFile(path) // without it, there are those that were given
	masters := transport.Masters{Addresses: h.Masters, Remembered: strings.Fields(string(learned)),
		Learned: func(all []string) {
			if err := statedir.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o600); err != nil {
				h.Log.Warn("noting the masters' addresses", "error", err)
			}
		}}
	if !h.Token.Identity().Host.IsRange() {
		return transport.Connect(ctx, masters, h.Token, h.Log)
	}
	return agent.Enrolment{
		Masters: masters, Range: h.Token, Host: string(h.Name), Dir: site.privateDir(h.Name), Log: h.Log,
	}.Connect(ctx)
}

// agentSite is where an agent keeps what it has of one cluster.
type agentSite struct {
	self     string // this program
	dir      statedir.Dir
	cluster  string
	ownScope bool
}

func (s agentSite) privateDir(name model.HostName) string {
	return s.dir.Supervisor(statedir.Membership{Cluster: s.cluster, Host: string(name)})
}

func (s agentSite) attach(ctx context.Context, name model.HostName) (*supervisor.Client, error) {
	spool, err := s.dir.Spool(s.cluster)
	if err != nil {
		return nil, err
	}
	commands, _ := links.Find(filepath.Dir(s.self)) // jobs can run without
	site := supervisor.Site{Host: name, StateDir: string(s.dir), EnvDir: s.dir.Env(), BinDir: commands, Spool: spool}
	dir := s.privateDir(name)
	command := supervisor.Command{Words: []string{s.self, "supervisor", dir}}
	if s.ownScope {
		command.Launcher = scopeLauncher()
	}
	return supervisor.Attach(ctx, dir, site, command)
}

// scopeLauncher is needed because KillMode=process is not enough: systemd cannot start
// a unit again while jobs are left below its cgroup with controllers of their own.
func scopeLauncher() []string {
	words := []string{
		"systemd-run", "--scope", "--quiet", "--collect", "--description=Scoria's jobs", "--property=Delegate=yes",
		"--property=TasksMax=infinity",
	}
	if os.Geteuid() != 0 {
		words = append(words, "--user")
	}
	return words
}

// KillJobs visits each supervisor that an agent in dir has had. Self is the scoria program.
func KillJobs(ctx context.Context, self string, dir statedir.Dir) error {
	memberships, err := dir.Memberships()
	for _, m := range memberships {
		if !supervisor.HasJournal(dir.Supervisor(m)) {
			continue
		}
		client, attachErr := agentSite{self: self, dir: dir, cluster: m.Cluster}.attach(ctx, model.HostName(m.Host))
		err = errors.Join(err, attachErr)
		if attachErr == nil {
			err = errors.Join(err, client.Evacuate(ctx, dir.Supervisor(m)))
		}
	}
	return err
}
