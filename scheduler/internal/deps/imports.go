package deps

import (
	"maps"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Import keeps what is known of finished jobs as history has it.
func (t *Tracker) Import(past model.Import) {
	t.importNames(past)
	t.importEnds(past)
}

// importEnds is for the jobs that dependencies name. One that is merged into another takes that one's ends.
func (t *Tracker) importEnds(past model.Import) {
	changed := map[model.JobID]*model.Ends{}
	noteEnd := func(job model.JobID, o *model.Outcome) {
		if o.Sequel != model.Finished || o.Superseded || t.endsOf(job) == nil {
			return
		}
		if changed[job] == nil {
			changed[job] = t.endsOf(job).Clone() // the log may have yet to encode those
		}
		elements := o.Unstarted
		if elements.Empty() {
			elements = model.Indices(o.Run.ID.Index)
		}
		changed[job].Remove(elements)
		changed[job].Add(elements, o.Exit)
		t.Touch(job, elements)
	}
	for _, outcomes := range [...][]model.Outcome{past.Outcomes, past.Restated} {
		for i := range outcomes {
			noteEnd(outcomes[i].Job.ID, &outcomes[i])
			if len(past.Merged) > 0 {
				noteEnd(past.Merged[0].Job.ID, &outcomes[i])
			}
		}
	}
	for _, job := range slices.Sorted(maps.Keys(changed)) {
		t.replaceEnds(job, changed[job])
	}
}

func (t *Tracker) replaceEnds(job model.JobID, ends *model.Ends) {
	if s := t.subjects[job]; s != nil {
		s.ends = ends
	}
	if _, isRecalled := t.recalled.Get(job); isRecalled {
		t.Record(model.JobRecalled{Job: job, Ends: ends})
	}
}

func (t *Tracker) importNames(past model.Import) {
	for i := range past.Jobs {
		if last := &past.Jobs[i].Last; last.Job != nil {
			t.restate(last.Job, func(r *recent) {
				if last.Job.Name != "" && last.Exit.At.Add(r.period) >= t.Now {
					r.addFinished(depend.Named{Job: last.Job.ID, Name: last.Job.Name, FinishedAt: last.Exit.At}, nil)
				}
			})
		}
	}
	if len(past.Merged) > 0 {
		part := past.Merged[0].Job
		t.restate(part, func(r *recent) { r.merged = append(r.merged, part.ID) })
	}
}

// restate forgets an imported job, if its user's are being kept, and has change say what holds now.
func (t *Tracker) restate(job *model.Job, change func(*recent)) {
	if d := t.names[job.User]; d != nil && d.recent != nil {
		t.tellDrafts(job.User, job.Name)
		clear(d.recent.rosters) // they have looked past its id
		d.recent.forget(job.ID)
		change(d.recent)
	}
}
