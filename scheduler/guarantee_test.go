package scheduler_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/internal/sim/forecast"
	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/scheduler/model"
)

const loanDuration = 30 * time.Minute

// guaranteeSite has like hosts, and one pool of any kind with two owners.
type guaranteeSite struct {
	*punctualSite
	pool      model.GuaranteePool
	hostSlots int
	total     int
}

func newGuaranteeSite(t *rapid.T) *guaranteeSite {
	const hostGB = 8
	g := &guaranteeSite{hostSlots: 2 * between(t, 1, 2, "slots")}
	hosts := between(t, 2, 5, "hosts")
	g.pool = rapid.SampledFrom([]model.GuaranteePool{
		{Kind: model.OfSlots}, {Kind: model.OfHosts}, {Kind: model.OfResource, Resource: "lic"},
		{Kind: model.OfPackages, Package: model.Package{Slots: 2, Memory: 4096 * model.MB}},
	}).Draw(t, "pool")
	g.total = map[model.GuaranteeKind]int{
		model.OfSlots: hosts * g.hostSlots, model.OfHosts: hosts, model.OfResource: 4,
		model.OfPackages: hosts * g.hostSlots / 2,
	}[g.pool.Kind]
	g.pool.Name = "pool"
	first := between(t, 1, g.total-1, "first")
	g.pool.Guarantees = []model.Guarantee{
		{Owner: "first", Portion: model.Portion{Count: first}},
		{Owner: "second", Portion: model.Portion{Count: between(t, 0, g.total-first, "second")}},
	}
	if rapid.Bool().Draw(t, "loans") {
		g.pool.Loans = &model.LoanPolicy{Duration: loanDuration, CloseOnDemand: rapid.Bool().Draw(t, "close")}
	}
	g.punctualSite = punctual(newSite(t, func(_ *rapid.T, s *site) {
		s.machines = nil
		for i := range hosts {
			s.machines = append(s.machines,
				&machine{name: model.HostName(fmt.Sprint("h", i)), slots: g.hostSlots, gb: hostGB, gpus: 2})
		}
		for _, q := range s.queues {
			*q = siteQueue{Queue: q.Queue}
			q.Hosts = ""
		}
		s.licences["lic"] = 4
		s.guarantees = []model.GuaranteePool{g.pool}
	}))
	return g
}

// submitAs makes a job of a service class, or with "" of none.
func (g *guaranteeSite) submitAs(class model.ServiceClassName, a *ask, length time.Duration) {
	g.submit(a, func(j *model.Job) {
		j.Request.ServiceClass = class
		j.Extras = &model.Extras{Estimate: length}
	})
}

// crowd keeps the cluster busy for a while with the jobs of others than the first owner.
func (g *guaranteeSite) crowd(t *rapid.T, steps int) {
	for range steps {
		a := g.drawAsk(t)
		a.label = ""
		length := drawLength(t)
		if rapid.Bool().Draw(t, "short") {
			length = min(length, loanDuration)
			a.limit = loanDuration
		}
		g.submitAs(rapid.SampledFrom([]model.ServiceClassName{"", "", "second"}).Draw(t, "class"), a, length)
		g.settle()
		g.runUntil(g.now.Add(time.Duration(seldom(t, 10, "minutes")) * time.Minute))
	}
}

// unit returns jobs that each take just one of the pool's units, in the lowest queue.
func (g *guaranteeSite) unit(user model.UserName, elements int) *ask {
	a := &ask{user: user, queue: g.queues[0], priority: 1, elements: elements, least: 1, oneHost: true}
	for _, q := range g.queues {
		if q.Priority < a.queue.Priority {
			a.queue = q
		}
	}
	switch g.pool.Kind {
	case model.OfHosts:
		a.least = g.hostSlots
	case model.OfPackages:
		a.least = 2
		a.gb = 4
	case model.OfResource:
		a.either = []licenceUse{{"lic", 1}}
	default:
	}
	a.most = a.least
	return a
}

// guaranteeSlotsToo is for a pool of licences, which are of no use without slots.
func (g *guaranteeSite) guaranteeSlotsToo() {
	slots := g.pool
	slots.Kind = model.OfSlots
	slots.Resource = ""
	g.guarantees = append(g.guarantees, slots)
	g.core.Configure(g.config())
}

func (g *guaranteeSite) running(a *ask) (runs int) {
	for _, run := range g.runs() {
		if run.ID.Job == a.id {
			runs++
		}
	}
	return runs
}

// letPreempt has each queue suspend the jobs of those below it.
func (g *guaranteeSite) letPreempt() {
	for _, q := range g.queues {
		for _, other := range g.queues {
			if other.Priority < q.Priority {
				q.Preempts = append(q.Preempts, other.Name)
			}
		}
	}
	g.core.Configure(g.config())
}

func TestAnOwnerHasItsGuaranteeWithinTheLoansDuration(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		g := newGuaranteeSite(t)
		if rapid.Bool().Draw(t, "preemption") {
			g.letPreempt()
		}
		if g.pool.Kind == model.OfResource {
			g.guaranteeSlotsToo()
		}
		g.crowd(t, between(t, 0, 30, "steps"))
		owned := g.unit("di", g.pool.Guarantees[0].Count)
		g.submitAs("first", owned, 100*time.Hour)
		g.settle()
		deadline := g.now
		if g.pool.Loans != nil {
			deadline = deadline.Add(loanDuration)
			g.crowd(t, 3)
		}
		g.runUntil(deadline)
		if got := g.running(owned); got != owned.elements {
			t.Fatalf("the owner has %d of its %d, and the pool is %+v", got, owned.elements,
				g.core.Query().GuaranteeUsages())
		}
	})
}

