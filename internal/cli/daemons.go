package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/agent"
	"github.com/scoria-sched/scoria/internal/agent/host"
	"github.com/scoria-sched/scoria/internal/agent/supervisor"
	"github.com/scoria-sched/scoria/internal/master"
	"github.com/scoria-sched/scoria/internal/provider"
	"github.com/scoria-sched/scoria/internal/provider/local"
	"github.com/scoria-sched/scoria/internal/sys/heap"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
	"github.com/scoria-sched/scoria/internal/text"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/storage"
	"github.com/scoria-sched/scoria/transport"
)

func dirFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "dir", Usage: "the daemon's state `FOLDER`",
		DefaultText: "$SCORIA_DIR, else /var/lib/scoria for root and ~/.local/state/scoria for others",
	}
}

func masterFlags() []cli.Flag {
	const anyLoopbackPort = "127.0.0.1:0"
	return []cli.Flag{
		dirFlag(),
		&cli.StringFlag{
			Name: "conf", Usage: "the `FOLDER` of lsb.queues and the other files", DefaultText: "conf in --dir",
		},
		&cli.StringFlag{
			Name: "listen", Value: anyLoopbackPort, Usage: "the `ADDRESS` for agents; port 0 is chosen once and kept",
		},
		&cli.StringFlag{Name: "advertise", Usage: "the `ADDRESS` to tell agents, if it is not --listen"},
		&cli.StringFlag{
			Name:  "join",
			Usage: "become one of the masters of the cluster at this `ADDRESS`, or at several with commas between",
		},
		&cli.StringFlag{Name: "token-file", Usage: "the `FILE` with what \"scoria token master\" printed, for --join"},
		&cli.StringFlag{
			Name: "peer-listen", Usage: "the `ADDRESS` for other masters",
			DefaultText: "a kept port on the host of --listen",
		},
		&cli.StringFlag{
			Name: "http", Value: anyLoopbackPort,
			Usage: "the `ADDRESS` of the dashboard, the API and /metrics; any but loopback needs TLS",
		},
		&cli.StringFlag{
			Name:  "tls-cert",
			Usage: "serve --http with the certificate in this PEM `FILE`, and only to those with a token",
		},
		&cli.StringFlag{Name: "tls-key", Usage: "the PEM `FILE` of its key"},
		&cli.DurationFlag{Name: "sync-delay", Hidden: true},  // for the storm
		&cli.IntFlag{Name: "checkpoint-after", Hidden: true}, // for the store that is kept of a release
	}
}

func hostFlags(defaultName string) []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "name", Usage: "the name of this `HOST`", DefaultText: defaultName},
		&cli.IntFlag{
			Name: "slots", Usage: "run up to `N` slots of jobs; 0 only submits", DefaultText: "one for each CPU",
		},
		&cli.IntFlag{
			Name: "gpus", Usage: "give jobs the GPUs numbered below `N`", DefaultText: "all that NVIDIA's driver has",
		},
		&cli.BoolFlag{
			Name: "systemd-scope", Usage: "keep jobs in a scope of systemd's, so that they outlive this daemon's unit",
		},
	}
}

func describeHost(c *cli.Context) (model.Host, error) {
	machine, err := agent.DescribeMachine()
	if slots := c.Int("slots"); slots < 0 || slots > model.MaxHostSlots {
		return machine, fmt.Errorf("--slots is %d; give a number from 0 to %d", slots, model.MaxHostSlots)
	} else if c.IsSet("slots") {
		machine.Slots = int32(slots)
	}
	if gpus := c.Int("gpus"); gpus < 0 || gpus > model.MaxHostGPUs {
		return machine, fmt.Errorf("--gpus is %d; give a number from 0 to %d", gpus, model.MaxHostGPUs)
	} else if c.IsSet("gpus") {
		machine.GPUs = int32(gpus)
	}
	return machine, err
}

func openDir(c *cli.Context) (statedir.Dir, error) {
	return statedir.Open(cmp.Or(c.String("dir"), api.DefaultDir()))
}

