package history

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sim"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// addDependencies has each job wait for the very jobs that it did, whatever their names come to mean in a replay.
func (r *reader) addDependencies(ctx context.Context) error {
	r.indexNames()
	awaited := make([][]model.JobID, len(r.Jobs))
	earlier := map[model.JobID]bool{}
	for i := range r.Jobs {
		awaited[i] = r.bind(&r.Jobs[i])
		for _, id := range awaited[i] {
			if id < r.Jobs[0].ID {
				earlier[id] = true
			}
		}
	}
	if err := r.recall(ctx, slices.Sorted(maps.Keys(earlier))); err != nil {
		return err
	}
	for i := range r.Jobs {
		job := &r.Jobs[i]
		rec := r.records[r.Jobs[i].ID]
		unknown := func(id model.JobID) bool {
			return id >= job.ID || r.Earlier[id] == nil && (earlier[id] || r.records[id] == nil)
		}
		if rec.dependency == "" || len(awaited[i]) > 0 && !slices.ContainsFunc(awaited[i], unknown) {
			continue
		}
		note := "Its dependency cannot be replayed, so it waits until it really began"
		if rec.redacted {
			note = "Its dependency is shown only to its user and administrators, so it waits until it really began"
		}
		job.After = nil
		job.Named = nil
		job.BeginAt = max(job.BeginAt, rec.started)
		if len(job.Tasks) > 0 {
			r.Adjusted.Add(note, job.Label, len(job.Tasks))
		}
	}
	return nil
}

// bind returns the jobs that a job waits for, or none if not all can be told.
func (r *reader) bind(job *sim.Job) (awaited []model.JobID) {
	text := r.records[job.ID].dependency
	if text == "" || r.records[job.ID].redacted || len(text) == model.KeptDependencyBytes {
		return nil
	}
	after, err := depend.Parse(text)
	if err != nil {
		return nil
	}
	job.After = after
	job.Named = map[depend.Ref][]model.JobID{}
	for _, ref := range after.Refs() {
		ids := []model.JobID{ref.ID}
		if ref.ID == 0 {
			ids = r.jobsNamed(ref, job)
			job.Named[ref] = ids
		}
		awaited = append(awaited, ids...)
		if len(ids) == 0 {
			return nil
		}
	}
	return awaited
}

func (r *reader) indexNames() {
	for _, rec := range r.records {
		if rec.job.Name != "" {
			r.named = append(r.named, rec)
		}
	}
	slices.SortFunc(r.named, func(a, b *record) int { return compareNames(a, &b.job.Job) })
}

func compareNames(a *record, b *model.Job) int {
	return cmp.Or(cmp.Compare(a.job.User, b.User), cmp.Compare(a.job.Name, b.Name), cmp.Compare(a.job.ID, b.ID))
}

// A replay lists, for each dependent, the jobs that a name stands for. So many that wait for one name would take the
// square of their number. Once mostLooks have been taken in all, a name may be that of only fewNamesakes.
const (
	mostLooks    = 10_000_000
	fewNamesakes = 100
)

// jobsNamed returns what the master found for a name when a job was submitted, or none if that is too costly to find.
func (r *reader) jobsNamed(ref depend.Ref, by *sim.Job) (ids []model.JobID) {
	prefix, exact := ref.Prefix()
	first, _ := slices.BinarySearchFunc(r.named, &model.Job{User: by.User, Name: prefix}, compareNames)
	for i, rec := range r.named[first:] {
		r.looks++
		switch j := &rec.job; {
		case j.User != by.User || !strings.HasPrefix(j.Name, prefix) || exact && (j.Name != prefix || j.ID >= by.ID):
			slices.Sort(ids)
			return ids
		case r.looks > mostLooks && i >= fewNamesakes:
			return nil
		case j.ID < by.ID && (rec.live > 0 || rec.ended.Add(r.cleanPeriod) >= by.SubmittedAt):
			ids = append(ids, j.ID)
		}
	}
	slices.Sort(ids)
	return ids
}

// recall finds the ends of those of some jobs that had ended before the period.
func (r *reader) recall(ctx context.Context, ids []model.JobID) error {
	const perQuery = 10_000
	r.Earlier = map[model.JobID]*model.Ends{}
	unfinished := map[model.JobID]bool{}
	visit := func(j *api.Job) {
		id := model.JobID(j.ID)
		elements := model.IndexSet{}
		for _, index := range j.Indices {
			elements.Add(model.Index(index))
		}
		if elements.Empty() {
			elements.Add(0)
		}
		r.Earlier[id] = cmp.Or(r.Earlier[id], new(model.Ends))
		r.Earlier[id].Add(elements, exitOf(j))
		unfinished[id] = unfinished[id] || !j.State.Finished() || j.End.At.After(r.since)
	}
	for some := range slices.Chunk(ids, perQuery) {
		var query api.JobQuery
		for _, id := range some {
			query.Jobs = append(query.Jobs, api.JobRef{ID: api.JobID(id)})
		}
		if err := r.eachJob(ctx, query, visit); err != nil {
			return err
		}
	}
	maps.DeleteFunc(r.Earlier, func(id model.JobID, _ *model.Ends) bool { return unfinished[id] })
	return nil
}
