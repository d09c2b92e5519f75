package transfer

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/ledger/acct"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// request is the records of one api.Import.
type request struct {
	records []numbered
	// wanted has the elements that they have under each original id.
	wanted map[model.JobID]model.IndexSet
	// leftOut counts its other lines.
	leftOut api.ImportResult
}

// batch sets a request against history, and becomes one round.
type batch struct {
	*request
	store service.Store
	ids   *ids
	// jobs has each id that has been looked at.
	jobs   map[model.JobID]*pastJob
	result api.ImportResult
}

// numbered is a record with the position of its line.
type numbered struct {
	acct.Record
	position int
}

// Import stores all the records that are new, or none.
func (s *Service) Import(ctx context.Context, _ service.Caller, in api.Import) (api.ImportResult, error) {
	if err := checkSize(in); err != nil {
		return api.ImportResult{}, err
	} else if err := s.core.Store.Room(); err != nil {
		return api.ImportResult{}, api.Errorf(api.DiskFull, "No job can be stored: %v", err)
	} else if err := s.core.AwaitLedger(ctx); err != nil {
		return api.ImportResult{}, err
	}
	req := parse(in.Lines, s.core.Config(), model.TimeOf(time.Now()))
	var result api.ImportResult
	err := s.alone(ctx, func(ctx context.Context) (err error) {
		result, err = s.file(ctx, req)
		return err
	})
	return result, err
}

func checkSize(in api.Import) error {
	bytes := 0
	for _, line := range in.Lines {
		bytes += len(line)
	}
	if len(in.Lines) > api.MaxImportLines || bytes > api.MaxImportBytes {
		return api.Errorf(api.LimitExceeded, "One import may have up to %d lines, of %d MB together",
			api.MaxImportLines, api.MaxImportBytes>>20)
	}
	return nil
}

func parse(lines []api.Text, config *model.Config, now model.Time) *request {
	const mostAhead = 24 * time.Hour // that the other cluster's clock may be
	req := &request{wanted: map[model.JobID]model.IndexSet{}}
	for i, line := range lines {
		record, err := acct.Parse(string(line), config)
		_, end := record.Extent()
		switch {
		case errors.Is(err, acct.ErrOtherRecord):
			req.leftOut.Other++
		case err != nil:
			fault := api.LineFault{Position: i + 1, Message: err.Error()}
			req.leftOut.Unreadable = append(req.leftOut.Unreadable, fault)
		case end > now.Add(mostAhead):
			fault := api.LineFault{Position: i + 1, Message: "the job ends in the future"}
			req.leftOut.Unreadable = append(req.leftOut.Unreadable, fault)
		case end < now.Add(-config.HistoryPeriod):
			if req.leftOut.TooOld == 0 || end.Std().Before(req.leftOut.Oldest) {
				req.leftOut.Oldest = end.Std()
			}
			req.leftOut.TooOld++
		default:
			req.records = append(req.records, numbered{record, i + 1})
			elements := req.wanted[record.Job.ID%model.Lap]
			elements.Merge(service.ElementsOf(&record.Outcome))
			req.wanted[record.Job.ID%model.Lap] = elements
		}
	}
	return req
}

func (s *Service) file(ctx context.Context, req *request) (none api.ImportResult, _ error) {
	var highest model.JobID
	for id := range req.wanted {
		if id <= mostKept {
			highest = max(highest, id)
		}
	}
	known, err := s.reserveIDs(ctx, highest)
	if err != nil {
		return none, err
	}
	// A batch that finds stored jobs to be one is made again once they are.
	for before := req.leftOut; ; {
		merged, err := s.carryOutMerges(ctx, known)
		if err != nil {
			return none, err
		}
		before.Merged = append(before.Merged, merged...)
		b := &batch{request: req, store: s.core.Store, ids: known, jobs: map[model.JobID]*pastJob{}, result: before}
		for _, r := range req.records {
			r.Unstarted = r.Unstarted.Clone()
			if err := b.take(&r); err != nil {
				return none, err
			}
		}
		if err := s.saveIDs(known); err != nil {
			return none, err
		}
		if len(known.Merges) == 0 {
			return b.result, s.commit(ctx, b.additions())
		}
	}
}

func (b *batch) additions() (past model.Import) {
	for _, id := range slices.Sorted(maps.Keys(b.jobs)) {
		b.jobs[id].addTo(&past)
	}
	return past
}

func (s *Service) commit(ctx context.Context, past model.Import) error {
	if len(past.Jobs) == 0 {
		return nil
	}
	return s.core.Do(ctx, func(c *scheduler.Cluster) {
		for i := range past.Outcomes {
			c.Attribute(&past.Outcomes[i])
		}
		c.Import(past)
	})
}

// take gives a record to its job, unless that has it.
func (b *batch) take(r *numbered) error {
	candidates, err := b.candidates(r.Job.ID)
	if err != nil {
		return err
	}
	for _, j := range candidates {
		if j.dropKnown(&r.Record) {
			b.result.Known++
			return nil
		}
	}
	owners, err := b.ownersOf(&r.Record, candidates)
	if err != nil {
		return err
	}
	var own *pastJob
	if len(owners) == 0 {
		own = b.begin(r.Job.ID, candidates)
	} else {
		own = b.unite(owners)
	}
	own.add(entry{Outcome: r.Outcome}, r.IsOfScoria())
	b.result.Imported++
	if r.Doubt != nil {
		b.result.Doubtful = append(b.result.Doubtful, api.LineFault{Position: r.position, Message: r.Doubt.Error()})
	}
	return nil
}

// begin returns the place of a job that is new to history.
func (b *batch) begin(original model.JobID, candidates []*pastJob) *pastJob {
	var free *pastJob
	if i := slices.IndexFunc(candidates, b.isFree); i >= 0 {
		free = candidates[i]
	} else {
		free = newPastJob(b.ids.addLap(original))
		b.jobs[free.id] = free
	}
	if free.id != original {
		b.result.Renumbered = append(b.result.Renumbered,
			api.Renumbering{From: api.JobID(original), To: api.JobID(free.id)})
	}
	return free
}

func (b *batch) isFree(j *pastJob) bool { return j.isEmpty() && b.ids.mayUse(j.id) }

func (b *batch) candidates(original model.JobID) (all []*pastJob, _ error) {
	for _, id := range b.ids.candidates(original) {
		j, err := b.job(id)
		if err != nil {
			return nil, err
		}
		all = append(all, j)
	}
	return all, nil
}

func (b *batch) job(id model.JobID) (*pastJob, error) {
	if b.jobs[id] != nil {
		return b.jobs[id], nil
	}
	j := newPastJob(id)
	b.jobs[id] = j
	if b.ids.isFresh(id) {
		return j, nil
	} else if err := j.readSummary(b.store); err != nil || b.isFree(j) {
		return j, err
	}
	return j, j.readEntries(b.store, b.wanted[id%model.Lap])
}
