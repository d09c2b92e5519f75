package queues

import (
	"cmp"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// AccountOf returns, without a project, the one in which the ledger has a user's work under the configuration in force.
// Its group is the one that the job names, or else the nearest that the user has a share in, or else their home group.
func (s *Set) AccountOf(queue model.QueueName, user model.UserName, group model.GroupName) *model.Account {
	key := payerKey{queue, user, group}
	if known := s.accounts[key]; known != nil {
		return known
	}
	account := &model.Account{Queue: queue, Group: group}
	if q := s.byName[queue]; q != nil && q.tree != nil {
		path, nearest := q.tree.Path(string(user), string(group))
		account.Share = strings.Join(path, "/")
		account.Group = cmp.Or(group, model.GroupName(nearest))
	}
	if account.Group == "" {
		account.Group = s.Config.HomeGroup(user)
	}
	s.accounts[key] = account
	return account
}

// Account is AccountOf for the payer.
func (p *Payer) Account() *model.Account {
	if p.account == nil {
		p.account = p.set.AccountOf(p.queueName, p.user, p.group)
	}
	return p.account
}

// Share returns the account under which its runs are counted, or nil if its queue has no share tree.
func (p *Payer) Share() *fairshare.Account {
	if p.share == nil && p.queue != nil && p.queue.tree != nil {
		return p.queue.tree.At([]string{fairshare.NoShare})
	}
	return p.share
}

// Import has fairshare remember what runs have used that another scheduler ran, as far as that has not faded.
func (s *Set) Import(outcomes []model.Outcome) {
	const fadesAfter = 6 // histories, in which it falls to a millionth
	sums := map[payerKey]*model.UsageImported{}
	var inOrder []*model.UsageImported
	for i := range outcomes {
		o := &outcomes[i]
		q := s.byName[o.Charge.Account.Queue]
		if q == nil || len(o.Charge.Stretches) == 0 {
			continue
		}
		history := q.Factors.History
		if q.tree != nil {
			history = q.tree.Owner.Factors.History
		}
		if history != 0 && s.Now.Sub(o.Charge.End())/fadesAfter > history {
			continue
		}
		key := payerKey{q.Name, o.Job.User, s.groupCharged(o)}
		if sums[key] == nil {
			sums[key] = &model.UsageImported{Queue: q.Name, User: key.user, Group: key.group, At: s.Now, Since: s.Now}
			inOrder = append(inOrder, sums[key])
		}
		addFaded(sums[key], &o.Charge, history)
	}
	for _, sum := range inOrder {
		s.Record(*sum)
	}
}

// groupCharged returns the one that leads to the share which an outcome names, though its job may have named none.
func (s *Set) groupCharged(o *model.Outcome) model.GroupName {
	charged := o.Charge.Account
	for _, group := range [...]model.GroupName{o.Job.Group, charged.Group} {
		if s.AccountOf(charged.Queue, o.Job.User, group).Share == charged.Share {
			return group
		}
	}
	return cmp.Or(o.Job.Group, charged.Group)
}

func addFaded(sum *model.UsageImported, charge *model.Charge, history time.Duration) {
	now := sum.At.Std()
	ran, _ := charge.Times()
	end := min(charge.End(), sum.At)
	used := fairshare.Past{CPUSeconds: charge.CPU.Seconds(), RunSeconds: ran.Seconds(), At: end.Std()}
	used = used.Add(fairshare.Past{At: now}, history)
	sum.CPUSeconds += used.CPUSeconds
	sum.RunSeconds += used.RunSeconds
	sum.Since = min(sum.Since, charge.Begin)

	meter := fairshare.Meter{History: history}
	at := charge.Begin
	for _, stretch := range charge.Stretches {
		var held []fairshare.Holding
		if !stretch.Suspended {
			held = fairshare.AddHolding(held, fairshare.Slots, int64(stretch.Slots)*int64(model.One))
		}
		for _, q := range stretch.Held {
			held = fairshare.AddHolding(held, fairshare.Resource(q.Resource), int64(q.Amount))
		}
		meter.Hold(min(at, sum.At).Std(), held, +1)
		at = at.Add(stretch.Length)
		meter.Hold(min(at, sum.At).Std(), held, -1)
	}
	for resource, past := range meter.Past(now) {
		sum.Held = addHeld(sum.Held, model.ResourceName(resource), past)
	}
}

func addHeld(held []model.PastHolding, resource model.ResourceName, amountSeconds float64) []model.PastHolding {
	for i := range held {
		if held[i].Resource == resource {
			held[i].AmountSeconds += amountSeconds
			return held
		}
	}
	return append(held, model.PastHolding{Resource: resource, AmountSeconds: amountSeconds})
}

// ApplyImport applies that event.
func (s *Set) ApplyImport(e model.UsageImported) {
	p := s.Payer(e.Queue, e.User, e.Group)
	now := s.Now.Std()
	used := fairshare.Past{CPUSeconds: e.CPUSeconds, RunSeconds: e.RunSeconds, At: e.At.Std()}
	p.past = p.past.Add(used, p.meter.History)
	p.since = min(p.since, e.Since)
	held := fairshare.Meter{History: p.meter.History}
	for _, h := range e.Held {
		// The past of an idle account counts for no more than its latest job, which is taken to have had one unit.
		unit := []fairshare.Holding{{Resource: fairshare.Resource(h.Resource), Amount: int64(model.One)}}
		for _, meter := range [...]*fairshare.Meter{&held, &p.meter} {
			meter.Recall(now, unit[0].Resource, h.AmountSeconds)
			meter.Hold(now, unit, +1)
			meter.Hold(now, unit, -1)
		}
	}
	for account := range p.accounts {
		account.Charge(used)
		account.Adopt(now, p.since.Std(), &held)
	}
}
