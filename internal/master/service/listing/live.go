package listing

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/filter"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// jobKey names a job within a selection: by its position among the targets or, if there are none, by its id.
type jobKey uint64

func (sel *selection) target(key jobKey) model.Target {
	if len(sel.targets) == 0 {
		return model.Target{Job: model.JobID(key)}
	}
	return sel.targets[key]
}

// wanted returns the elements that a job was asked for by.
func (sel *selection) wanted(key jobKey) model.IndexSet { return sel.target(key).Elements }

// allTargets yields their keys.
func (sel *selection) allTargets(yield func(jobKey) bool) {
	for i := range sel.targets {
		if !yield(jobKey(i)) {
			return
		}
	}
}

type visitLive = func(jobKey, *query.JobView) error

// eachLive visits the live jobs that match, by rising key. It holds one page of them at a time.
func (sel *selection) eachLive(ctx context.Context, core *service.Core, explain bool, visit visitLive) error {
	if len(sel.targets) > 0 {
		return inPages(sel.allTargets, func(keys []jobKey) error { return sel.eachOf(ctx, core, keys, explain, visit) })
	}
	wanted := query.JobQuery{User: sel.users.Only(), Match: sel.matches, Resource: sel.resource, Explain: explain}
	wanted.Skim = sel.skim
	for after := model.JobID(0); ; {
		page, err := service.Ask(ctx, core, func(c *scheduler.Cluster) (page []query.JobView, _ error) {
			page, after = c.Query().Jobs(wanted, after, service.BatchSize)
			sel.charges.accrue(c.Query(), page)
			return page, nil
		})
		for i := 0; i < len(page) && err == nil; i++ {
			err = visit(jobKey(page[i].Job.ID), &page[i])
		}
		if err != nil || after == 0 {
			return err
		}
	}
}

// eachOf visits those of some jobs that are live and match, in the order given.
func (sel *selection) eachOf(
	ctx context.Context, core *service.Core, keys []jobKey, explain bool, visit visitLive,
) error {
	targets := make([]model.Target, len(keys))
	for i, key := range keys {
		targets[i] = sel.target(key)
	}
	for len(keys) > 0 {
		page, err := service.Ask(ctx, core, func(c *scheduler.Cluster) ([]query.JobView, error) {
			page := c.Query().JobsByID(targets, explain, service.BatchSize)
			sel.charges.accrue(c.Query(), page)
			return page, nil
		})
		for i := 0; i < len(page) && err == nil; i++ {
			if view := &page[i]; view.Job != nil && view.Keep(sel.matches) {
				err = visit(keys[i], view)
			}
		}
		if err != nil {
			return err
		}
		keys, targets = keys[len(page):], targets[len(page):]
	}
	return nil
}

// pageSize is how many jobs a listing fetches at a time, and so holds while its reader is slow.
const pageSize = 1024

// inPages passes on keys, a page at a time.
func inPages(keys iter.Seq[jobKey], use func([]jobKey) error) error {
	var page []jobKey
	for key := range keys {
		page = append(page, key)
		if len(page) < pageSize {
			continue
		} else if err := use(page); err != nil {
			return err
		}
		page = page[:0]
	}
	return use(page)
}

// keySet takes a few bits for each.
type keySet struct{ bits roaring64.Bitmap }

func (s *keySet) add(key jobKey) { s.bits.Add(uint64(key)) }

func (s *keySet) has(key jobKey) bool { return s.bits.Contains(uint64(key)) }

// all yields them rising.
func (s *keySet) all(yield func(jobKey) bool) {
	for keys := s.bits.Iterator(); keys.HasNext(); {
		if !yield(jobKey(keys.Next())) {
			return
		}
	}
}

// finishedSince returns the jobs of a user, or with none of all, that had an outcome since a time.
func finishedSince(core *service.Core, since model.Time, user model.UserName) (*keySet, error) {
	ids := new(keySet)
	add := func(id model.JobID, _ string, _ model.Time) { ids.add(jobKey(id)) }
	return ids, core.Store.FinishedSince(since, user, add)
}

// seenLive has the elements that were found live, and so are to be skipped when they turn up again, as in history.
type seenLive struct {
	// whole has the jobs of which that is all that is wanted, and partly has the others.
	whole  keySet
	partly map[jobKey]model.IndexSet
}

// addAll takes in every live element of a view.
func (s *seenLive) addAll(key jobKey, view *query.JobView, wanted model.IndexSet) {
	isAll := view.Done+view.Exited == 0 || !wanted.Empty() && filter.Narrow(view.Live(), wanted).Equal(wanted)
	if isAll && view.Reruns.Elements.Empty() {
		s.whole.add(key)
		delete(s.partly, key)
	} else {
		s.add(key, view.Live())
	}
}

// add keeps the set.
func (s *seenLive) add(key jobKey, elements model.IndexSet) {
	if s.partly == nil {
		s.partly = map[jobKey]model.IndexSet{}
	}
	elements.Merge(s.partly[key])
	s.partly[key] = elements
}

// waitingOrder sorts jobs by their places in line. Nearly all have their own key for that, and so take a few bits.
type waitingOrder struct {
	unmoved keySet
	moved   []movedJob
}

type movedJob struct{ place, key jobKey }

func (o *waitingOrder) add(key, place jobKey) {
	if place == key {
		o.unmoved.add(key)
	} else {
		o.moved = append(o.moved, movedJob{place, key})
	}
}

func (o *waitingOrder) all(yield func(jobKey) bool) {
	slices.SortFunc(o.moved, func(a, b movedJob) int { return cmp.Compare(a.place, b.place) })
	moved := o.moved
	for key := range o.unmoved.all {
		for ; len(moved) > 0 && moved[0].place < key; moved = moved[1:] {
			if !yield(moved[0].key) {
				return
			}
		}
		if !yield(key) {
			return
		}
	}
	for _, job := range moved {
		if !yield(job.key) {
			return
		}
	}
}
