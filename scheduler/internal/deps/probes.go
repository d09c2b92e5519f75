package deps

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// subject is a job that some leaf or roster names.
type subject struct {
	id model.JobID
	// mentions counts those, and durable the ones among them that a replay would have too.
	mentions, durable int32
	// ends stand in for the recalled ones, which go with the last durable mention.
	ends *model.Ends
	// byIndex has the probes whose tests are about one element, and whole the others.
	whole    []*probe
	byIndex  map[model.Index][]*probe
	rosters  []*roster
	elements model.IndexSet

	isChanged bool
	touched   model.IndexSet // the elements that have changed
}

// probe makes one test for all the leaves that have it.
type probe struct {
	test model.Test
	// verdict is zero until it has been made: whatever cannot hold can fail.
	verdict verdict
	leaves  []*node
	place   int // in its subject's probes
}

// mention counts one more, and returns the job's subject.
func (t *Tracker) mention(job model.JobID, durable bool) *subject {
	s := t.subjects[job]
	if s == nil {
		s = &subject{id: job}
		t.subjects[job] = s
	}
	s.mentions++
	if durable {
		s.durable++
	}
	return s
}

func (t *Tracker) dropMention(s *subject, durable bool) {
	s.mentions--
	if durable {
		s.durable--
	}
	if durable && s.durable == 0 {
		t.recalled.Delete(s.id)
	}
	if s.mentions > 0 {
		return
	}
	delete(t.subjects, s.id)
	if s.isChanged {
		t.purge()
	}
}

// endsOf returns nil unless the job has finished and is named.
func (t *Tracker) endsOf(job model.JobID) *model.Ends {
	if s := t.subjects[job]; s != nil && s.ends != nil {
		return s.ends
	}
	ends, _ := t.recalled.Get(job)
	return ends
}

func (t *Tracker) attach(leaf *node) {
	test := leaf.Test
	p := t.probes[test]
	isNew := p == nil
	if isNew {
		p = &probe{test: test}
		t.probes[test] = p
	}
	leaf.probe = p
	leaf.place = len(p.leaves)
	p.leaves = append(p.leaves, leaf)

	if test.Roster != 0 {
		t.ensureRoster(test.Roster).probes.Set(test.Job, p)
		return
	}
	s := t.mention(test.Job, leaf.waiter.isDurable())
	if isNew {
		s.addProbe(p)
	}
}

func (t *Tracker) detach(leaf *node) {
	p := leaf.probe
	last := len(p.leaves) - 1
	p.leaves[leaf.place] = p.leaves[last]
	p.leaves[last].place = leaf.place
	p.leaves = slices.Delete(p.leaves, last, last+1)
	if last == 0 {
		delete(t.probes, p.test)
	}

	if p.test.Roster != 0 {
		if last == 0 {
			t.ensureRoster(p.test.Roster).probes.Delete(p.test.Job)
			t.planSweep()
		}
		return
	}
	s := t.subjects[p.test.Job]
	if last == 0 {
		s.dropProbe(p)
	}
	t.dropMention(s, leaf.waiter.isDurable())
}

func (s *subject) probes(index model.Index) []*probe {
	if index == 0 {
		return s.whole
	}
	return s.byIndex[index]
}

func (s *subject) setProbes(index model.Index, list []*probe) {
	if index == 0 {
		s.whole = list
		return
	}
	if s.byIndex == nil {
		s.byIndex = map[model.Index][]*probe{}
	}
	s.byIndex[index] = list
}

// index is zero unless its test is about one element.
func (p *probe) index() model.Index {
	if p.test.Last != 0 {
		return 0
	}
	return p.test.Index
}

func (s *subject) addProbe(p *probe) {
	list := s.probes(p.index())
	p.place = len(list)
	s.setProbes(p.index(), append(list, p))
}

func (s *subject) dropProbe(p *probe) {
	list := s.probes(p.index())
	last := len(list) - 1
	list[p.place] = list[last]
	list[last].place = p.place
	s.setProbes(p.index(), list[:last])
}

// Watches reports whether the job is named.
func (t *Tracker) Watches(job model.JobID) bool { return t.subjects[job] != nil }

