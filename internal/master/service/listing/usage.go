package listing

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// usageSum adds up runs over a period, by whom they are charged to.
type usageSum struct {
	since, until model.Time
	accounts     map[chargedTo]*consumption
}

type chargedTo struct {
	user    model.UserName
	group   model.GroupName
	project string
	queue   model.QueueName
}

type consumption struct {
	api.Consumption
	waitSeconds float64
}

// Usage adds up what jobs used in a period. Like a listing, it reads the live jobs first and history afterwards.
func (s *Service) Usage(ctx context.Context, caller service.Caller, since, until time.Time) (api.Usage, error) {
	v := newViewer(s.core.Config(), caller)
	now := model.TimeOf(time.Now())
	u := &usageSum{
		since: model.TimeOf(since), until: min(model.TimeOf(until), now), accounts: map[chargedTo]*consumption{},
	}
	var seen seenLive
	err := (&selection{viewer: v}).eachLive(ctx, s.core, false, func(key jobKey, view *query.JobView) error {
		seen.addAll(key, view, model.IndexSet{})
		for r := range view.Runs {
			u.addElement(view.JobOf(view.Runs[r].ID.Index), view.Runs[r].Notes, &view.Runs[r], now)
		}
		for _, retry := range view.Retries {
			u.addElement(view.JobOf(retry.Index), retry.Notes, nil, 0)
		}
		return nil
	})
	if err != nil {
		return api.Usage{}, err
	}
	ids, err := finishedSince(s.core, u.since, "")
	for id := range ids.all {
		if seen.whole.has(id) {
			continue
		}
		counted := seen.partly[id]
		throttle.Yield(ctx, func() {})
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return api.Usage{}, err
		}
		err = s.core.AllOutcomes(model.Target{Job: model.JobID(id)}, func(o *model.Outcome) error {
			if !v.seesOutcome(o) {
				return nil
			}
			switch {
			case !o.Superseded && counted.Has(service.ElementsOf(o).Min()):
			case o.Unstarted.Empty():
				u.addElement(o.Job, o.Run.Notes, &o.Run, o.Exit.At)
			default:
				u.addElement(o.Job, o.Notes, nil, 0)
			}
			return nil
		})
	}
	return u.sumUp(s.core.Config()), err
}

// attempt is what one run had, and when.
type attempt struct {
	begin, end model.Time
	slots      int32
	holdings   []model.Holding
	cpu        time.Duration
}

// addElement counts an element's earlier attempts, whose CPU time is not known, and its last if it has one.
func (u *usageSum) addElement(j *model.Job, notes model.Notes, last *model.Run, end model.Time) {
	var own consumption
	var first model.Time
	var began model.Note
	for _, note := range notes {
		if note.Kind == model.NoteDispatched {
			first = cmp.Or(first, note.At)
			began = note
		} else if note.Kind == model.NoteRequeued && began.At != 0 {
			u.addAttempt(&own, attempt{begin: began.At, end: note.At, slots: began.Slots, holdings: began.Holdings})
		}
	}
	if last != nil {
		first = cmp.Or(first, last.AssignedAt)
		u.addAttempt(&own, attempt{
			last.AssignedAt, end, last.Slots, cmp.Or(last.Allocation, &model.Allocation{}).Holdings,
			last.TotalUsage().CPU,
		})
	}
	if own.Jobs == 0 {
		return
	} else if wait := first.Sub(j.SubmittedAt); first >= u.since {
		own.Started = 1
		own.MaxWait = wait
		own.waitSeconds = wait.Seconds()
	}
	accountIn(u.accounts, chargedTo{j.User, j.Group, j.Project, j.Queue}).add(&own)
}

// addAttempt takes CPU time to have been used evenly. The end is by a host's clock, which may be behind.
func (u *usageSum) addAttempt(to *consumption, a attempt) {
	begin, end := a.begin, max(a.begin+1, a.end)
	if end <= u.since || begin >= u.until {
		return
	}
	hours := min(end, u.until).Sub(max(begin, u.since)).Hours()
	to.Jobs = 1
	to.SlotHours += hours * float64(a.slots)
	to.CPUHours += a.cpu.Hours() * hours / end.Sub(begin).Hours()
	for _, h := range a.holdings {
		if h.Resource == model.GPUs {
			to.GPUHours += hours * h.Amount.Units()
		} else if !h.Resource.IsSize() {
			to.addResource(string(h.Resource), hours*h.Amount.Units())
		}
	}
}

func accountIn[K comparable](accounts map[K]*consumption, key K) *consumption {
	if accounts[key] == nil {
		accounts[key] = new(consumption)
	}
	return accounts[key]
}

func (c *consumption) addResource(name string, hours float64) {
	if c.ResourceHours == nil {
		c.ResourceHours = map[string]float64{}
	}
	c.ResourceHours[name] += hours
}

func (c *consumption) add(more *consumption) {
	c.Jobs += more.Jobs
	c.Started += more.Started
	c.waitSeconds += more.waitSeconds
	c.MaxWait = max(c.MaxWait, more.MaxWait)
	c.SlotHours += more.SlotHours
	c.CPUHours += more.CPUHours
	c.GPUHours += more.GPUHours
	c.MeanWait = time.Duration(c.waitSeconds / float64(max(1, c.Started)) * float64(time.Second))
	for name, hours := range more.ResourceHours {
		c.addResource(name, hours)
	}
}

func (u *usageSum) sumUp(config *model.Config) api.Usage {
	var all consumption
	users := map[string]*consumption{}
	groups := map[string]*consumption{}
	projects := map[string]*consumption{}
	queues := map[string]*consumption{}
	for to, c := range u.accounts {
		for _, sum := range []*consumption{
			&all, accountIn(users, string(to.user)), accountIn(projects, to.project),
			accountIn(queues, string(to.queue)),
		} {
			sum.add(c)
		}
		if to.group != "" {
			accountIn(groups, string(to.group)).add(c)
		}
		for i := 0; to.group == "" && i < len(config.Groups); i++ {
			if config.Groups[i].Has(to.user) {
				accountIn(groups, string(config.Groups[i].Name)).add(c)
			}
		}
	}
	return api.Usage{
		Since: u.since.Std(), Until: u.until.Std(), All: all.Consumption, Users: rank(users), Groups: rank(groups),
		Projects: rank(projects), Queues: rank(queues),
	}
}

func rank(byName map[string]*consumption) []api.Consumption {
	ranked := []api.Consumption{}
	for name, c := range byName {
		c.Name = api.Text(name)
		ranked = append(ranked, c.Consumption)
	}
	slices.SortFunc(ranked, func(a, b api.Consumption) int {
		return cmp.Or(cmp.Compare(b.SlotHours, a.SlotHours), cmp.Compare(a.Name, b.Name))
	})
	return ranked
}
