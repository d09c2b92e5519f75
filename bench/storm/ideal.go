package storm

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"time"

	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/conf"
	"github.com/scoria-sched/scoria/internal/sys/hook"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// ideal runs the workload with no latency at all: the real core, in virtual time.
type ideal struct {
	*workload
	core *scheduler.Cluster
	now  time.Duration
	ends btree.Map[time.Duration, []model.Order]
	// hosts go by their sessions.
	hosts map[model.SessionID]model.HostName
	// spans are kept only of a mixed workload, whose ideal is not simply to be full.
	spans []span
}

const idealOrigin = model.Time(time.Hour)

func (w *workload) setAgainstIdeal(dir string, r *Result) error {
	source, err := conf.Open(filepath.Join(dir, "conf"))
	if err != nil {
		return err
	}
	parsed := source.Parse(idealOrigin.Std(), new(hook.Directory))
	if parsed.Config == nil {
		return fmt.Errorf("the storm's configuration: %v", parsed.Problems)
	}
	run := ideal{workload: w, core: scheduler.New(), hosts: map[model.SessionID]model.HostName{}}
	run.core.Advance(idealOrigin)
	run.core.Configure(parsed.Config)
	if err = run.furnish(); err == nil {
		err = run.play()
	}
	full, _ := w.fullAt()
	r.IdealMakespan = run.now.Seconds()
	r.IdealUtilisation = utilisation(run.spans, w.totalSlots(), full)
	return err
}

// furnish makes one host of all the slots, unless it matters where a job goes.
func (r *ideal) furnish() (err error) {
	if !r.Mixed {
		r.hosts[1] = "all"
		return r.core.Join(1, model.Host{Name: "all", Slots: int32(r.totalSlots())}, nil)
	}
	for i := range r.slots {
		h := r.machine(i)
		session := model.SessionID(1 + i)
		r.hosts[session] = h.Name
		err = errors.Join(err, r.core.Join(session, h, nil))
		r.core.Observe(h.Name, &model.Load{FreeMemory: h.Memory}, nil)
	}
	for i := range licences {
		err = errors.Join(err, r.core.Resources().CreateConsumable(model.Consumable{
			Name: licenceName(i), Total: model.Amount(r.licenceCount()) * model.One,
		}))
	}
	return err
}

func (r *ideal) play() error {
	for waiting := r.batches; len(waiting) > 0 || r.ends.Len() > 0; {
		if end, _, running := r.ends.Min(); running && (len(waiting) == 0 || end < waiting[0].due) {
			r.now = end
		} else {
			r.now = waiting[0].due
		}
		r.core.Advance(idealOrigin.Add(r.now))
		ended, _ := r.ends.Delete(r.now)
		for _, order := range ended {
			r.core.Report(r.hosts[order.Session], []model.Report{
				{Run: order.Run, Exit: model.Exit{At: idealOrigin.Add(r.now)}},
			})
		}
		for ; len(waiting) > 0 && waiting[0].due == r.now; waiting = waiting[1:] {
			if err := r.submit(&waiting[0]); err != nil {
				return err
			}
		}
		r.core.Schedule(math.MaxInt)
		_, orders := r.core.Take()
		for _, order := range orders {
			// Batches went in in order, so a job's id tells its batch.
			b := &r.batches[order.Run.Job-1]
			run := r.draw(b.number, int(order.Run.Index))
			others, _ := r.ends.Get(r.now + run)
			r.ends.Set(r.now+run, append(others, order))
			if r.Mixed {
				r.spans = append(r.spans, span{batch: b, start: r.now, run: run})
			}
		}
	}
	return nil
}

func (b *batch) elements() (all model.IndexSet) {
	all.AddRange(1, model.Index(b.size), 1)
	return all
}

func (r *ideal) submit(b *batch) (err error) {
	job := &model.Job{MinSlots: int32(b.width()), MaxSlots: int32(b.width()), Array: &model.Array{}}
	if b.slots > 0 {
		job.Request = &model.Request{Resources: b.requirement(), Unit: model.MB}
	}
	n := scheduler.NewJob{Job: job, Elements: b.elements(), Queues: []model.QueueName{model.QueueName(b.queue)}}
	s := scheduler.Submission{User: model.UserName(userName(b.user))}
	if b.after != nil {
		id := model.JobID(b.after.number + 1)
		s.Lookup.Ends = map[model.JobID]*model.Ends{id: {Done: b.after.elements()}} // in case it is no longer live
		if n.After, err = depend.Parse(fmt.Sprintf("done(%d)", id)); err != nil {
			return err
		}
	}
	s.Jobs = []scheduler.NewJob{n}
	_, err = r.core.Submit(s)
	return err
}
