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

// batch is one api.Import, which becomes one round.
type batch struct {
	store   service.Store
	records []numbered
	// wanted has the elements that the records have under each original id.
	wanted map[model.JobID]model.IndexSet
	ids    *ids
	// jobs has each id that has been looked at.
	jobs map[model.JobID]*pastJob
	// dissolved has the stored outcomes of those that have been merged into others.
	dissolved []model.Outcome
	result    api.ImportResult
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
	b := &batch{store: s.core.Store, wanted: map[model.JobID]model.IndexSet{}, jobs: map[model.JobID]*pastJob{}}
	b.parse(in.Lines, s.core.Config(), model.TimeOf(time.Now()))
	if err := s.alone(ctx, func(ctx context.Context) error { return s.file(ctx, b) }); err != nil {
		return api.ImportResult{}, err
	}
	return b.result, nil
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

func (b *batch) parse(lines []api.Text, config *model.Config, now model.Time) {
	const mostAhead = 24 * time.Hour // that the other cluster's clock may be
	for i, line := range lines {
		record, err := acct.Parse(string(line), config)
		_, end := record.Extent()
		switch {
		case errors.Is(err, acct.ErrOtherRecord):
			b.result.Other++
		case err != nil:
			b.result.Unreadable = append(b.result.Unreadable, api.LineFault{Position: i + 1, Message: err.Error()})
		case end > now.Add(mostAhead):
			fault := api.LineFault{Position: i + 1, Message: "the job ends in the future"}
			b.result.Unreadable = append(b.result.Unreadable, fault)
		case end < now.Add(-config.HistoryPeriod):
			if b.result.TooOld == 0 || end.Std().Before(b.result.Oldest) {
				b.result.Oldest = end.Std()
			}
			b.result.TooOld++
		default:
			b.records = append(b.records, numbered{record, i + 1})
			elements := b.wanted[record.Job.ID%model.Lap]
			elements.Merge(service.ElementsOf(&record.Outcome))
			b.wanted[record.Job.ID%model.Lap] = elements
		}
	}
}

func (s *Service) file(ctx context.Context, b *batch) (err error) {
	var highest model.JobID
	for id := range b.wanted {
		if id <= mostKept {
			highest = max(highest, id)
		}
	}
	if b.ids, err = s.reserveIDs(ctx, highest); err != nil {
		return err
	}
	for i := range b.records {
		if err := b.take(&b.records[i]); err != nil {
			return err
		}
	}
	past := model.Import{Dissolved: b.dissolved}
	for _, id := range slices.Sorted(maps.Keys(b.jobs)) {
		b.jobs[id].addTo(&past)
	}
	if err := s.saveIDs(b.ids); err != nil || len(past.Jobs) == 0 {
		return err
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
	own, err := b.ownerOf(&r.Record, candidates)
	if err != nil {
		return err
	}
	for _, j := range candidates {
		if j.dropKnown(&r.Record) {
			b.result.Known++
			return nil
		}
	}
	if own == nil {
		own = b.begin(r.Job.ID, candidates)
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
