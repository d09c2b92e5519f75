package queues

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Payer is a user in one queue and under one group, to whom runs are charged. Usage is kept by that, and not only by
// account, so that it outlives any change to the trees.
type Payer struct {
	payerKey
	set   *Set
	past  fairshare.Past
	meter fairshare.Meter
	since model.Time // when it first held anything

	// These follow from the configuration. Each may be nil.
	queue       *Queue
	share, peer *fairshare.Account
	account     *model.Account
}

type payerKey struct {
	queueName model.QueueName
	user      model.UserName
	group     model.GroupName
}

// Payer is for applying an event. What it returns lasts as long as the Set.
func (s *Set) Payer(queue model.QueueName, user model.UserName, group model.GroupName) *Payer {
	key := payerKey{queue, user, group}
	if s.payers[key] == nil {
		s.payers[key] = &Payer{payerKey: key, set: s, since: s.Now}
		s.payers[key].findAccounts()
	}
	return s.payers[key]
}

func (s *Set) payersInOrder() []*Payer {
	return slices.SortedFunc(maps.Values(s.payers), func(a, b *Payer) int {
		return cmp.Or(cmp.Compare(a.queueName, b.queueName), cmp.Compare(a.user, b.user), cmp.Compare(a.group, b.group))
	})
}

func (p *Payer) findAccounts() {
	p.queue = p.set.byName[p.queueName]
	p.share = nil
	p.peer = nil
	p.account = nil
	p.meter.History = usualHistory
	if p.queue == nil {
		return
	}
	p.peer = p.queue.peer
	p.meter.History = p.queue.Factors.History
	if tree := p.queue.tree; tree != nil {
		p.share = tree.Account(string(p.user), string(p.group))
		p.meter.History = tree.Owner.Factors.History
	}
}

func (p *Payer) accounts(yield func(*fairshare.Account) bool) {
	for _, account := range [...]*fairshare.Account{p.share, p.peer} {
		if account != nil && !yield(account) {
			return
		}
	}
}

// chargeAccounts tells new accounts all that the payer has used.
func (p *Payer) chargeAccounts() {
	for account := range p.accounts {
		account.Charge(p.past)
		account.Adopt(p.set.Now.Std(), p.since.Std(), &p.meter)
	}
}

// Start counts a run until Stop, or until the next configuration. A staged one counts as reserved.
func (p *Payer) Start(r *model.Run) { p.count(r, +1, (*fairshare.Account).Start) }

// Stop undoes Start.
func (p *Payer) Stop(r *model.Run) { p.count(r, -1, (*fairshare.Account).Stop) }

func (p *Payer) count(r *model.Run, sign int, tell func(*fairshare.Account, int, time.Time)) {
	if p.queue == nil {
		return
	}
	if r.Staged {
		tell = func(account *fairshare.Account, slots int, _ time.Time) { account.Reserve(sign * slots) }
	}
	p.queue.dispatched += sign * int(r.Slots)
	if p.share == nil && p.queue.tree != nil {
		tell(p.queue.tree.Unshared(), int(r.Slots), r.AssignedAt.Std())
	}
	for account := range p.accounts {
		tell(account, int(r.Slots), r.AssignedAt.Std())
	}
}

// Hold charges for what a run has from now on, or with -1 stops charging for it.
func (p *Payer) Hold(holdings []fairshare.Holding, sign int64) {
	now := p.set.Now.Std()
	p.meter.Hold(now, holdings, sign)
	for account := range p.accounts {
		account.Hold(now, holdings, sign)
	}
}

// Stage is Hold for a staged run, which costs nothing until it starts.
func (p *Payer) Stage(holdings []fairshare.Holding, sign int64) {
	p.meter.Stage(holdings, sign)
	for account := range p.accounts {
		account.Stage(holdings, sign)
	}
}

// Charge books CPU time and, of a run that has ended, its run time.
func (p *Payer) Charge(cpu, ran time.Duration) {
	used := fairshare.Past{CPUSeconds: max(0, cpu).Seconds(), RunSeconds: ran.Seconds(), At: p.set.Now.Std()}
	p.past = p.past.Add(used, p.meter.History)
	if p.share != nil {
		p.share.Charge(used)
	}
	for account := range p.accounts {
		if ran > 0 {
			account.Ran(ran)
		}
	}
}

func (p *Payer) pastUsage() model.PastUsage {
	e := model.PastUsage{
		Queue: p.queueName, User: p.user, Group: p.group, Since: p.since,
		CPUSeconds: p.past.CPUSeconds, RunSeconds: p.past.RunSeconds, At: p.since,
	}
	if !p.past.At.IsZero() {
		e.At = model.TimeOf(p.past.At)
	}
	for resource, past := range p.meter.Past(p.set.Now.Std()) {
		e.Held = append(e.Held, model.PastHolding{Resource: model.ResourceName(resource), AmountSeconds: past})
	}
	return e
}

// ApplyPastUsage applies that event.
func (s *Set) ApplyPastUsage(e model.PastUsage) {
	p := s.Payer(e.Queue, e.User, e.Group)
	p.past = fairshare.Past{CPUSeconds: e.CPUSeconds, RunSeconds: e.RunSeconds, At: e.At.Std()}
	p.since = e.Since
	for _, held := range e.Held {
		p.meter.Recall(s.Now.Std(), fairshare.Resource(held.Resource), held.AmountSeconds)
	}
	// Format 1 has neither. A job held a slot for its run time at least, and for each second of its CPU time.
	if e.Since == 0 {
		p.since = e.At.Add(-usualHistory)
		p.meter.Recall(e.At.Std(), fairshare.Slots, max(e.CPUSeconds, e.RunSeconds)*float64(model.One))
	}
	p.chargeAccounts()
}