func TestOthersGetAllThatIsNotGuaranteedAndBorrowTheRest(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		g := newGuaranteeSite(t)
		most := min(g.total, len(g.machines)*g.hostSlots)
		shared := min(most, g.total-g.pool.Guarantees[0].Count-g.pool.Guarantees[1].Count)
		long := g.unit("ana", g.total)
		g.submitAs("", long, time.Minute) // an estimate borrows nothing
		g.settle()
		short := g.unit("bo", g.total)
		short.limit = loanDuration
		g.submitAs("", short, time.Minute)
		g.settle()
		lent := 0
		if g.pool.Loans != nil {
			lent = most - shared
		}
		usage := g.core.Query().GuaranteeUsages()[0]
		if g.running(long) != shared || g.running(short) != lent || usage.Lent != lent || usage.Total != g.total {
			t.Fatalf("%d long jobs run and %d short ones, want %d and %d: %+v", g.running(long), g.running(short),
				shared, lent, usage)
		}
	})
}

func TestABorrowerCannotKeepItsLoanBySuspendingItsJobs(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		g := newGuaranteeSite(t)
		if g.pool.Kind == model.OfResource {
			g.guaranteeSlotsToo()
		}
		short := g.unit("bo", g.total)
		short.limit = loanDuration
		g.submitAs("", short, loanDuration)
		g.settle()
		for _, run := range g.runs() {
			_ = g.core.Control(model.Actor{User: "bo"},
				model.Target{Job: short.id, Elements: model.Indices(run.ID.Index)}, model.Stop)
		}
		owned := g.unit("di", g.pool.Guarantees[0].Count)
		g.submitAs("first", owned, 100*time.Hour)
		g.settle()
		g.runUntil(g.now.Add(loanDuration))
		if got := g.running(owned); got != owned.elements {
			t.Fatalf("the owner has %d of its %d", got, owned.elements)
		}
	})
}

// TestNobodyStarvesBesideAGuarantee has a job ask for all that is shared, behind a stream of small ones.
func TestNobodyStarvesBesideAGuarantee(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		g := newGuaranteeSite(t)
		shared := g.total - g.pool.Guarantees[0].Count - g.pool.Guarantees[1].Count
		if g.pool.Kind != model.OfSlots || shared < 2 {
			return
		}
		for range shared {
			g.submitAs("", g.unit("ana", 1), drawLength(t))
		}
		g.settle()
		wide := g.unit("bo", 1)
		wide.least, wide.most, wide.oneHost = shared, shared, false
		g.submitAs("", wide, 100*time.Hour)
		g.submitAs("", g.unit("ana", 100), 100*time.Hour)
		g.settle()
		g.runUntil(g.now.Add(2 * time.Hour))
		if g.running(wide) == 0 {
			t.Fatalf("it has not started: %+v", g.jobs()[0].Reasons)
		}
	})
}

func TestAForecastHeedsGuarantees(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		g := newGuaranteeSite(t)
		for range 3 {
			g.crowd(t, between(t, 0, 6, "steps"))
			g.submitAs("first", g.drawAsk(t), drawLength(t))
			if seldom(t, 1, "close") == 1 {
				g.toggleHost(t)
			}
			g.settle()
		}
		copied := copyOf(g.core, 1000)
		g.runOutAgainst(must(forecast.Make(context.Background(), copied, nil)), copied.Jobs)
	})
}

// drawGuarantees gives a site of any shape pools of every kind.
func drawGuarantees(t *rapid.T, s *site) {
	for i := range seldom(t, 3, "pools") {
		p := rapid.SampledFrom([]model.GuaranteePool{
			{Kind: model.OfSlots}, {Kind: model.OfSlots, Hosts: "all ~h0"}, {Kind: model.OfSlots, Select: "fast"},
			{Kind: model.OfHosts}, {Kind: model.OfResource, Resource: "lic"},
			{Kind: model.OfResource, Resource: "pool"},
			{Kind: model.OfPackages, Package: model.Package{Slots: 1, Memory: 1024 * model.MB}},
		}).Draw(t, "pool")
		p.Name = fmt.Sprint("pool", i)
		p.Guarantees = []model.Guarantee{
			{Owner: "first", Portion: model.Portion{Count: between(t, 1, 2, "first")}},
			{Owner: "second", Portion: model.Portion{Count: 30, Percent: true}},
		}
		if rapid.Bool().Draw(t, "loans") {
			p.Loans = &model.LoanPolicy{
				Duration:      time.Duration(between(t, 0, 2, "hours")) * time.Hour,
				CloseOnDemand: seldom(t, 1, "close") == 1,
				Retain:        model.Portion{Count: seldom(t, 1, "retain")},
			}
		}
		s.guarantees = append(s.guarantees, p)
	}
}

func (s *site) drawClass(t *rapid.T) model.ServiceClassName {
	if s.guarantees == nil {
		return ""
	}
	return rapid.SampledFrom([]model.ServiceClassName{"", "first", "second"}).Draw(t, "class")
}
