package scheduler

import (
	"math"
	"reflect"
	"time"

	"github.com/scoria-sched/scoria/scheduler/internal/auth"
	"github.com/scoria-sched/scoria/scheduler/internal/autoscale"
	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/internal/groups"
	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/internal/resources"
	"github.com/scoria-sched/scoria/scheduler/internal/runs"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// Cluster is the state of a cluster and the policy that changes it.
type Cluster struct {
	ctx       *base.Context
	cache     *place.HostCache
	keyring   *auth.Keyring
	queues    *queues.Set
	hosts     *hosts.Registry
	pending   *pending.Index
	jobs      *jobs.Store
	groups    *groups.Registry
	resources *resources.Catalogue
	runs      *runs.Manager
	pools     *autoscale.Scaler
	reader    *query.Reader

	// zone is that of the calendar. windowMoves is the queues' change counter as of when it was last followed.
	zone        *time.Location
	windowMoves uint64
	// queueSwitches is their other one, as of when staged runs were last recalled for it.
	queueSwitches uint64
	// reattachFrom is the next job whose class is to follow the configuration, or zero if all do.
	reattachFrom model.JobID
	// ruleChanges counts the events after which a job that has been admitted might no longer be.
	ruleChanges uint64
	// isDispatchOwed says that a large submission has come since the last dispatch, and awaitsArrivals that the next
	// waits for its jobs to enter.
	isDispatchOwed, awaitsArrivals bool
	// lastWorkedAt is the last time at which the log shows that an earlier master was at work.
	lastWorkedAt model.Time
	// These are of the round so far.
	records []model.Record
	imports []model.Import
}

// New returns a cluster with no queues, hosts or jobs.
func New() *Cluster {
	c := &Cluster{cache: place.New(), zone: time.UTC}
	c.ctx = &base.Context{Config: &model.Config{}, Record: c.record}
	c.keyring = auth.NewKeyring(c.ctx)
	c.queues = queues.NewSet(c.ctx)
	c.hosts = hosts.NewRegistry(c.ctx, c.cache, c.keyring)
	c.pending = pending.NewIndex(c.ctx, c.cache, c.queues)
	c.jobs = jobs.NewStore(c.ctx, c.cache, c.queues, c.hosts, c.pending)
	c.groups = groups.NewRegistry(c.ctx, c.cache, c.jobs)
	c.resources = resources.NewCatalogue(c.ctx, c.cache, c.hosts, c.jobsNaming)
	c.runs = runs.NewManager(c.ctx, c.cache, c.hosts, c.jobs)
	c.pools = autoscale.NewScaler(c.ctx, autoscale.Parts{
		Cache: c.cache, Keyring: c.keyring, Hosts: c.hosts, Queues: c.queues,
		Pending: c.pending, Jobs: c.jobs, Runs: c.runs, Resources: c.resources,
	})
	c.reader = query.NewReader(query.Parts{
		Context: c.ctx, Cache: c.cache, Queues: c.queues, Hosts: c.hosts,
		Pending: c.pending, Jobs: c.jobs, Resources: c.resources, Pools: c.pools,
	})
	return c
}

// jobsNaming is asked before a resource is removed, and so must not miss arrivals.
func (c *Cluster) jobsNaming(name model.ResourceName) int {
	c.jobs.LetEnter(math.MaxInt)
	return c.pending.JobsNaming(name)
}

// Query returns what describes the cluster.
func (c *Cluster) Query() *query.Reader { return c.reader }

// Resources returns what takes requests about counted resources, labels and advance reservations.
func (c *Cluster) Resources() Resources { return c.resources }

// JobGroups returns what takes requests about those.
func (c *Cluster) JobGroups() JobGroups { return c.groups }

// Pools returns what takes the word of providers.
func (c *Cluster) Pools() Pools { return c.pools }

// Keyring returns what takes requests about users' tokens, and lists credentials.
func (c *Cluster) Keyring() Keyring { return c.keyring }

// Dependencies returns what takes waits for a condition, and the names of finished jobs.
func (c *Cluster) Dependencies() Dependencies { return c.jobs.Deps() }

// Config returns the configuration in force.
func (c *Cluster) Config() *model.Config { return c.ctx.Config }

// Configure puts a configuration in force.
// Running jobs go on whatever it says, but for those on hosts that a pool is to terminate.
func (c *Cluster) Configure(config *model.Config) {
	c.jobs.LetEnter(math.MaxInt) // they were admitted under the last one
	if !reflect.DeepEqual(config, c.ctx.Config) {
		c.record(model.Configured{Config: config})
	}
	c.resources.DropOrphanedMaintenance()
	// Even if it is in force already: the last master may have stopped halfway.
	if len(config.ServiceClasses) > 0 || c.pending.HasAttachedJobs() {
		c.reattachFrom = 1
	}
}

// SwitchQueue applies an administrator's action to a queue.
func (c *Cluster) SwitchQueue(by model.Actor, name model.QueueName, action model.QueueAction, comment string) error {
	return c.queues.Switch(by, name, action, comment)
}

// Advance tells the cluster the time, which like any request may decide something.
// An earlier time than the last is ignored.
func (c *Cluster) Advance(now model.Time) {
	c.ctx.Now = max(c.ctx.Now, now)
	c.jobs.Advance()
	c.cache.Advance(c.ctx.Now)
	for _, h := range c.hosts.Advance() {
		c.runs.TimeOut(h)
	}
}

// Deadline returns when Advance and Schedule next have something to do, or zero for never.
func (c *Cluster) Deadline() model.Time {
	next := c.jobs.Deadline().OrSooner(c.hosts.Deadline())
	for _, at := range [...]model.Time{c.ctx.CalendarAt, c.pending.Deadline(), c.pools.Deadline()} {
		if at > c.ctx.Now {
			next = next.OrSooner(at)
		}
	}
	return next
}

// SetZone says by which zone's clock windows open and resources are reset. It is UTC until then.
func (c *Cluster) SetZone(zone *time.Location) {
	c.zone = zone
	c.cache.SetZone(zone)
	c.ctx.WakeNow()
}

// followCalendar has each part do what is due by the clock on the wall.
func (c *Cluster) followCalendar() {
	if c.ctx.CalendarAt == 0 || c.ctx.Now < c.ctx.CalendarAt {
		return
	}
	now := c.ctx.Now.Std().In(c.zone)
	next := c.resources.FollowCalendar(now).
		OrSooner(c.cache.FollowCalendar(now)).
		OrSooner(c.hosts.FollowCalendar()).
		OrSooner(c.queues.FollowCalendar(now)).
		OrSooner(c.pending.FollowCalendar())
	if c.windowMoves != c.queues.WindowMoves() {
		c.windowMoves = c.queues.WindowMoves()
		c.runs.KeepToWindows()
	}
	c.runs.Recall(func(h *hosts.Host) bool { return !h.TakesJobs() })
	c.ctx.CalendarAt = next
}

// Untaken returns how much Take would return, for keeping rounds bounded.
func (c *Cluster) Untaken() int { return len(c.records) + c.hosts.Unsent() }

// UntakenBlobBytes returns the most that Take would return of scripts and environments.
func (c *Cluster) UntakenBlobBytes() int { return c.jobs.OfferedBytes() }

// Take returns all that has been decided since the last call.
func (c *Cluster) Take() (model.Round, []model.Order) { return c.TakeFor(Room{}) }

// Room is the emptied lists of an earlier round. They are a fifth of what a busy master would allocate.
type Room struct {
	Records  []model.Record
	Outcomes []model.Outcome
	Orders   []model.Order
}

// TakeFor is Take, in exchange for room.
func (c *Cluster) TakeFor(room Room) (model.Round, []model.Order) {
	round := c.jobs.TakeRound(room.Outcomes)
	round.Records = base.Exchange(&c.records, room.Records)
	round.Imports = base.Drain(&c.imports)
	return round, c.hosts.TakeOrders(room.Orders)
}