func masterOptions(c *cli.Context) (master.Options, error) {
	hostname, err := os.Hostname()
	if err != nil {
		return master.Options{}, err
	}
	shortName, _, _ := strings.Cut(hostname, ".")
	certificate, err := loadCertificate(c.String("tls-cert"), c.String("tls-key"))
	if err != nil {
		return master.Options{}, err
	}
	join, err := addresses(c, "join")
	if err != nil {
		return master.Options{}, err
	} else if (c.String("join") == "") != (c.String("token-file") == "") {
		return master.Options{}, usageError(c, errors.New("--join and --token-file go together"), false)
	}
	dir, err := openDir(c)
	if err != nil {
		return master.Options{}, err
	}
	find, err := providers(dir)
	return master.Options{
		Providers: find, Certificate: certificate,
		Dir: dir, Conf: c.String("conf"), Name: cmp.Or(c.String("name"), shortName), Log: newLog(),
		Listen: c.String("listen"), Advertise: c.String("advertise"), HTTP: c.String("http"),
		Storage: storage.Options{FS: slowDisk(c.Duration("sync-delay"))}, CheckpointAfter: c.Int("checkpoint-after"),
		Join: join, TokenFile: c.String("token-file"), PeerListen: c.String("peer-listen"),
	}, err
}

// addresses reads a flag that has them with commas between.
func addresses(c *cli.Context, flag string) ([]string, error) {
	all := strings.FieldsFunc(c.String(flag), func(r rune) bool { return r == ',' || r == ' ' })
	if len(all) == 0 && c.String(flag) != "" {
		all = []string{c.String(flag)}
	}
	for _, address := range all {
		if _, _, err := net.SplitHostPort(address); err != nil {
			return nil, fmt.Errorf("--%s: %w; write HOST:PORT", flag, err)
		}
	}
	return all, nil
}

