package storage

import (
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// History is never rewritten. When finished elements are rerun it gets a note of that, by which a reader tells that
// their earlier outcomes are superseded.

// writeReruns comes before the round's outcomes, since a job may finish again in it.
func writeReruns(batch *pebble.Batch, sequence model.Sequence, reruns []model.JobRerun) (err error) {
	byJob := map[model.JobID]model.IndexSet{}
	for _, e := range reruns {
		job := uint64(e.Job.ID)
		elements := byJob[e.Job.ID]
		elements.Merge(e.Elements)
		byJob[e.Job.ID] = elements
		err = errors.Join(err, supersede(batch, sequence, e.Job.ID, elements))
		if e.First != nil {
			err = errors.Join(err, batch.Set(key(historyPrefix, job, totalsBlock, uint64(sequence)), nil, nil))
		}
	}
	return err
}

func supersede(batch *pebble.Batch, sequence model.Sequence, job model.JobID, elements model.IndexSet) error {
	value, err := elements.MarshalBinary()
	return errors.Join(err, batch.Set(key(historyPrefix, uint64(job), rerunBlock, uint64(sequence)), value, nil))
}

// reruns are those of one job, the oldest first.
type reruns []rerun

type rerun struct {
	sequence uint64
	// since has the elements of this and of all later ones, once sumUp has been called.
	since model.IndexSet
}

func (all *reruns) add(sequence uint64, value []byte) error {
	r := rerun{sequence: sequence}
	err := r.since.UnmarshalBinary(value)
	*all = append(*all, r)
	return err
}

func (all reruns) sumUp() {
	for i := len(all) - 2; i >= 0; i-- {
		all[i].since.Merge(all[i+1].since)
	}
}

// mark sets Superseded in the outcomes of a round. It splits one of which only some elements are.
func (all reruns) mark(sequence uint64, outcomes []model.Outcome) []model.Outcome {
	for len(all) > 0 && all[0].sequence <= sequence {
		all = all[1:]
	}
	if len(all) == 0 {
		return outcomes
	}
	later := all[0].since
	for i := range outcomes {
		o := &outcomes[i]
		if o.Unstarted.Empty() {
			o.Superseded = o.Superseded || later.Has(o.Run.ID.Index)
			continue
		}
		again, rest := o.Unstarted.Intersection(later), o.Unstarted.Without(later)
		o.Superseded = o.Superseded || rest.Empty()
		if !again.Empty() && !rest.Empty() {
			part := *o
			part.Unstarted = again
			part.Superseded = true
			o.Unstarted = rest
			outcomes = append(outcomes, part)
		}
	}
	return outcomes
}
