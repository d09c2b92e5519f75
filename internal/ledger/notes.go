package ledger

import (
	"cmp"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// A store of format 1 has no charges. These functions make them of what it does have: an element's last run, and of its
// earlier ones the latest notes, which tell no CPU time. They leave the account for the core to fill in.

// ChargeByNotes gives an outcome its charge, and returns the outcomes of its element's earlier runs.
func ChargeByNotes(o *model.Outcome) (earlier []model.Outcome) {
	if !o.Unstarted.Empty() {
		earlier = EarlierRuns(o.Job, o.Unstarted.Min(), o.Notes)
		if len(earlier) > 0 {
			o.Charge = model.Charge{HasRun: true, Wait: earlier[0].Charge.Wait}
		}
		return earlier
	}

	r := &o.Run
	earlier = EarlierRuns(o.Job, r.ID.Index, r.Notes)
	begin := max(r.Launch.At, r.AssignedAt)
	o.Charge = model.Charge{
		Begin: begin, CPU: r.Usage.CPU, HasRun: true, IsFirst: len(earlier) == 0,
		Wait: max(0, cmp.Or(r.FirstAssignment(), r.AssignedAt).Sub(o.Job.SubmittedAt)),
	}
	var holdings []model.Holding
	if r.Allocation != nil {
		holdings = r.Allocation.Holdings
	}
	o.Charge.ExtendByNotes(begin.Add(o.Exit.At.Sub(cmp.Or(r.Launch.At, begin))), stretchOf(r.Slots, holdings), r.Notes)
	return earlier
}

// EarlierRuns returns the outcomes of those that an element's notes tell of.
func EarlierRuns(j *model.Job, index model.Index, notes model.Notes) (runs []model.Outcome) {
	first := model.Earlier{Notes: notes}.FirstAssignment()
	for i := 1; i < len(notes); i++ {
		began, ended := notes[i-1], notes[i]
		if began.Kind != model.NoteDispatched || ended.Kind != model.NoteRequeued {
			continue
		}
		id := model.RunID{Job: j.ID, Index: index, Attempt: model.Attempt(len(runs) + 1)}
		o := model.Outcome{
			Job: j, Sequel: model.Requeued,
			Run:  model.Run{ID: id, Host: model.HostName(began.Detail), Slots: began.Slots, AssignedAt: began.At},
			Exit: model.Exit{At: ended.At, Code: model.NoExitCode, Reason: model.EndReasonNamed(ended.Detail)},
			Charge: model.Charge{
				Begin: began.At, HasRun: true, Wait: max(0, first.Sub(j.SubmittedAt)), IsFirst: len(runs) == 0,
			},
		}
		o.Charge.ExtendByNotes(ended.At, stretchOf(began.Slots, began.Holdings), notes)
		runs = append(runs, o)
	}
	return runs
}

func stretchOf(slots int32, holdings []model.Holding) model.Stretch {
	s := model.Stretch{Slots: slots}
	for _, h := range holdings {
		s.Hold(h.Resource, h.Amount)
	}
	return s
}