func loadCertificate(certFile, keyFile string) (*tls.Certificate, error) {
	if certFile == "" && keyFile == "" {
		return nil, nil
	} else if certFile == "" || keyFile == "" {
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	return &certificate, nil
}

func masterCommand() *cli.Command {
	return &cli.Command{
		Name: "master", Usage: "run a cluster's master", Flags: masterFlags(), Before: noOperands,
		Action: awaitingRoom(func(c *cli.Context) error {
			opts, err := masterOptions(c)
			if err != nil {
				return err
			}
			heap.Govern()
			return master.Run(c.Context, opts)
		}),
	}
}

func upCommand() *cli.Command {
	return &cli.Command{
		Name: "up", Usage: "run a whole cluster on this machine: a master and one agent",
		Flags: append(masterFlags(), hostFlags("the machine's")...), Before: noOperands, Action: awaitingRoom(up),
	}
}

// up has the master answer commands only once its agent has joined, so the
// first job finds a host.
func up(c *cli.Context) error {
	machine, err := describeHost(c)
	if err != nil {
		return err
	}
	opts, err := masterOptions(c)
	if err != nil {
		return err
	}
	name := model.HostName(opts.Name)
	if err := checkName(name); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(c.Context)
	opts.Prepare = func(masterRuns context.Context, address string, authority *transport.Authority) error {
		joined := make(chan struct{})
		h := host.Host{
			Dir: opts.Dir, Machine: machine, Masters: []string{address},
			Token:      authority.IssueOwn(name, machine.OnlyUser),
			CountsGPUs: !c.IsSet("gpus"), OwnScope: c.Bool("systemd-scope"),
			Log: opts.Log, Joined: func(model.HostName) { close(joined) },
		}
		// It stops before a failed master's port closes, and so has nothing to complain of.
		group.Go(func() error { return h.Run(masterRuns) })
		select {
		case <-joined:
			opts.Log.Info(fmt.Sprintf(`to use this cluster from a shell: eval "$(%s env --dir %s)"`,
				text.ShellQuote(os.Args[0]), text.ShellQuote(string(opts.Dir))))
			return nil
		case <-masterRuns.Done():
			return masterRuns.Err()
		}
	}
	heap.Govern()
	group.Go(func() error { return master.Run(ctx, opts) })
	return group.Wait()
}

func agentCommand() *cli.Command {
	return &cli.Command{
		Name: "agent", Usage: "join this machine to a cluster", Before: noOperands, Action: awaitingRoom(runAgent),
		Flags: append([]cli.Flag{
			dirFlag(),
			&cli.StringFlag{Name: "master", Usage: "the master's `ADDRESS`, or several with commas between"},
			&cli.StringFlag{Name: "token-file", Usage: "the `FILE` with what \"scoria token agent HOST\" printed"},
		}, hostFlags("the token's or, with a range's token, the machine's")...),
	}
}

func runAgent(c *cli.Context) (err error) {
	if c.String("master") == "" || c.String("token-file") == "" {
		return usageError(c, errors.New("--master and --token-file are both needed"), false)
	}
	h := host.Host{Log: newLog(), ServeCommands: true, CountsGPUs: !c.IsSet("gpus"), OwnScope: c.Bool("systemd-scope")}
	if h.Masters, err = addresses(c, "master"); err != nil {
		return err
	}
	if h.Token, err = transport.ReadToken(c.String("token-file")); err != nil {
		return fmt.Errorf("--token-file: %w", err)
	} else if h.Token.Identity().Serial.OfMaster() {
		return errors.New(`--token-file: that is a master's token; make one with "scoria token agent HOST"`)
	}
	if h.Name, err = agentName(model.HostName(c.String("name")), h.Token.Identity().Host); err != nil {
		return err
	}
	if h.Machine, err = describeHost(c); err != nil {
		return err
	}
	if h.Dir, err = openDir(c); err != nil {
		return err
	}
	h.Joined = func(name model.HostName) { h.Log.Info("agent ready", "host", name, "dir", h.Dir) }
	return h.Run(c.Context)
}

// agentName returns the name to enrol under, if the token is a range's. Otherwise
// the token has the name, of which --name may only give the long or short form.
func agentName(given, ofToken model.HostName) (model.HostName, error) {
	if ofToken.IsRange() {
		hostname, err := os.Hostname()
		given = cmp.Or(given, model.HostName(hostname))
		return given, errors.Join(err, checkName(given))
	}
	within := func(short, long model.HostName) bool { return strings.HasPrefix(string(long)+".", string(short)+".") }
	if given != "" && !within(given, ofToken) && !within(ofToken, given) {
		return "", fmt.Errorf("the token is for host %s; make one with \"scoria token agent %s\", or leave out --name",
			ofToken, given)
	}
	return ofToken, nil
}

func checkName(name model.HostName) error {
	err := transport.Identity{Host: name}.Check()
	if err == nil && name.IsRange() {
		err = fmt.Errorf("%s is a range", name)
	}
	if err != nil {
		return fmt.Errorf("%w; give this host another name with --name", err)
	}
	return nil
}

// supervisorCommand is run by agents, not by people.
func supervisorCommand() *cli.Command {
	return &cli.Command{
		Name: "supervisor", Hidden: true, ArgsUsage: "FOLDER",
		Action: withOperands(func(_ *cli.Context, args []string) error { return supervisor.Run(args[0], newLog()) }),
	}
}

func appenderCommand() *cli.Command {
	return &cli.Command{
		Name: supervisor.AppenderCommand, Hidden: true, Before: noOperands,
		Action: func(*cli.Context) error { return supervisor.RunAppender() },
	}
}

// providers returns what finds a pool's provider, for the master in dir.
func providers(dir statedir.Dir) (func(program string) provider.Provider, error) {
	self, err := os.Executable()
	here := &local.Provider{
		Dir: dir.Path("pools"), Program: self, KillJobs: func(ctx context.Context, dir statedir.Dir) error {
			return host.KillJobs(ctx, self, dir)
		},
	}
	return func(program string) provider.Provider {
		switch program {
		case model.LocalProvider:
			return here
		case model.EC2Provider:
			return provider.Program{Path: besideOrOnPath(self, "scoria-ec2"), Trusted: true}
		}
		return provider.Program{Path: program}
	}, err
}

func besideOrOnPath(self, name string) string {
	path := filepath.Join(filepath.Dir(self), name)
	if _, err := os.Stat(path); err != nil {
		return name
	}
	return path
}

// slowDisk adds a delay to each sync. With none it returns nil, for the disk as it is.
func slowDisk(delay time.Duration) vfs.FS {
	if delay <= 0 {
		return nil
	}
	return errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData {
			time.Sleep(delay)
		}
		return nil
	}))
}
