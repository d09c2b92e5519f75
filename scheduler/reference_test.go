package scheduler_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// TestChoosesAsThePlainReference checks each assignment against a scheduler that
// keeps no index, and counts everything again for every choice.
func TestChoosesAsThePlainReference(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		r := &reference{
			site: newSite(t, keepPlain), started: map[model.JobID]int{}, done: map[model.JobID]int{},
		}
		submit := func(t *rapid.T) {
			for range between(t, 1, 4, "jobs") {
				r.submit(r.drawAsk(t))
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"submit": submit, "submit too": submit, "end": r.endSome, "end too": r.endSome, "host": r.toggleHost,
			"label": r.relabel,
			"licence": func(t *rapid.T) {
				if r.setLicence(t) == "token" {
					r.spent = 0
				}
			},
			"restart": func(*rapid.T) { r.restart(); r.connect() },
			"": func(t *rapid.T) {
				if rapid.Bool().Draw(t, "schedule") {
					r.follow()
				}
			},
		})
		r.follow()
	})
}

// keepPlain leaves out what the reference does not know: collecting, dominant shares, and queues that take turns.
func keepPlain(_ *rapid.T, s *site) {
	for i, q := range s.queues {
		q.Reserve.Off = true
		q.Factors.Formula = true
		q.Priority *= 10
		if q.Shares != nil {
			q.Priority += int32(1 + i)
		}
	}
}

// reference learns nothing from the core but its assignments.
type reference struct {
	*site
	running       []model.Run
	started, done map[model.JobID]int
	spent         int // tokens
}

func (r *reference) endSome(t *rapid.T) {
	r.running = slices.DeleteFunc(r.running, func(run model.Run) bool {
		ends := rapid.Bool().Draw(t, "ends")
		code := seldom(t, 1, "code")
		if ends {
			r.end(run, int32(code), 0)
			r.done[run.ID.Job] += 1 - code
		}
		return ends
	})
}

func (r *reference) follow() {
	r.commit() // for the other hosts of parallel jobs to clear up
	r.assigned = nil
	r.schedule()
	for _, e := range r.assigned {
		run := model.Run{ID: e.Run, Host: e.Host, Slots: e.Slots, Allocation: e.Allocation}
		if next := r.next(); !slices.Contains(next, e.Run.Job) || int(e.Run.Index) != r.started[e.Run.Job]+1 {
			r.t.Fatalf("%v was started, when it was the turn of one of %v", e.Run, next)
		}
		r.checkPlacement(run)
		r.begin(e)
	}
	if next := r.next(); next != nil {
		r.t.Fatalf("%+v could start, and waits: %+v", r.asks[next[0]-1],
			r.core.Query().JobsByID([]model.Target{{Job: next[0]}}, true, 1)[0].Reasons)
	}
}

func (r *reference) begin(e model.RunAssigned) {
	run := model.Run{ID: e.Run, Host: e.Host, Slots: e.Slots, Allocation: e.Allocation}
	r.running = append(r.running, run)
	r.started[e.Run.Job]++
	if use := licenceOf(run); use.name == "token" {
		r.spent += use.units
	}
}

func (r *reference) couldStart(a *ask) bool {
	ready := r.started[a.id] < a.elements && (a.after == 0 || r.done[a.after] == r.asks[a.after-1].elements)
	_, licensed := r.licenceFor(a)
	return ready && licensed && r.room(a, r.machines) >= a.least
}

// next returns the job whose turn it is, or several if fairshare has a tie.
func (r *reference) next() (best []model.JobID) {
	queues := slices.SortedStableFunc(slices.Values(r.queues), func(a, b *siteQueue) int {
		return cmp.Compare(b.Priority, a.Priority)
	})
	for _, q := range queues {
		highest := 0.0
		if q.Shares == nil {
			for _, other := range queues {
				if a := r.first(other, ""); a != nil && other.Shares == nil && other.Priority == q.Priority &&
					(best == nil || a.id < best[0]) {
					best = []model.JobID{a.id}
				}
			}
		}
		for _, share := range q.Shares {
			user := model.UserName(share.Name)
			priority := float64(share.Shares) / float64(1+r.slotsOf(q, user, ""))
			if a := r.first(q, user); a != nil && priority > highest {
				best = []model.JobID{a.id}
				highest = priority
			} else if a != nil && priority == highest {
				best = append(best, a.id)
			}
		}
		if best != nil {
			return best
		}
	}
	return nil
}

