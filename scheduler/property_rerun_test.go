package scheduler_test

import (
	"fmt"
	"math"
	"slices"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// These are the parts of a random history that are about dependencies, reruns and job groups.

// anyDependency is often nil. It names only the first job, so that no two can wait for each other.
func (r *randomWorld) anyDependency(t *rapid.T) *depend.Expression {
	test := rapid.SampledFrom([]string{"", "", "done(1%s)", "ended(1%s)", "exit(1%s)"}).Draw(t, "dependency")
	if test == "" {
		return nil
	}
	return must(depend.Parse(fmt.Sprintf(test, rapid.SampledFrom([]string{"", "[1]", "[2-4]"}).Draw(t, "among"))))
}

// checkDependencies asserts that nothing waits for what holds or could start without it, and that just what is past
// being met is said to be.
func (r *randomWorld) checkDependencies() {
	r.checkTransitions()
	_, staged := r.staged()
	for _, view := range r.variants() {
		if view.Job.Dependency == nil {
			continue
		}
		test := view.Job.Dependency.Condition.Test
		holds, canHold := true, true
		for element, phase := range r.follower.phases {
			if span := test.Span(); element.Job != test.Job || element.Index < span.First || element.Index > span.Last {
				continue
			}
			passes := phase == model.PhaseDone && test.Stage != model.StageExited ||
				phase == model.PhaseExited && test.Stage != model.StageDone
			holds = holds && passes
			canHold = canHold && (passes || phase < model.PhaseDone)
		}
		ready := view.Pending.Without(view.Unmet).Without(staged[view.Job.ID]) // those may have started
		if !holds && !ready.Empty() {
			r.t.Fatalf("%d elements of job %d could start without %s",
				ready.Len(), view.Job.ID, view.Job.Dependency.Text)
		} else if view.Unmet.Empty() {
			continue
		}
		var lost model.IndexSet
		if !canHold {
			lost = view.Unmet
		}
		if holds || !view.NeverMet.Equal(lost) || !canHold && view.Job.More().EndIfOrphaned {
			r.t.Fatalf("job %d waits for %s, which holds: %v, and can: %v; %d of %d are said to be lost", view.Job.ID,
				view.Job.Dependency.Text, holds, canHold, view.NeverMet.Len(), view.Unmet.Len())
		}
	}
}

// settle schedules until there is nothing more to do.
func (w *world) settle() {
	for w.core.Schedule(math.MaxInt) {
		continue
	}
	w.commit()
}

// rerunOf reads history as the master does. Some of the elements that it chooses may be live again.
func (w *world) rerunOf(target model.Target) *scheduler.Rerun {
	w.commit()
	r := &scheduler.Rerun{Job: target.Job, Lookup: depend.Lookup{Ends: map[model.JobID]*model.Ends{}}}
	var seen model.IndexSet
	for _, o := range slices.Backward(w.outcomes) {
		if o.Job.ID != target.Job {
			continue
		}
		r.Attempt = max(r.Attempt, o.Run.ID.Attempt, o.LastAttempt)
		job := *o.Job
		if job.Dependency != nil {
			job.Dependency = new(job.Dependency.Kept())
		}
		if r.First == nil || r.First.Variant != 0 && job.Variant == 0 {
			r.First = &job
		}
		latest := elementsOf(o).Without(seen)
		seen.Merge(latest)
		r.Ends.Add(latest, o.Exit)
		if !target.Elements.Empty() {
			latest = latest.Intersection(target.Elements)
		}
		if !latest.Empty() {
			r.Groups = append(r.Groups, scheduler.RerunGroup{Job: &job, Elements: latest})
			r.Blobs = append(r.Blobs, model.Blob{Digest: job.Script})
		}
	}
	return r
}

func (w *world) rerunAll(by model.Actor, r *scheduler.Rerun) (err error) {
	for ready := false; !ready; ready = w.supply(r.Lookup, err) {
		err = w.core.Rerun(by, r)
	}
	return err
}

func (r *randomWorld) rerun(t *rapid.T) {
	rerun := r.rerunOf(r.anyTarget(t))
	if len(rerun.Groups) == 0 {
		return
	}
	rerun.Held = rapid.Bool().Draw(t, "held")
	again := rerun.Elements()
	if view := r.core.Query().JobsByID([]model.Target{{Job: rerun.Job}}, false, 1)[0]; view.Job != nil {
		again.Subtract(view.Live())
	}
	if r.rerunAll(model.Actor{User: anyUser.Draw(t, "user"), Admin: rapid.Bool().Draw(t, "admin")}, rerun) != nil {
		return
	}
	for index := range again.All() {
		r.reruns[model.RunID{Job: rerun.Job, Index: index}]++
	}
}

func (r *randomWorld) limitGroup(t *rapid.T) {
	g := model.JobGroup{
		Path: anyGroup.Draw(t, "group"), Limit: rapid.Int32Range(0, 3).Draw(t, "limit"),
		IsLimited: rapid.Bool().Draw(t, "limited"),
	}
	by := model.Actor{User: anyUser.Draw(t, "user"), Admin: rapid.Bool().Draw(t, "admin")}
	groups := r.core.JobGroups()
	if rapid.IntRange(0, 4).Draw(t, "deleted") == 4 {
		_ = groups.Delete(by, g.Path)
	} else if groups.Add(by, g) != nil {
		_ = groups.Limit(by, g)
	}
	for groups.Regroup(2) {
		continue
	}
}

// roomInGroups returns a function that says how many more elements like a job's the limits of its groups allow.
func (w *world) roomInGroups() func(*model.Job) int {
	groups := w.core.JobGroups().Page("", math.MaxInt)
	views := w.variants()
	return func(j *model.Job) int {
		least := math.MaxInt
		for _, g := range groups {
			if !g.IsLimited || !g.Path.Holds(j.JobGroup()) {
				continue
			}
			room := int(g.Limit)
			for _, view := range views {
				if g.Path.Holds(view.Job.JobGroup()) {
					room -= len(view.Runs)
				}
			}
			least = min(least, room)
		}
		return least
	}
}
