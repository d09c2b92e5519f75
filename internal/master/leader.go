package master

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/internal/master/hosts"
	"github.com/scoria-sched/scoria/internal/master/launcher"
	"github.com/scoria-sched/scoria/internal/master/monitor"
	"github.com/scoria-sched/scoria/internal/master/pipeline"
	"github.com/scoria-sched/scoria/internal/master/replica"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/auth"
	"github.com/scoria-sched/scoria/internal/master/service/cluster"
	"github.com/scoria-sched/scoria/internal/master/service/forecasts"
	"github.com/scoria-sched/scoria/internal/master/service/jobs"
	"github.com/scoria-sched/scoria/internal/master/service/listing"
	"github.com/scoria-sched/scoria/internal/master/service/transfer"
	"github.com/scoria-sched/scoria/internal/sys/heap"
	"github.com/scoria-sched/scoria/internal/sys/mailbox"
	"github.com/scoria-sched/scoria/internal/sys/nss"
	"github.com/scoria-sched/scoria/internal/web"
	"github.com/scoria-sched/scoria/internal/web/dashboard"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/storage"
	"github.com/scoria-sched/scoria/transport"
)

// leader is a master for the length of one term.
type leader struct {
	*master
	term             *replica.Term
	store            *storage.Store
	pipeline         *pipeline.Pipeline
	config           *configuration
	hosts            *hosts.Hosts
	core             *service.Core
	services         web.Services
	agentServer      *transport.Server
	monitor          *monitor.Monitor
	forecasts        *forecasts.Service
	users            nss.Resolver
	resourcesChanged *mailbox.Box[struct{}]
	poolsChanged     *mailbox.Box[struct{}]
	interimFiled     *mailbox.Box[struct{}]
	timekeeper       *timekeeper
}

func (m *master) lead(ctx context.Context, term *replica.Term) (err error) {
	store := term.Store
	core := term.Core
	m.Log.Info("leading", "epoch", store.Epoch())
	if err := beginCharging(store, core); err != nil {
		return err
	}
	core.SetZone(time.Local)
	admitted := core.Keyring().Credentials()
	for _, i := range core.Pools().Instances() {
		admitted = append(admitted, i.LaunchCredential())
	}
	p := pipeline.New(pipeline.Options{
		Core: core, Log: storeLog{store}, Replayed: term.Replayed, Outgrown: store.Outgrown,
		CheckpointAfter: cmp.Or(m.CheckpointAfter, pipeline.DefaultCheckpointAfter),
	})
	config := newConfiguration(m, store, p, core.Config())
	l := &leader{
		master: m, term: term, store: store, pipeline: p, config: config,
		hosts:            hosts.New(p, store.Blob, model.HostName(m.Name), m.Log),
		resourcesChanged: mailbox.New[struct{}](), poolsChanged: mailbox.New[struct{}](),
		interimFiled: mailbox.New[struct{}](), timekeeper: newTimekeeper(p),
		core: &service.Core{Pipeline: p, Store: store, Config: config.Current, Ledger: service.NewReadiness()},
	}
	l.services.Master = l
	l.services.Cluster = cluster.New(l.core, cluster.Master{
		Host: m.Name, Address: m.address, Dashboard: m.dashboardFor,
	})
	l.forecasts = forecasts.New(l.core, m.Log)
	l.services.Listing = listing.New(l.core, l.services.Cluster, l.forecasts, term.Feed)
	l.services.Jobs = jobs.New(l.core, l.services.Cluster, l.services.Listing, l.forecasts)
	l.services.Transfer = transfer.New(l.core, store)
	if l.monitor, err = monitor.New(l.services.Cluster, store); err != nil {
		return err
	}
	userTokens := core.Keyring().UserTokens()
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return p.Run(running, l.release) })
	group.Go(func() error {
		if err := l.serve(running, admitted, userTokens); running.Err() == nil {
			return err
		}
		return nil // whatever went wrong came of stopping
	})
	return group.Wait()
}

