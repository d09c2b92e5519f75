package forecast

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// When nothing more happens while runs are left, some jobs wait for those, and others would wait in an empty cluster
// too. To tell them apart the world is drained: those runs end, and each job that then starts is done in a moment,
// with all its elements that wait only for room. That takes about one start for each job, however large.

// drainSliceSize is small, so that few elements of an array start before the rest are done.
const drainSliceSize = 16

// instant is how long a run takes in a drain.
var instant = RunTime{time.Second, ByEstimate}

// drain finds what is stuck, unless it has to stop first.
func (w *world) drain(ctx context.Context) {
	w.draining = true
	w.idleSteps = 0
	for _, id := range slices.SortedFunc(maps.Keys(w.processes), model.RunID.Compare) {
		w.end(w.processes[id], model.EndedByItself)
	}
	if w.follow(ctx, drainSliceSize) {
		w.noteStuck()
	}
}

// finishBegun has the arrays that have begun in a drain skip the elements that wait for the same.
func (w *world) finishBegun() {
	for _, id := range slices.Compact(w.begun) {
		w.core.SkipReady(id)
	}
	w.begun = w.begun[:0]
}

func (w *world) noteStuck() {
	var after model.JobID
	for more := true; more; more = after != 0 {
		var page []query.JobView
		page, after = w.core.Query().Jobs(query.JobQuery{}, after, sliceSize)
		for i := range page {
			stuck := page[i].Pending.Clone()
			stuck.Merge(page[i].Held)
			w.jobs[page[i].Job.ID].stuck = stuck
		}
		w.pause()
	}
}
