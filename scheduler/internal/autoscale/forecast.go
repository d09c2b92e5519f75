package autoscale

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// A forecast is bounded in tries on a host, and in demands. If that cuts it short, the shards that have got nothing are
// left out for a while, so that the next reaches further. What it has launched is soon placed again.
const (
	forecastEffort, forecastDemands = 60_000, 1000
	forecastBackoff                 = 30 * time.Second
)

// forecast launches the hosts that waiting jobs would start on. It places the jobs as a dispatch would, in a
// simulation that has the hosts on their way, and adds a host for each that is left over.
type forecast struct {
	*plan
	simulation *place.Simulation
	planOf     map[*model.HostPool]*poolPlan
	// served ranks, from 1, the queues whose pools could do anything.
	served   map[*queues.Queue]int
	cutShort bool
}

// demand is some jobs that ask the same.
type demand struct {
	*place.Placer
	queue *queues.Queue
	// It is a shard's jobs from one on, of which some elements have been placed, or else a run that is to start again.
	shard  *pending.Shard
	from   *pending.Entry
	placed int
	run    *jobs.Run
	// unfitPool is one whose machines should do for it, and do not.
	unfitPool *poolPlan
}

func (p *plan) launchForJobs() {
	f := &forecast{
		plan: p, simulation: p.core.Cache.NewSimulation(),
		planOf: map[*model.HostPool]*poolPlan{}, served: map[*queues.Queue]int{},
	}
	p.verdicts = verdicts{
		map[*pending.Entry]pend.Reason{}, map[*pending.Shard][]pend.Reason{}, map[*queues.Queue][]pend.Reason{},
	}
	maps.DeleteFunc(p.typeBackoffs, func(key classOnType, until model.Time) bool {
		return key.class.IsEmpty() || p.isPast(until)
	})
	maps.DeleteFunc(p.shardBackoffs, func(s *pending.Shard, b shardBackoff) bool {
		return s.First() == nil || p.isPast(b.until)
	})
	f.chooseQueues()
	evicted, done := f.evictedDemands()
	defer done()
	demands := slices.Concat(evicted, f.waitingDemands())
	slices.SortStableFunc(demands, func(a, b *demand) int { return cmp.Compare(f.served[a.queue], f.served[b.queue]) })

	defer f.simulation.Undo()
	f.expect(false)
	demands = slices.DeleteFunc(demands, func(d *demand) bool { return f.place(d, true) || d.shard == nil })
	// Only when all that can be launched has been do the rest show what is lacking.
	f.expect(true)
	for _, d := range demands {
		if f.place(d, false) {
			continue
		}
		f.displaceFor(d)
		if d.unfitPool != nil {
			why := pend.Reason{Code: pend.PoolTypeIsUnfit, Subject: d.unfitPool.Name}
			p.verdicts.stuck[d.shard] = append(p.verdicts.stuck[d.shard], why)
		}
	}
	if f.cutShort {
		for _, d := range demands {
			p.shardBackoffs[d.shard] = shardBackoff{p.Now.Add(forecastBackoff), p.verdicts.stuck[d.shard]}
			p.next = p.next.OrSooner(p.Now.Add(planEvery))
		}
	}
	for _, pp := range p.byPool {
		if q := p.core.Queues.Get(pp.Queue); pp.isFull() && pp.short.Hosts == 0 && pp.Dynamic > 0 && q != nil {
			p.verdicts.full[q] = append(p.verdicts.full[q], pend.Reason{Code: pend.PoolIsFull, Subject: pp.Name})
		}
	}
}

func (f *forecast) chooseQueues() {
	isLaunching := func(i *instance) bool { return i.State == model.Launching }
	for _, pp := range f.byPool {
		f.planOf[pp.HostPool] = pp
		coming := len(pp.launches) > 0 || slices.ContainsFunc(pp.instances.Values(), isLaunching)
		q := f.core.Queues.Get(pp.Queue)
		if len(pp.members) > 0 && q.Dispatches() && (coming || !pp.isFull() || len(pp.idle) > 0) {
			f.served[q] = 1 + slices.Index(f.core.Queues.InOrder(), q)
		}
	}
}

// expect adds the machines on their way: of the pools that are stalled, or of the others.
func (f *forecast) expect(stalled bool) {
	for _, pp := range f.byPool {
		for _, i := range pp.instances.Scan {
			if i.State == model.Launching && i.host.Closure() == nil && stalled == (pp.stalled && i.Batch != 0) {
				f.simulation.Expect(i.host.Host, pp.typeOf(i))
			}
		}
		for _, l := range pp.launches {
			if !stalled {
				f.simulation.Expect(l.host.Host, l.offer.Type)
			}
		}
	}
}