// release passes on a durable round, to hosts first: their slots are idle.
func (l *leader) release(r *pipeline.Released) {
	for i := range r.Records {
		switch e := r.Records[i].Event.(type) {
		case model.Configured:
			l.hosts.Configure(e.Config)
			l.poolsChanged.Put()
		case model.InstanceSet:
			l.admitInstance(&e.Instance)
		case model.InstanceEnded:
			l.expelInstance(&e.Instance)
		case model.ConsumableSet, model.ResourceRemoved:
			l.resourcesChanged.Put()
		}
	}
	l.hosts.Send(r.Orders)
	heap.CountStarts(len(r.Orders)) // which nearly all are
	if len(r.Interim) > 0 {
		l.interimFiled.Put()
	}
	l.timekeeper.observe(r)
	l.services.Jobs.Observe(r)
	l.monitor.Observe(r)
	l.forecasts.Observe(r)
	l.services.Listing.Observe(r)
}

func (l *leader) serve(ctx context.Context, admitted []model.Credential, userTokens []model.UserToken) error {
	if err := l.config.loadAtStart(ctx); err != nil {
		return err
	}
	agents := l.agents.Lead(l.store.Epoch(), admitted)
	defer agents.Close()
	l.agentServer = agents
	l.services.Auth = auth.New(l.core, l.authority, agents, userTokens)
	if err := l.pipeline.Insist(ctx, (*scheduler.Cluster).ExpectHosts); err != nil {
		return err
	}
	routes := web.New(l.services, l.monitor.Handler(), dashboard.Pages(l.services))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		l.hosts.Serve(ctx, agents.Sessions())
		return nil
	})
	group.Go(func() error { return l.keepHistory(ctx) })
	group.Go(func() error { return l.followOverdrafts(ctx) })
	group.Go(func() error { return l.keepPolls(ctx) })
	group.Go(func() error { return l.timekeeper.run(ctx) })
	group.Go(func() error {
		l.forecasts.Run(ctx)
		return nil
	})
	mailer := &mailer{store: l.store, config: l.config.Current, host: model.HostName(l.Name), log: l.Log}
	group.Go(func() error { return mailer.run(ctx) })
	group.Go(func() error { return l.runFleet(ctx) })
	group.Go(func() error {
		l.monitor.Record(ctx, l.store.Room, l.Log)
		return nil
	})
	group.Go(func() error { return l.config.followTimeSwitches(ctx) })
	group.Go(func() error { return l.serveHTTP(ctx, routes.Handler(l.identifyRelayed), relaysOf(agents)) })
	group.Go(func() error {
		l.frontend.lead(ctx, routes.Handler(l.identifyDirect))
		return nil
	})
	return group.Wait()
}

// storeLog makes the store the pipeline's log.
type storeLog struct{ *storage.Store }

func (l storeLog) BeginCheckpoint() pipeline.Checkpoint { return l.Store.BeginCheckpoint() }

func (l *leader) runFleet(ctx context.Context) error {
	if l.Providers == nil {
		return nil
	}
	f := launcher.Fleet{
		Core: l.pipeline, Changed: l.poolsChanged, Find: l.Providers, Log: l.Log,
		Token:   func(c model.Credential) string { return l.authority.Issue(transport.IdentityOf(c)).Text() },
		Cluster: l.authority.Issue(transport.Identity{}).Cluster(), Masters: l.addresses,
	}
	return f.Run(ctx)
}

// admitInstance finds the agents' server there: the core changes no instance before ExpectHosts.
func (l *leader) admitInstance(i *model.Instance) {
	l.agentServer.Admit(i.LaunchCredential().Serial)
	l.poolsChanged.Put()
}

func (l *leader) expelInstance(i *model.Instance) {
	l.agentServer.Expel(i.LaunchCredential())
	if i.Serial != "" {
		l.agentServer.Expel(model.Credential{Serial: i.Serial, Host: i.Host()})
	}
	l.poolsChanged.Put()
}