// NeedsEnds reports whether Finish must be given those of a job.
func (t *Tracker) NeedsEnds(user model.UserName, job model.JobID, name string) bool {
	return t.Watches(job) || name != "" && t.names[user].recent != nil
}

// Touch says that elements of a job have changed.
func (t *Tracker) Touch(job model.JobID, elements model.IndexSet) {
	if s := t.subjects[job]; s != nil {
		s.touched.Merge(elements)
		t.noteChange(s)
	}
}

// Finish says that a job is no longer live.
func (t *Tracker) Finish(user model.UserName, job model.JobID, name string, ends *model.Ends) {
	if name != "" {
		t.retireName(user, job, ends)
	}
	s := t.subjects[job]
	if s == nil {
		return
	}
	s.ends = ends
	if s.durable > 0 {
		t.recalled.Set(job, ends)
	}
	// It has passed, and need not be followed unless it is rerun. Then its name tells where it belongs.
	for _, r := range slices.Clone(s.rosters) {
		if r.name != "" && t.jobs.verdictOn(job, r.test).Holds {
			t.strike(r, s)
		}
	}
}

// Revive undoes Finish, but for the name.
func (t *Tracker) Revive(job model.JobID) {
	t.recalled.Delete(job)
	if s := t.subjects[job]; s != nil {
		s.ends = nil
	}
}

func (t *Tracker) noteChange(s *subject) {
	if !s.isChanged {
		s.isChanged = true
		t.changed = append(t.changed, s)
	}
}

func (t *Tracker) updateVerdicts() {
	for _, s := range t.changed {
		if s.mentions > 0 {
			t.update(s)
		}
		s.isChanged = false
		s.touched = model.IndexSet{}
	}
	t.changed = nil
	t.updateRosters()
	for _, w := range t.fresh {
		for _, leaf := range w.leaves {
			if !leaf.paired {
				t.tell(leaf, t.verdictOf(leaf.probe))
			}
		}
	}
	t.fresh = nil
}

func (t *Tracker) verdictOf(p *probe) verdict {
	switch {
	case p.verdict != verdict{}:
	case p.test.Roster != 0:
		p.verdict = t.ensureRoster(p.test.Roster).frontier.verdictUpTo(p.test.Job)
	default:
		p.verdict = t.jobs.verdictOn(p.test.Job, p.test)
	}
	return p.verdict
}

func (t *Tracker) update(s *subject) {
	for _, r := range s.rosters {
		r.setVerdict(s.id, t.jobs.verdictOn(s.id, r.test))
		t.rosters.noteChange(r)
	}
	if s.touched.Empty() {
		return
	}
	t.measure(s, s.whole)
	touched := s.touched.All()
	if len(s.byIndex) < s.touched.Len() {
		touched = slices.Values(base.SortedKeys(s.byIndex))
	}
	for index := range touched {
		if s.touched.Has(index) {
			t.measure(s, s.byIndex[index])
		}
	}
}

func (t *Tracker) measure(s *subject, probes []*probe) {
	for _, p := range probes {
		if p.test.Paired {
			t.recheckPartners(s, p)
		} else {
			t.setVerdict(p, t.jobs.verdictOn(s.id, p.test))
		}
	}
}

func (t *Tracker) setVerdict(p *probe, v verdict) {
	if v == p.verdict {
		return
	}
	p.verdict = v
	for _, leaf := range p.leaves {
		t.tell(leaf, v)
	}
}

func (t *Tracker) tell(leaf *node, v verdict) {
	matters := leaf.set(v)
	if matters && !leaf.waiter.Unmet.Empty() {
		t.queue(leaf.waiter, true)
	}
}

func (t *Tracker) recheckPartners(s *subject, p *probe) {
	const many = 1024 // are cheaper to find by a look at all, which goes by the budget
	for _, leaf := range p.leaves {
		w := leaf.waiter
		if w.Unmet.Empty() {
			continue
		}
		t.queue(w, s.touched.Len() > many)
		if w.all {
			continue
		}
		w.recheck.Merge(t.partners(w, s, s.touched))
	}
}

func (t *Tracker) elementsOf(s *subject) model.IndexSet {
	if s.elements.Empty() {
		s.elements = t.jobs.elements(s.id)
	}
	return s.elements
}
