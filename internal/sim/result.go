package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/internal/ledger"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Result is what came of a replay.
type Result struct {
	// Conf is the Setup's name.
	Conf string `json:"conf"`
	// The period is from the first submission to the last end.
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	// Slots is the mean of those that there were.
	Slots float64 `json:"slots"`
	Figures
	// Cost is of all Pools.
	Cost  float64    `json:"cost"`
	Pools []PoolBill `json:"pools"`
	// Queues and Users have the most slot hours first.
	Queues []Figures `json:"queues"`
	Users  []Figures `json:"users"`
	// ServiceClasses likewise has the jobs that were accepted in one.
	ServiceClasses []Figures `json:"service_classes,omitempty"`

	// Forecasts is nil unless they were tried.
	Forecasts []ForecastErrors `json:"forecasts,omitempty"`

	WhyNotRun   []Cause `json:"why_not_run"`
	WhyCutShort []Cause `json:"why_cut_short"`
	// Adjusted adds to the Workload's, with which a report gives it.
	Adjusted []Cause `json:"-"`
	// Warnings are the configuration's.
	Warnings []string `json:"warnings,omitempty"`

	submissions []submission
	movements   []movement
}

// PoolBill is what a pool's machines come to in the period, each from its launch on.
type PoolBill struct {
	Queue     model.QueueName `json:"queue"`
	Name      string          `json:"name"`
	Launches  int             `json:"launches"`
	HostHours float64         `json:"host_hours"`
	Cost      float64         `json:"cost"`
}

// byName has a T for each queue, or for each user.
type byName[T any] map[string]*T

func (b byName[T]) of(name string) *T {
	if b[name] == nil {
		b[name] = new(T)
	}
	return b[name]
}

func (r *replay) result() *Result {
	since, until := r.period()
	out := &Result{
		Conf: r.Name, Since: since.Std().UTC(), Until: until.Std().UTC(), submissions: r.submissions,
		movements: r.movements(until),
	}
	all := &account{meter: meter{at: since}}
	queues := byName[account]{}
	users := byName[account]{}
	classes := byName[account]{}
	accountsOf := func(s *submission) []*account {
		if s == nil {
			return []*account{all}
		}
		accounts := []*account{all, queues.of(string(s.queue)), users.of(string(s.User))}
		if s.class != "" {
			accounts = append(accounts, classes.of(string(s.class)))
		}
		return accounts
	}
	var notRun, cutShort Causes
	for i := range r.submissions {
		s := &r.submissions[i]
		for _, f := range s.fates {
			for _, a := range accountsOf(s) {
				a.addTask(s, &f)
			}
			if f.ended == 0 {
				notRun.Add(f.shortfall, s.Label, 1)
			} else if f.shortfall != "" {
				cutShort.Add(f.shortfall, s.Label, 1)
			}
		}
	}
	for _, m := range out.movements {
		for _, a := range accountsOf(m.owner) {
			a.addMovement(m, &all.meter)
		}
	}
	all.runTo(until)
	out.Figures = all.sumUp(&r.tallies.all, &r.tallies.all, &all.meter)
	out.Queues = r.rank(queues, r.tallies.queues, &all.meter)
	out.Users = r.rank(users, r.tallies.users, &all.meter)
	out.ServiceClasses = r.rank(classes, r.tallies.classes, &all.meter)
	out.Adjusted = r.adjusted.List()
	out.Slots = cmp.Or(ratio(all.slotSeconds, until.Sub(since).Seconds()), float64(r.ownSlots))
	out.WhyNotRun = notRun.List()
	out.WhyCutShort = cutShort.List()
	out.Pools = r.bills(until)
	out.Warnings = r.problems
	out.Forecasts = r.forecasts.errors()
	for _, bill := range out.Pools {
		out.Cost += bill.Cost
	}
	return out
}

func (r *replay) period() (since, until model.Time) {
	since = r.submissions[0].SubmittedAt
	until = since
	for _, s := range r.runSpans {
		until = max(until, s.to)
	}
	return since, until
}

func (r *replay) rank(accounts byName[account], tallies byName[ledger.Tally], all *meter) []Figures {
	ranked := []Figures{}
	for name, a := range accounts {
		a.Name = name
		ranked = append(ranked, a.sumUp(tallies.of(name), &r.tallies.all, all))
	}
	slices.SortFunc(ranked, func(a, b Figures) int {
		return cmp.Or(cmp.Compare(b.SlotHours, a.SlotHours), cmp.Compare(a.Name, b.Name))
	})
	return ranked
}

// bills has one for each pool that is configured, or was.
func (r *replay) bills(until model.Time) []PoolBill {
	bills := []PoolBill{}
	billOf := func(pool model.PoolID) *PoolBill {
		i := slices.IndexFunc(bills, func(b PoolBill) bool { return b.Queue == pool.Queue && b.Name == pool.Name })
		if i < 0 {
			i = len(bills)
			bills = append(bills, PoolBill{Queue: pool.Queue, Name: pool.Name})
		}
		return &bills[i]
	}
	for _, pool := range r.core.Config().HostPools {
		billOf(pool.PoolID)
	}
	for _, m := range r.rented {
		if hours := until.OrSooner(m.terminated).Sub(m.launched).Hours(); hours > 0 {
			b := billOf(m.Pool)
			b.Launches++
			b.HostHours += hours
			b.Cost += hours * m.Type.PriceIn(m.Spot)
		}
	}
	return bills
}

// Cause is something that is true of some jobs.
type Cause struct {
	Text string `json:"text"`
	Jobs int    `json:"jobs"`
	// Examples are the labels of the first few.
	Examples []string `json:"examples"`
}

// Causes counts jobs by what is true of them. Its zero value is empty.
type Causes struct{ byText map[string]*Cause }

// Add counts elements of the job that has the label.
func (c *Causes) Add(text, label string, elements int) {
	const mostExamples = 3
	if c.byText == nil {
		c.byText = map[string]*Cause{}
	}
	cause := c.byText[text]
	if cause == nil {
		cause = &Cause{Text: text}
		c.byText[text] = cause
	}
	cause.Jobs += elements
	if len(cause.Examples) < mostExamples && !slices.Contains(cause.Examples, label) {
		cause.Examples = append(cause.Examples, label)
	}
}

// List has the commonest first.
func (c *Causes) List() []Cause {
	list := []Cause{}
	for _, cause := range c.byText {
		list = append(list, *cause)
	}
	slices.SortFunc(list, func(a, b Cause) int {
		return cmp.Or(cmp.Compare(b.Jobs, a.Jobs), cmp.Compare(a.Text, b.Text))
	})
	return list
}