// first returns the first job that can start of one user's, or of anybody's.
func (r *reference) first(q *siteQueue, user model.UserName) (first *ask) {
	for _, a := range r.asks {
		if a.queue == q && (user == "" || a.user == user) && r.couldStart(a) &&
			(first == nil || a.priority > first.priority) {
			first = a
		}
	}
	return first
}

// slotsOf counts a queue's, of one user or all, on one host or all.
func (r *reference) slotsOf(q *siteQueue, user model.UserName, host model.HostName) (slots int) {
	for _, run := range r.running {
		for _, part := range partsOf(run) {
			if a := r.askOf(run.ID); a.queue == q && (user == "" || a.user == user) &&
				(host == "" || part.Host == host) {
				slots += int(part.Slots)
			}
		}
	}
	return slots
}

// licenceFor returns the first alternative that is free.
func (r *reference) licenceFor(a *ask) (licenceUse, bool) {
	for _, use := range a.either {
		used := 0
		for _, run := range r.running {
			if held := licenceOf(run); held.name == use.name {
				used += held.units
			}
		}
		if use.name == "token" {
			used = r.spent
		}
		if used+use.units <= r.licences[use.name] {
			return use, true
		}
	}
	return licenceUse{}, a.either == nil
}

// offer returns the slots that a host has for a job.
func (r *reference) offer(a *ask, m *machine) int {
	slots, gb, gpus := m.slots, m.gb, m.gpus
	for _, run := range r.running {
		for _, part := range partsOf(run) {
			if other := r.askOf(run.ID); part.Host == m.name && (other.exclusive || a.exclusive) {
				return 0
			} else if part.Host == m.name {
				slots, gb, gpus = slots-int(part.Slots), gb-other.gb, gpus-other.gpus
			}
		}
	}
	labelled := a.label == m.label || a.label == "" && m.label == "fast"
	if m.closed || !labelled || a.host != "" && a.host != m.name || a.queue.Hosts != "" && m.name == "h1" ||
		gb < a.gb || gpus < a.gpus {
		return 0
	}
	return min(slots, left(a.queue.slotsPerHost, r.slotsOf(a.queue, "", m.name)))
}

func left(limit, used int) int { return cmp.Or(limit, math.MaxInt32) - used }

// room returns the most slots that the job could have on those hosts.
func (r *reference) room(a *ask, hosts []*machine) (slots int) {
	rest := 0
	for _, m := range hosts {
		switch offer := r.offer(a, m); {
		case a.oneHost:
			slots = max(slots, offer)
		case a.tile == 0:
			slots += offer
		case offer >= a.tile:
			slots += a.tile
		case offer >= a.least%a.tile:
			rest = a.least % a.tile
		}
	}
	q := a.queue
	return min(slots+rest, a.most, left(q.slots, r.slotsOf(q, "", "")), left(q.slotsPerUser, r.slotsOf(q, a.user, "")))
}

func (r *reference) checkPlacement(run model.Run) {
	a := r.askOf(run.ID)
	parts := partsOf(run)
	if use, _ := r.licenceFor(a); licenceOf(run) != use {
		r.t.Fatalf("%+v got %v, and not %v", a, licenceOf(run), use)
	}
	var hosts []*machine
	borrowed, odd := 0, 0
	for _, part := range parts {
		m := r.machine(part.Host)
		hosts = append(hosts, m)
		if int(part.Slots) > r.offer(a, m) || len(part.GPUs) != a.gpus || a.tile > 0 && int(part.Slots) > a.tile {
			r.t.Fatalf("%+v got %+v, where %d slots were free for it", a, part, r.offer(a, m))
		}
		if m.label != a.label {
			borrowed += int(part.Slots)
		}
		if int(part.Slots) < a.tile {
			odd++
		}
	}
	if !a.oneHost {
		hosts = r.machines
	}
	if int(run.Slots) != r.room(a, hosts) || a.oneHost && len(parts) > 1 || odd > 1 {
		r.t.Fatalf("%+v got %v, and could have had %d slots", a, parts, r.room(a, hosts))
	}
	unlabelled := r.room(a, slices.DeleteFunc(slices.Clone(r.machines), func(m *machine) bool { return m.label != "" }))
	if borrowed > 0 && a.tile == 0 &&
		(a.oneHost && unlabelled >= a.least || !a.oneHost && int(run.Slots)-borrowed < unlabelled) {
		r.t.Fatalf("%+v borrowed labelled slots in %v, while %d others were free", a, parts, unlabelled)
	}
}
