package transfer

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// An imported job keeps its id if the cluster has never given that out, and no other imported job has it. Otherwise
// the id is raised by model.Lap until it is free.

const idsNote = "imported-ids"

// mostKept bounds the ids that are kept, so that new jobs stay clear of the renumbered ones.
const mostKept = model.Lap / 2

// ids says which are for imported jobs. It is stored under its JSON names.
type ids struct {
	// Reserved rise. One that a crash has kept from being noted is just not used.
	Reserved []idRange `json:"reserved"`
	// Laps are the multiples of model.Lap that have been added to any, rising. Each is noted before it is used.
	Laps []model.JobID `json:"laps"`
	// Merged are those of the jobs that have gone into others, or are to, rising. History keeps traces of them.
	Merged []model.JobID `json:"merged,omitempty"`
	// Merges are those that may have yet to be carried out, in order.
	Merges []merge `json:"merges,omitempty"`

	// last is the highest that the cluster has given out or reserved. Those from fresh on it has only just reserved.
	last, fresh model.JobID
	changed     bool
}

type idRange struct {
	First model.JobID `json:"first"`
	Last  model.JobID `json:"last"`
}

func (s *Service) readIDs() (*ids, error) {
	known := new(ids)
	note, err := s.notes.Note(idsNote)
	if err == nil && note != nil {
		err = json.Unmarshal(note, known)
	}
	if err != nil {
		return nil, fmt.Errorf("reading which ids are imported: %w", err)
	}
	return known, nil
}

// reserveIDs keeps those up to last from new jobs.
func (s *Service) reserveIDs(ctx context.Context, last model.JobID) (*ids, error) {
	known, err := s.readIDs()
	if err != nil {
		return nil, err
	}
	first, err := service.Ask(ctx, s.core, func(c *scheduler.Cluster) (model.JobID, error) {
		return c.ReserveIDs(last), nil
	})
	if err != nil {
		return nil, err
	}
	known.last = max(first-1, last)
	known.fresh = first
	if first <= last {
		known.reserve(idRange{first, last})
	}
	return known, s.saveIDs(known)
}

func (s *Service) saveIDs(known *ids) error {
	if !known.changed {
		return nil
	}
	known.changed = false
	note, err := json.Marshal(known)
	if err != nil {
		return err
	}
	return s.notes.SetNote(idsNote, note)
}

func (s *ids) reserve(r idRange) {
	s.changed = true
	if n := len(s.Reserved); n > 0 && s.Reserved[n-1].Last+1 == r.First {
		s.Reserved[n-1].Last = r.Last
	} else {
		s.Reserved = append(s.Reserved, r)
	}
}

// planMerge passes over one of which either job is to go into another first.
func (s *ids) planMerge(m merge) {
	at, isPlanned := slices.BinarySearch(s.Merged, m.Part)
	if !isPlanned && !s.isMerged(m.Whole) {
		s.Merged = slices.Insert(s.Merged, at, m.Part)
		s.Merges = append(s.Merges, m)
		s.changed = true
	}
}

func (s *ids) forgetMerges() {
	s.changed = s.changed || len(s.Merges) > 0
	s.Merges = nil
}

func (s *ids) isMerged(id model.JobID) bool {
	_, is := slices.BinarySearch(s.Merged, id)
	return is
}

// candidates returns all under which history may have a job that had that id, the best first.
func (s *ids) candidates(original model.JobID) []model.JobID {
	all := []model.JobID{original % model.Lap}
	for _, lap := range s.Laps {
		all = append(all, lap+all[0])
	}
	if !slices.Contains(all, original) { // as of a cluster that has been restored from an old backup
		all = append(all, original)
	}
	return all
}

// isFresh reports whether history cannot have the id.
func (s *ids) isFresh(id model.JobID) bool { return id >= s.fresh && id <= s.last }

// mayUse reports whether no merged job has had the id, and none of the cluster's own has it or is near to getting it.
func (s *ids) mayUse(id model.JobID) bool {
	if s.isMerged(id) {
		return false
	} else if id >= model.Lap {
		return id/model.Lap > s.last/model.Lap && slices.Contains(s.Laps, id-id%model.Lap)
	}
	_, isReserved := slices.BinarySearchFunc(s.Reserved, id, func(r idRange, id model.JobID) int {
		switch {
		case r.Last < id:
			return -1
		case r.First > id:
			return +1
		}
		return 0
	})
	return isReserved
}

// addLap returns a further candidate, which is free.
func (s *ids) addLap(original model.JobID) model.JobID {
	highest := s.last - s.last%model.Lap
	if n := len(s.Laps); n > 0 {
		highest = max(highest, s.Laps[n-1])
	}
	s.Laps = append(s.Laps, highest+model.Lap)
	s.changed = true
	return highest + model.Lap + original%model.Lap
}
