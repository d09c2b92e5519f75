package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/internal/ledger"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// usageLog is what a replay has used, and what there was to use.
type usageLog struct {
	// tallies has the ledger's figures, and runSpans when its runs went on.
	tallies  tallies
	runSpans []runSpan
	// rented are all the pools' machines, the oldest first.
	rented []*machine
	// supply has each change of ownSlots, which are those of the open hosts that are in no pool.
	supply   []movement
	ownSlots int
}

// tallies are of all jobs, and of those of each queue, user and service class.
type tallies struct {
	all                    ledger.Tally
	queues, users, classes byName[ledger.Tally]
}

func newUsageLog() usageLog {
	return usageLog{tallies: tallies{
		queues: byName[ledger.Tally]{}, users: byName[ledger.Tally]{}, classes: byName[ledger.Tally]{},
	}}
}

// charge takes in outcomes as the ledger of a master would.
func (r *replay) charge(outcomes []model.Outcome) {
	for i := range outcomes {
		o := &outcomes[i]
		s := r.submissionOf(o.Job.ID)
		t := &r.tallies
		t.all.Add(o, ledger.Always)
		t.queues.of(string(s.queue)).Add(o, ledger.Always)
		t.users.of(string(s.User)).Add(o, ledger.Always)
		t.classes.of(string(s.class)).Add(o, ledger.Always)
		at := o.Charge.Begin
		for _, stretch := range o.Charge.Stretches {
			end := at.Add(stretch.Length)
			if !stretch.Suspended {
				r.runSpans = append(r.runSpans, runSpan{owner: s, from: at, to: end, slots: o.Run.Slots})
			}
			at = end
		}
	}
}

// runSpan is a time for which a run used its slots.
type runSpan struct {
	owner    *submission
	from, to model.Time
	slots    int32
}

// levels say how things stand at one time.
type levels struct{ slots, used, waiting int }

// movement is a change of levels. One of the slots has no owner.
type movement struct {
	at    model.Time
	owner *submission
	levels
}

func (r *replay) countSlots() {
	slots := 0
	for _, h := range r.core.Query().Hosts() {
		if h.Member == nil && h.Closure == nil {
			slots += h.Capacity
		}
	}
	r.supply = append(r.supply, movement{at: r.now, levels: levels{slots: slots - r.ownSlots}})
	r.ownSlots = slots
}

// movements returns all up to a time, in order. A task that never ran does not count as waiting.
func (r *replay) movements(until model.Time) []movement {
	all := slices.Clone(r.supply)
	during := func(from, to model.Time, owner *submission, l levels) {
		if from < to {
			all = append(all, movement{from, owner, l}, movement{to, owner, levels{-l.slots, -l.used, -l.waiting}})
		}
	}
	for _, m := range r.rented {
		during(cmp.Or(m.joined, until), until.OrSooner(m.terminated), nil, levels{slots: int(m.Type.Slots)})
	}
	for _, s := range r.runSpans {
		during(s.from, s.to, s.owner, levels{used: int(s.slots)})
	}
	for i := range r.submissions {
		s := &r.submissions[i]
		for _, f := range s.fates {
			if f.ended != 0 {
				during(s.SubmittedAt, f.started, s, levels{waiting: 1})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b movement) int { return cmp.Compare(a.at, b.at) })
	return slices.DeleteFunc(all, func(m movement) bool { return m.at > until })
}

// meter adds up levels over time, in seconds of each.
type meter struct {
	levels
	at                                       model.Time
	slotSeconds, usedSeconds, waitingSeconds float64
}

func (m *meter) runTo(at model.Time) {
	seconds := at.Sub(m.at).Seconds()
	m.slotSeconds += seconds * float64(m.slots)
	m.usedSeconds += seconds * float64(m.used)
	m.waitingSeconds += seconds * float64(m.waiting)
	m.at = at
}

func (m *meter) move(by movement) {
	m.runTo(by.at)
	m.levels = levels{m.slots + by.slots, m.used + by.used, m.waiting + by.waiting}
}

// Timeline has means over spans of time that follow each other.
type Timeline struct {
	// Edges has the beginning of each span, and the end of the last.
	Edges []time.Time
	// Slots and Used count slots, and Waiting jobs.
	Slots, Used, Waiting []float64
}

// Timeline parts the time from the first submission until a time into spans.
func (r *Result) Timeline(until time.Time, spans int) Timeline {
	t := Timeline{Edges: []time.Time{r.Since}}
	span := max(1, until.Sub(r.Since)/time.Duration(spans))
	m := meter{at: model.TimeOf(r.Since)}
	rest := r.movements
	for range spans {
		edge := m.at.Add(span)
		for ; len(rest) > 0 && rest[0].at <= edge; rest = rest[1:] {
			m.move(rest[0])
		}
		m.runTo(edge)
		t.Edges = append(t.Edges, edge.Std())
		t.Slots = append(t.Slots, m.slotSeconds/span.Seconds())
		t.Used = append(t.Used, m.usedSeconds/span.Seconds())
		t.Waiting = append(t.Waiting, m.waitingSeconds/span.Seconds())
		m = meter{levels: m.levels, at: edge}
	}
	return t
}