// waitingDemands come by priority and age.
func (f *forecast) waitingDemands() (demands []*demand) {
	if len(f.served) == 0 {
		return nil
	}
	var firsts []*pending.Entry
	for shard := range f.core.Pending.Shards() {
		if backoff, backsOff := f.shardBackoffs[shard]; backsOff {
			f.verdicts.stuck[shard] = backoff.reasons
		} else if f.served[shard.Class.Queue()] != 0 {
			firsts = append(firsts, shard.First())
		}
	}
	slices.SortFunc(firsts, (*pending.Entry).Compare)
	for _, e := range firsts {
		if len(demands) == forecastDemands {
			f.cutShort = true
			break
		}
		if class := e.Shard().Class; !class.Matcher().LacksShared(e.Template) {
			reservation, _ := e.Reservation()
			placer := f.simulation.Placer(class.Matcher(), e.Template, reservation)
			demands = append(demands, &demand{Placer: placer, queue: class.Queue(), shard: e.Shard(), from: e})
		}
	}
	return demands
}

// evictedDemands are the runs that will be requeued when their hosts go.
func (f *forecast) evictedDemands() (demands []*demand, done func()) {
	var matchers []*place.Matcher
	seen := map[*jobs.Run]bool{}
	for _, i := range f.instances.Scan {
		if !i.IsLeaving() || !i.Joined {
			continue
		}
		for _, r := range f.core.Jobs.RunsOn(i.host) {
			j := r.Job
			if seen[r] || f.served[j.Queue] == 0 || !j.Template.Rerunnable || r.Killed != 0 || r.Ending != nil ||
				r.Stopped() {
				continue
			}
			seen[r] = true
			m := f.core.Cache.Matcher(f.core.Jobs.MatchKey(j))
			matchers = append(matchers, m)
			demands = append(demands, &demand{Placer: f.simulation.Placer(m, j.Template, nil), queue: j.Queue, run: r})
		}
	}
	return demands, func() {
		for _, m := range matchers {
			m.Close()
		}
	}
}

// place goes on with a demand, on machines from markets that are open or else from those that are not.
// It reports whether there is no more to be done for it.
func (f *forecast) place(d *demand, open bool) (finished bool) {
	if d.run != nil {
		f.simulation.Vacate(&d.run.InCache)
		return !f.mayGoOn(d) || f.placeOne(d, open)
	}
	for e := range d.shard.From(d.from) {
		d.from = e
		for startable := f.core.Jobs.Variant(e.VariantID()).Startable(); d.placed < startable; d.placed++ {
			if !f.mayGoOn(d) {
				return open // with closed markets too, it has been found wanting
			}
			if !f.placeOne(d, open) {
				return false
			}
		}
		d.placed = 0
	}
	return true
}

func (f *forecast) mayGoOn(d *demand) bool {
	if f.simulation.Effort() > forecastEffort {
		f.cutShort = true
		return false
	}
	return !d.LacksShared()
}

func (f *forecast) placeOne(d *demand, open bool) bool {
	var choices []choice
	if !d.Fits(nil) {
		choices = f.choose(d, open)
		if choices == nil || !d.Fits(templatesOf(choices)) {
			return false
		}
	}
	used := d.Take(templatesOf(choices))
	for _, c := range choices {
		for _, template := range c.templates {
			if slices.Contains(used, template) {
				at := slices.IndexFunc(c.pool.vacant, func(h *hosts.Host) bool { return h.Name == template.Name })
				c.pool.add(c.pool.vacant[at], c.offer)
				c.pool.vacant = slices.Delete(c.pool.vacant, at, at+1)
			}
		}
	}
	for _, h := range used {
		if pp := f.planOf[h.Pool]; pp != nil {
			f.noteUse(d, pp, h, open)
		}
	}
	return true
}

// noteUse notes what a job waits for, and keeps for it the idle hosts that it will use together with new ones.
func (f *forecast) noteUse(d *demand, pp *poolPlan, used *place.Host, open bool) {
	switch h, isNew := f.core.Hosts.Get(used.Name), f.simulation.IsTemplate(used); {
	case open && !isNew:
		pp.idle = slices.DeleteFunc(pp.idle, func(idle *hosts.Host) bool { return idle == h })
	case d.shard == nil:
	case !isNew:
		pp.wanting[h] = d.shard
	case open && f.verdicts.awaited[d.from].Code == "":
		f.verdicts.awaited[d.from] = pend.Reason{
			Code: pend.PoolIsLaunching, Subject: pp.Name, Detail: f.errorFor(pp, h),
		}
	case !open && (pp.short.Hosts > 0 || pp.stalled) && f.verdicts.stuck[d.shard] == nil:
		f.verdicts.stuck[d.shard] = []pend.Reason{pp.whyShort()}
	}
}

func (pp *poolPlan) whyShort() pend.Reason {
	if pp.rules.gaveUp() {
		return pend.Reason{Code: pend.PoolGaveUp, Subject: pp.Name, Detail: pp.state.Error}
	}
	return pend.Reason{Code: pend.PoolCannotLaunch, Subject: pp.Name, Detail: pp.state.Error, At: pp.rules.nextChange()}
}

// errorFor returns the pool's error, if that may be what holds up the host's launch.
func (f *forecast) errorFor(pp *poolPlan, h *hosts.Host) string {
	if slices.ContainsFunc(f.onHost[h], func(i *instance) bool { return i.Batch != 0 && i.Since <= pp.unansweredAt }) {
		return pp.state.Error
	}
	return ""
}
