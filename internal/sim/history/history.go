// Package history makes a workload of what a live cluster has run. It only asks, through the API.
package history

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sim"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Master is the part of an api.Client that is needed, none of which changes anything.
type Master interface {
	Cluster(context.Context) (api.Cluster, error)
	Jobs(context.Context, api.JobQuery, func(api.Entry) error) error
	Hosts(ctx context.Context, names ...string) ([]api.Host, error)
	Resources(ctx context.Context, names ...string) ([]api.Resource, error)
	Labels(context.Context) ([]api.Label, error)
	Reservations(ctx context.Context, names ...string) ([]api.Reservation, error)
}

var everyState = []api.State{
	api.Pending, api.Held, api.Running, api.Suspended, api.Paused, api.Unknown, api.Done, api.Exited,
}

// reader builds one workload.
type reader struct {
	sim.Workload
	master      Master
	since       time.Time
	cleanPeriod time.Duration

	// records has the period's jobs, and those before it that theirs could name.
	records map[model.JobID]*record
	// named has the ones with a name, by user, name and id.
	named []*record
	// looks counts those at named.
	looks int
	// latest is the time of the last thing that happened. Unlike now, it is the same for the same history.
	latest time.Time
	// worked has the hosts that have run a job of the period.
	worked map[string]bool
}

// Fetch returns the jobs that were submitted since a time, and the cluster as it is now.
func Fetch(ctx context.Context, master Master, since time.Time) (*sim.Workload, error) {
	cluster, err := master.Cluster(ctx)
	if err != nil {
		return nil, err
	}
	if cluster.JobsHidden {
		return nil, errors.New("the site hides some users' jobs from you, and a replay without those would mislead; " +
			"ask an administrator to run it")
	}
	r := &reader{
		Workload: sim.Workload{
			Source: "the history of " + cluster.Name, Zone: time.Local,
		}, master: master, since: since,
		cleanPeriod: cluster.CleanPeriod, records: map[model.JobID]*record{}, worked: map[string]bool{},
	}
	query := api.JobQuery{
		JobFilter: api.JobFilter{User: api.AllUsers}, States: everyState, Since: since.Add(-r.cleanPeriod),
		Events: true, Charges: true,
	}
	if err := r.eachJob(ctx, query, r.takeIn); err != nil {
		return nil, err
	}
	if err := r.addReservations(ctx); err != nil {
		return nil, err
	}
	for _, id := range slices.Sorted(maps.Keys(r.records)) {
		r.addJob(r.records[id])
	}
	if !slices.ContainsFunc(r.Jobs, func(j sim.Job) bool { return len(j.Tasks) > 0 }) {
		return nil, fmt.Errorf("no job that was submitted since %s has run", since.Format(time.DateTime))
	} else if err := r.addDependencies(ctx); err != nil {
		return nil, err
	}
	return &r.Workload, r.addCluster(ctx)
}

func (r *reader) eachJob(ctx context.Context, query api.JobQuery, visit func(*api.Job)) error {
	return r.master.Jobs(ctx, query, func(entry api.Entry) error {
		if entry.Job != nil {
			visit(entry.Job)
		}
		return nil
	})
}

func (r *reader) takeIn(j *api.Job) {
	if j.Imported { // its id tells nothing of its place among the others
		if !j.SubmittedAt.Before(r.since) {
			r.LeftOut.Add("It was imported; --acct replays its log", fmt.Sprint("job ", j.ID), max(1, len(j.Indices)))
		}
		return
	}
	id := model.JobID(j.ID)
	if r.records[id] == nil {
		r.records[id] = newRecord(j)
	}
	r.records[id].add(j)
	if last := j.Events[len(j.Events)-1].At; last.After(r.latest) {
		r.latest = last
	}
	if !j.SubmittedAt.Before(r.since) {
		r.worked[j.Run.Host] = true
		for _, part := range j.Run.Parts {
			r.worked[part.Host] = true
		}
	}
}

func (r *reader) addJob(rec *record) {
	job := rec.job
	if job.SubmittedAt < model.TimeOf(r.since) {
		if n := rec.liveAt(r.since); n > 0 {
			r.LeftOut.Add("It was submitted before the period", job.Label, n)
		}
		return
	}
	blanks := map[model.Time]int{}
	for _, e := range rec.elements {
		if e.started != 0 {
			job.Tasks = append(job.Tasks, r.task(e, job.Label))
			continue
		}
		if _, seen := blanks[e.ended]; !seen {
			blanks[e.ended] = len(job.Blanks)
			job.Blanks = append(job.Blanks, sim.Blank{KilledAt: e.ended})
		}
		job.Blanks[blanks[e.ended]].Elements.Add(e.Index)
		if e.ended == 0 {
			r.LeftOut.Add("It is waiting, so its run time is not known", job.Label, 1)
		} else {
			r.LeftOut.Add("It was killed while it waited, so its run time is not known", job.Label, 1)
		}
	}
	slices.SortFunc(job.Tasks, func(a, b sim.Task) int { return int(a.Index) - int(b.Index) })
	job.BeginAt = max(job.BeginAt, rec.releasedAt)
	r.addToReservation(&job, rec)
	r.Jobs = append(r.Jobs, job)
}

func (r *reader) task(e element, label string) sim.Task {
	if e.ended == 0 {
		r.Adjusted.Add("It has not ended, and runs for as long as it had at the history's last event", label, 1)
	} else if e.Exit.Reason != model.EndedByItself {
		r.Adjusted.Add("It was killed or lost, and runs for no longer than it did", label, 1)
	}
	if e.runningSince != 0 {
		e.Run += model.TimeOf(r.latest).Sub(e.runningSince)
	}
	return e.Task
}
