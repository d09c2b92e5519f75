package jobs

import (
	"fmt"

	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// These make a job live: a new one, or one of a checkpoint.

func (s *Store) applySubmission(e model.JobSubmitted) error {
	state := model.JobState{Job: e.Job, Pending: e.Elements, Place: e.Job.ID}
	phase := model.PhasePending
	if e.Held {
		state.Pending, state.Held = state.Held, state.Pending
		state.Notes = model.Notes{{At: e.Job.SubmittedAt, Kind: model.NoteHeld}}
		phase = model.PhaseHeld
	}
	if e.Job.Dependency != nil {
		state.Unmet = e.Elements
	}
	j, err := s.add(state)
	if err == nil {
		s.noteWaiting(j, e.Elements, 0, phase, model.EndedByItself)
	}
	return err
}

// newJob returns one that is like another but for its own fields. It is not yet live.
func (s *Store) newJob(like *model.Job, own *model.PerJobFields) *Job {
	owner := s.users[like.User]
	if owner == nil {
		owner = new(User)
		s.users[like.User] = owner
	}
	j := &Job{Queue: s.queues.Ensure(like.Queue), owner: owner, past: &noPast}
	j.setLike(like, own)
	return j
}

// insert makes a new job live, as yet without elements.
func (s *Store) insert(j *Job, at pending.Position) error {
	if _, replaced := s.byID.Load(j.ID, j); replaced {
		return fmt.Errorf("job %d exists already", j.ID)
	}
	s.lastID = max(s.lastID, j.ID)
	j.owner.jobs.Load(j.ID, j)
	s.deps.AddName(j.Template.User, j.ID, j.name())
	return s.begin(j, at)
}

func (s *Store) addSingle(e *model.SingleJobAdded) error {
	j := s.newJob(e.Like, &e.Own)
	if err := s.insert(j, pending.Position{Place: j.ID}); err != nil {
		return err
	}
	j.pending.Add(0)
	s.countWaiting(j, 1)
	s.refile(j)
	if e.IsNew {
		s.noteWaiting(j, model.Indices(0), 0, model.PhasePending, model.EndedByItself)
	}
	return nil
}

func (s *Store) add(state model.JobState) (*Job, error) {
	j := s.newJob(state.Job, new(state.Job.PerJobFields()))
	if state.Done+state.Exited+len(state.Notes)+len(state.Retries)+len(state.Runs)+len(state.Variants) > 0 ||
		state.Ends != nil {
		j.past = &past{done: int32(state.Done), exited: int32(state.Exited), notes: state.Notes}
		j.stoppedByAdmin = state.StoppedByAdmin.Clone()
		j.reruns = model.Reruns{Elements: state.Reruns.Elements.Clone(), Attempt: state.Reruns.Attempt}
	}
	if err := s.insert(j, pending.Position{Place: state.Place, Split: state.Split}); err != nil {
		return nil, err
	}
	if err := s.addElements(j, &state); err != nil {
		return nil, err
	}
	if state.Ends != nil {
		j.ends = state.Ends.Clone()
	}
	for _, retry := range state.Retries {
		j.noteRetry(retry)
	}
	s.refileAll(j)
	return j, nil
}

// addElements gives each element of a state to its variant.
func (s *Store) addElements(j *Job, state *model.JobState) error {
	waiting, held, unmet, met := state.Pending, state.Held, state.Unmet, state.Met
	if !held.Empty() {
		waiting = waiting.Clone()
		waiting.Merge(held)
	}
	j.owner.setScatter(j.ID, waiting.Scatter())
	for _, saved := range state.Variants {
		v, err := s.addVariant(j, saved.Job, pending.Position{Place: saved.Place, Split: saved.Split})
		if err != nil {
			return err
		}
		own := saved.Elements
		s.admitWaiting(v, waiting.Intersection(own), held.Intersection(own), unmet.Intersection(own))
		s.addMet(v, met.Intersection(own))
		met = met.Without(own)
		waiting, held, unmet = waiting.Without(own), held.Without(own), unmet.Without(own)
	}
	s.admitWaiting(j, waiting, held, unmet)
	s.addMet(j, met)
	for _, saved := range state.Runs {
		if err := s.addRun(j.variant(state.JobOf(saved.ID.Index).Variant), saved); err != nil {
			return err
		}
	}
	return nil
}
