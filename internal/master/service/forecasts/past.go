package forecasts

import (
	"slices"
	"sync"
	"time"

	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/internal/sim/forecast"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// A new master reads the latest finished jobs when it is first asked, up to so many of them or of their elements.
const recalledJobs, recalledElements = 5000, 100_000

// past has the run times of this term as they come, and reads earlier ones from history.
type past struct {
	*forecast.RunTimes
	store service.Store
	began model.Time
	// recallOnce is recallJobs.
	recallOnce func() error
}

func newPast(store service.Store) *past {
	p := &past{RunTimes: forecast.NewRunTimes(), store: store, began: model.TimeOf(time.Now())}
	p.recallOnce = sync.OnceValue(p.recallJobs)
	return p
}

func (p *past) recallJobs() error {
	renumbered, _, err := service.Renumbered(p.store)
	if err != nil {
		return err
	}
	var latest []model.Outcome
	elements := 0
	err = p.store.Finished(0, renumbered, func(t model.Totals) bool {
		latest = append(latest, t.Last)
		elements += min(t.Done+t.Exited, mostNear)
		return len(latest) < recalledJobs && elements < recalledElements
	})
	for i := 0; i < len(latest) && err == nil; i++ {
		if o := latest[i]; o.Job.Array != nil {
			err = p.recallNear(o.Job.ID, o.Unstarted.Min())
		} else {
			err = p.recall(latest[i : i+1])
		}
	}
	return err
}

// recallArrays is for those that had begun before this term, and of which no element has ended in it.
func (p *past) recallArrays(live []model.JobState) error {
	left := recalledElements / mostNear
	for i := 0; i < len(live) && left > 0; i++ {
		id, ends := live[i].Job.ID, live[i].Ends
		if ends == nil || ends.Done.Empty() || p.KnowsArray(id) {
			continue
		}
		left--
		if err := p.recallNear(id, ends.Done.Max()); err != nil {
			return err
		}
	}
	return nil
}

// mostNear is how many outcomes history gives for the sake of one.
const mostNear = 1024

func (p *past) recallNear(job model.JobID, index model.Index) error {
	return p.store.History(job, index, index, func(near []*model.Outcome) error {
		return p.recall(convert.Each(near, func(o *model.Outcome) model.Outcome { return *o }))
	})
}

func (p *past) recall(outcomes []model.Outcome) error {
	p.Recall(slices.DeleteFunc(outcomes, func(o model.Outcome) bool { return o.Exit.At >= p.began }))
	return nil
}
