package pending

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// SoftState is what bears on the turns to come, and would not follow from adding the same jobs to another Index.
// It knows a shard by its first job.
type SoftState struct {
	// Nearest has the first jobs of the shards, or is nil if those are all that the shards have.
	Nearest map[model.JobID]bool
	// Cuts are the last of them in the shards that have more.
	Cuts map[model.JobID]bool
	// LacksShards says that those were too many, and that the two above are of the accounts instead.
	LacksShards bool

	shards     map[model.VariantID]savedShard
	collectors []savedCollector
	queues     map[model.QueueName]savedQueue
	news       uint64
	leftFree   int
	retryAt    model.Time
	passIsOver bool
	// atRest is false if some of what is blocked was about to be opened.
	atRest bool
}

type savedShard struct {
	lastHost model.HostName
	// in says which of the sets of its class have that.
	in          [classSetCount]bool
	thresholds  []savedThreshold
	inDeferrals bool
}

type savedThreshold struct {
	counter place.CounterName
	need    model.Amount
	shut    bool
}

const classSetCount = 9

// setsFor returns those that say what has come of a class's tries.
func (x *Index) setsFor(c *Class) [classSetCount]*fairshare.ClassSet {
	b := &x.blocked
	wider := cmp.Or(c.group.ofQueue, c.group)
	return [...]*fairshare.ClassSet{
		&b.open, &b.noCapacity, &b.roomless, &b.deferred, &b.short, &b.cannotReserve, &x.seekers.hopeless,
		&c.group.waiting, &wider.waiting,
	}
}

type savedCollector struct {
	job         model.VariantID
	bare        collector
	reservation place.SavedReservation
}

type savedQueue struct {
	holder               model.VariantID
	ticket               place.SavedReservation
	placed, sifted       bool
	expires, pausedUntil model.Time
}

// SoftState returns a copy, at a cost that is that of about most jobs.
func (x *Index) SoftState(most int) SoftState {
	s := SoftState{
		LacksShards: len(x.shards) > most, shards: map[model.VariantID]savedShard{},
		queues: map[model.QueueName]savedQueue{}, news: x.news, leftFree: x.leftFree, retryAt: x.seekers.retryAt,
		passIsOver: x.blocked.passIsOver || x.cache.HasChanged(),
		atRest:     x.cache.IsAtRest() && x.blocked.reviewAt == 0,
	}
	for _, q := range x.order {
		s.queues[q.Name] = x.saveQueue(q)
	}
	// A retired queue need not be in the order, and its jobs count too.
	entries := 0
	for _, q := range x.byQueue {
		entries += q.entries
	}
	if entries > most {
		s.Nearest = make(map[model.JobID]bool, most)
		s.Cuts = map[model.JobID]bool{}
	}
	if s.LacksShards {
		x.saveAccounts(&s, most)
	} else {
		x.saveShards(&s, most)
	}
	for _, c := range x.collectors.all {
		saved := savedCollector{job: c.shard.First().VariantID(), bare: *c, reservation: c.reservation.Save()}
		saved.bare.shard = nil
		saved.bare.reservation = nil
		s.collectors = append(s.collectors, saved)
	}
	return s
}

func (x *Index) saveShards(s *SoftState, most int) {
	var lines []*btree.BTreeG[sortKey]
	for _, shard := range x.shards {
		saved := savedShard{inDeferrals: shard.Class.inDeferrals}
		for i, set := range x.setsFor(shard.Class) {
			saved.in[i] = set.Has(shard.Class.id)
		}
		for _, t := range shard.Class.thresholds {
			saved.thresholds = append(saved.thresholds, savedThreshold{t.list.counter.Name(), t.need, t.shut})
		}
		if shard.lastHost != nil {
			saved.lastHost = shard.lastHost.Name
		}
		s.shards[shard.First().VariantID()] = saved
		lines = append(lines, shard.jobs)
	}
	if s.Nearest != nil {
		s.shareOut(lines, most)
	}
}

func (x *Index) saveAccounts(s *SoftState, most int) {
	var lines []*btree.BTreeG[sortKey]
	for _, a := range x.accounts {
		lines = append(lines, a.jobs)
	}
	for _, q := range x.byQueue {
		lines = append(lines, q.firstCome.jobs)
	}
	s.shareOut(lines, most)
}

