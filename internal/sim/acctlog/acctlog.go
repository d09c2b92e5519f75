// Package acctlog makes a workload of an lsb.acct, with the waits that its jobs really had.
package acctlog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/internal/ledger/acct"
	"github.com/scoria-sched/scoria/internal/sim"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Reader takes in the lines of a log, the oldest first. Those that it has had before change nothing.
type Reader struct {
	workload sim.Workload
	config   *model.Config
	// jobs has all, and byID those that have had each of the log's ids.
	jobs []*job
	byID map[model.JobID][]*job
	// positions has that of each element among its job's.
	positions map[elementKey]int
	load      load
}

type elementKey struct {
	job   *job
	index model.Index
}

// NewReader is given the site's configuration, by which the log is understood.
func NewReader(source string, config *model.Config) *Reader {
	return &Reader{
		workload: sim.Workload{Source: source, Zone: time.Local, HasRealWaits: true}, config: config,
		byID: map[model.JobID][]*job{}, positions: map[elementKey]int{}, load: newLoad(config),
	}
}

// Add returns why a line cannot be read, and counts it as left out.
func (r *Reader) Add(line acct.Line) error {
	record, err := acct.Parse(line.Text, r.config)
	err = cmp.Or(line.Err, err)
	if errors.Is(err, acct.ErrOtherRecord) {
		return nil
	} else if err != nil {
		r.workload.LeftOut.Add("The line cannot be read", line.Place(), 1)
		return err
	}
	j := r.jobOf(&record)
	if !record.Unstarted.Empty() {
		j.addKilled(record.Unstarted, record.Exit.At)
		return nil
	}
	key := elementKey{j, record.Run.ID.Index}
	if _, seen := r.positions[key]; !seen {
		r.positions[key] = len(j.elements)
		j.elements = append(j.elements, element{Task: sim.Task{Index: key.index}})
	}
	if isNew := j.elements[r.positions[key]].add(&record.Outcome); isNew {
		r.load.add(&record.Outcome)
	}
	return nil
}

func (r *Reader) jobOf(record *acct.Record) *job {
	id := record.Job.ID
	at := slices.IndexFunc(r.byID[id], func(j *job) bool { return j.User == record.Job.User && record.Shares(j.life) })
	if at < 0 {
		at = len(r.byID[id])
		r.byID[id] = append(r.byID[id], new(job))
		r.jobs = append(r.jobs, r.byID[id][at])
	}
	j := r.byID[id][at]
	submittedAt := j.SubmittedAt.OrSooner(record.Job.SubmittedAt)
	if !j.isDescribed {
		j.describe(record)
	}
	j.SubmittedAt = submittedAt
	j.life = j.life.With(acct.LifeOf(&record.Outcome))
	j.ended = max(j.ended, record.Exit.At)
	return j
}

// Workload is called once, after the last line. With slots it has one host of so many in place of the site's.
func (r *Reader) Workload(slots *int32) (*sim.Workload, error) {
	w := &r.workload
	if len(r.positions) == 0 {
		return nil, fmt.Errorf("%s has no record of a job that ran", w.Source)
	}
	slices.SortStableFunc(r.jobs, func(a, b *job) int {
		return cmp.Or(cmp.Compare(a.SubmittedAt, b.SubmittedAt), cmp.Compare(a.loggedID, b.loggedID))
	})
	known := newDependencies(r.config.CleanPeriod)
	w.Jobs = make([]sim.Job, len(r.jobs))
	for i, j := range r.jobs {
		j.ID = model.JobID(i + 1)
		j.complete(w)
		if !known.bind(j) {
			j.waitForRealStart(w, "Its dependency cannot be replayed, so it waits until it really began")
		}
		known.add(j)
		if slots != nil {
			j.askForAnyHost(w)
		}
		w.Jobs[i] = j.Job
	}
	w.Assumed = []string{"The cluster starts empty, and has only the jobs whose ends are in the log"}
	r.load.furnish(w, slots)
	return w, nil
}
