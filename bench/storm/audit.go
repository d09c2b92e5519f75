package storm

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/scoria-sched/scoria/api"
)

// audit sets the acknowledged jobs against the hosts' records and the master's history.
type audit struct {
	jobs map[api.JobID]*account
	// strays counts starts and outcomes of what nobody submitted.
	strays int
}

// account is about one acknowledged id.
type account struct {
	batch *batch
	// first is the lowest index: 1 in an array, and otherwise 0.
	first    api.Index
	elements []elementCounts
}

// elementCounts counts how often an element was started, and recorded as done.
type elementCounts struct{ started, done int32 }

func newAudit(accepted []acceptedBatch, arrays bool) *audit {
	l := &audit{jobs: map[api.JobID]*account{}}
	for i := range accepted {
		b := &accepted[i]
		for _, id := range b.ids {
			a := &account{batch: &b.batch, elements: make([]elementCounts, b.size/len(b.ids))}
			if arrays {
				a.first = 1
			}
			l.jobs[id] = a
		}
	}
	return l
}

// element returns a throw-away for a stray.
func (l *audit) element(id api.JobID, index api.Index) *elementCounts {
	if a := l.jobs[id]; a != nil && index >= a.first && int(index-a.first) < len(a.elements) {
		return &a.elements[index-a.first]
	}
	l.strays++
	return new(elementCounts)
}

// readHistory asks the master for every acknowledged id.
func (l *audit) readHistory(ctx context.Context, client *api.Client) error {
	refs := make([]api.JobRef, 0, len(l.jobs))
	for _, id := range slices.Sorted(maps.Keys(l.jobs)) {
		refs = append(refs, api.JobRef{ID: id})
	}
	for some := range slices.Chunk(refs, 5000) {
		query := api.JobQuery{JobFilter: api.JobFilter{Jobs: some}, States: []api.State{api.Done}}
		err := client.Jobs(ctx, query, func(e api.Entry) error {
			if e.Job != nil && len(e.Job.Indices) == 0 {
				l.element(e.Job.ID, 0).done++
			} else if e.Job != nil {
				for _, index := range e.Job.Indices {
					l.element(e.Job.ID, index).done++
				}
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("reading history: %w", err)
		}
	}
	return nil
}

// faults counts as lost every job of the workload that was not both started and
// recorded as done, so also one whose id was given out twice.
func (l *audit) faults(jobs int) (lost, repeated int) {
	lost, repeated = jobs, l.strays
	for _, a := range l.jobs {
		for _, e := range a.elements {
			if e.started > 0 && e.done > 0 {
				lost--
			}
			if e.started > 1 || e.done > 1 {
				repeated++
			}
		}
	}
	return lost, repeated
}