// shareOut takes as many jobs of each line as of any other, or all that it has, and about most in all.
func (s *SoftState) shareOut(lines []*btree.BTreeG[sortKey], most int) {
	slices.SortFunc(lines, func(a, b *btree.BTreeG[sortKey]) int { return cmp.Compare(a.Len(), b.Len()) })
	quota := 1
	for i, jobs := range lines {
		quota = max(1, most/(len(lines)-i))
		if jobs.Len() > quota {
			break
		}
		most -= jobs.Len()
	}
	for _, jobs := range lines {
		s.takeNearest(jobs, quota)
	}
}

func (s *SoftState) takeNearest(jobs *btree.BTreeG[sortKey], quota int) {
	taken := 0
	jobs.Scan(func(key sortKey) bool {
		s.Nearest[key.entry.ID] = true
		taken++
		if taken == quota && taken < jobs.Len() {
			s.Cuts[key.entry.ID] = true
		}
		return taken < quota
	})
}

func (x *Index) saveQueue(q *Queue) savedQueue {
	s := savedQueue{
		expires: q.expires, pausedUntil: q.pausedUntil, placed: q.reservation != nil,
		sifted: q.siftedIn == x.blocked.pass,
	}
	if q.holder != nil && q.ticket != nil {
		s.holder = q.holder.VariantID()
		s.ticket = q.ticket.Save()
	}
	return s
}

// Restore is for an Index that has been given the same jobs, or the nearest of them, and has begun a pass.
// Find returns nil for a job that is in no shard here.
func (x *Index) Restore(s SoftState, find func(model.VariantID) *Entry) {
	x.news = s.news
	x.seekers.retryAt = s.retryAt
	x.blocked.passIsOver = s.passIsOver
	for _, id := range slices.SortedFunc(maps.Keys(s.shards), model.VariantID.Compare) {
		if e := find(id); e != nil {
			x.restoreShard(e, s.shards[id], s.atRest)
		}
	}
	for _, q := range x.order {
		saved := s.queues[q.Name]
		x.restoreQueue(q, saved, find(saved.holder))
	}
	for _, saved := range s.collectors {
		if e := find(saved.job); e != nil {
			x.restoreCollector(e.shard, saved)
		}
	}
	x.seekers.changes++
	x.EndTries()
	x.leftFree = s.leftFree
}

// restoreShard blocks a class as it was, since even one that cannot start has a bearing on the turns while it is open.
func (x *Index) restoreShard(e *Entry, saved savedShard, atRest bool) {
	c := e.shard.Class
	e.shard.lastHost = x.cache.Host(saved.lastHost)
	if !atRest {
		return
	}
	if saved.inDeferrals {
		c.addToDeferrals(e.Template)
	}
	for _, at := range saved.thresholds {
		if counter := x.cache.CounterNamed(at.counter); counter != nil {
			t := x.thresholdFor(place.Shortage{Counter: counter, Need: at.need}, c)
			t.shut = at.shut
			t.add(c)
		}
	}
	for i, set := range x.setsFor(c) {
		set.Remove(c.id)
		if saved.in[i] {
			set.Add(c.id)
		}
	}
	for _, g := range [...]*matchGroup{c.group, c.group.ofQueue} {
		if g != nil && !g.waiting.Empty() {
			x.blocked.await(g)
		}
	}
}

func (x *Index) restoreQueue(q *Queue, saved savedQueue, holder *Entry) {
	q.expires = saved.expires
	q.pausedUntil = saved.pausedUntil
	if saved.sifted {
		q.siftedIn = x.blocked.pass
	}
	if holder == nil {
		return
	}
	q.holder = holder
	q.ticket = x.cache.RestoreReservation(saved.ticket)
	if saved.placed {
		x.holdFor(q, holder)
	}
}

func (x *Index) restoreCollector(s *Shard, saved savedCollector) {
	c := new(saved.bare)
	c.shard = s
	c.reservation = x.cache.RestoreReservation(saved.reservation)
	c.idle = 0
	c.due = false
	c.promise(+1)
	x.collectors.add(c)
	x.collectors.setDue(c, saved.bare.due)
	x.collectors.doubts = x.collectors.doubts || c.inDoubt
}
