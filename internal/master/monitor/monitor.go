// Package monitor has a master's figures: it counts rounds as they pass, asks the
// core for its running totals, and serves both to Prometheus and as time series.
package monitor

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/pipeline"
	"github.com/scoria-sched/scoria/internal/master/series"
	"github.com/scoria-sched/scoria/internal/master/service/cluster"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Monitor is safe for concurrent use.
type Monitor struct {
	// source tells how things stand, at a cost that does not grow with the jobs.
	source             *cluster.Service
	recorder, accounts *series.Recorder
	journal            series.Journal
	// recordedEvents counts the core's events that are in the journal. Only Record uses it.
	recordedEvents int

	mu         sync.Mutex
	byQueue    map[model.QueueName]*flow
	pollers    pollers
	histograms map[*family]*buckets
	records    int
	// waited has the same as the histogram of waits, more finely.
	waited *hdrhistogram.Histogram
}

// flow counts a queue's transitions.
type flow struct{ all, submitted, started, done, exited int }

type buckets struct {
	bounds []float64
	counts []int
	sum    float64
}

func (b *buckets) add(value float64) {
	b.counts[sort.SearchFloat64s(b.bounds, value)]++
	b.sum += value
}

// New returns one whose counters start from zero. Its series go on from those in the store.
func New(source *cluster.Service, store series.Store) (m *Monitor, err error) {
	m = &Monitor{
		source: source, byQueue: map[model.QueueName]*flow{}, pollers: newPollers(),
		histograms: map[*family]*buckets{}, waited: newWaits(), journal: series.Journal{Store: store},
	}
	if m.recorder, err = series.Open(store, series.Cluster); err != nil {
		return nil, err
	}
	if m.accounts, err = series.Open(store, series.Accounts); err != nil {
		return nil, err
	}
	for _, f := range families {
		if f.kind == histogram {
			m.histograms[f] = &buckets{bounds: f.bounds, counts: make([]int, len(f.bounds)+1)}
		}
	}
	return m, nil
}

// Observe counts a round.
func (m *Monitor) Observe(r *pipeline.Released) {
	if len(r.Records) == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.records += len(r.Records)
	m.histograms[deciding].add(r.Deciding.Seconds())
	m.histograms[syncing].add(r.Syncing.Seconds())
	for i := range r.Transitions {
		t := &r.Transitions[i]
		f := m.flowOf(t.Like.Queue)
		count := t.Count()
		f.all += count
		switch {
		case t.From == 0:
			f.submitted += count
		case t.To == model.PhaseDone:
			f.done += count
		case t.To == model.PhaseExited:
			f.exited += count
		case t.From == model.PhasePending && t.To == model.PhaseRunning:
			f.started++
			if t.EndsWait {
				m.countWait(t.Wait)
			}
		}
	}
}

func (m *Monitor) flowOf(queue model.QueueName) *flow {
	f := m.byQueue[queue]
	if f == nil {
		f = new(flow)
		m.byQueue[queue] = f
	}
	return f
}

// CountQuery counts one of a user's.
func (m *Monitor) CountQuery(user string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pollers.count(cmp.Or(user, "(anonymous)"), time.Now())
}

// counted adds what has been counted here. A queue's counters are there from the first, or
// their first growth would go unseen.
func (m *Monitor) counted(s *sample, queues []api.Queue) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, q := range queues {
		m.flowOf(model.QueueName(q.Name))
	}
	for name, f := range m.byQueue {
		queue := string(name)
		s.add(transitions, f.all, queue)
		s.add(submitted, f.submitted, queue)
		s.add(started, f.started, queue)
		s.add(finished, f.done, queue, "done")
		s.add(finished, f.exited, queue, "exit")
	}
	for user, count := range m.pollers.totals {
		s.add(queries, count, user)
	}
	s.add(records, m.records)
	s.Distributions = map[series.Key]series.Distribution{waitsKey: distributionOf(m.waited)}
	for f, b := range m.histograms {
		for i, count := range b.counts {
			s.Counters[f.bucketKey(i)] = float64(count)
		}
		s.sums[f] = b.sum
	}
}

const reviewPollersEvery = 10 * time.Second

// pollers counts queries, by name for up to mostNames users. One who asks much takes the place of one who has stopped.
type pollers struct {
	// totals has those who are named, each since they were, and the others as one.
	totals map[string]int
	// recent has everybody's queries since the last review.
	recent   map[string]int
	reviewAt time.Time
}

func newPollers() pollers {
	return pollers{totals: map[string]int{others: 0}, recent: map[string]int{}}
}

func (p *pollers) count(user string, now time.Time) {
	if !now.Before(p.reviewAt) {
		p.review()
		p.recent = map[string]int{}
		p.reviewAt = now.Add(reviewPollersEvery)
	}
	p.recent[user]++
	if _, named := p.totals[user]; !named && len(p.totals) > mostNames {
		user = others
	}
	p.totals[user]++
}

// review swaps only for one who has asked over twice as much, so that equals do not take turns.
func (p *pollers) review() {
	lightestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(p.recent[a], p.recent[b]), cmp.Compare(a, b)) }
	named := slices.DeleteFunc(slices.SortedFunc(maps.Keys(p.totals), lightestFirst), func(user string) bool {
		return user == others
	})
	for _, user := range slices.Backward(slices.SortedFunc(maps.Keys(p.recent), lightestFirst)) {
		if _, isNamed := p.totals[user]; isNamed {
			continue
		} else if len(named) == 0 || p.recent[user] <= 2*p.recent[named[0]]+1 {
			return
		}
		delete(p.totals, named[0])
		p.totals[user] = 0
		named = named[1:]
	}
}
