package jobs

import (
	"context"
	"fmt"
	"io"
	"net"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/pipeline"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

var errCutShort = api.Errorf(api.Unavailable, "The wait was cut short")

// Await returns a job once it has reached a milestone.
func (s *Service) Await(
	ctx context.Context, caller service.Caller, id api.JobID, until api.Milestone,
) (*api.Job, error) {
	// Watching begins before looking, so no change can fall between the two.
	changed, stop := s.watchers.watch(model.JobID(id))
	defer stop()
	for {
		// On a goroutine of its own, since a listing needs a large stack, which would be kept throughout the wait.
		var job *api.Job
		var look errgroup.Group
		look.Go(func() (err error) {
			job, err = s.jobAt(ctx, caller, id, until)
			return err
		})
		if err := look.Wait(); err != nil || job != nil {
			return job, err
		}
		if err := awaitChange(ctx, changed); err != nil {
			return nil, err
		}
	}
}

// jobAt returns nil for a job that has yet to reach the milestone.
func (s *Service) jobAt(
	ctx context.Context, caller service.Caller, id api.JobID, until api.Milestone,
) (job *api.Job, _ error) {
	q := api.JobQuery{JobFilter: api.JobFilter{Jobs: []api.JobRef{{ID: id}}}}
	err := s.listing.Jobs(ctx, caller, q, func(e api.Entry) error {
		switch {
		case e.Job == nil:
			return api.Errorf(api.NoSuchJob, "No matching job found")
		case e.Job.Array != "":
			return api.Errorf(api.BadRequest, "A job array cannot be waited for")
		case e.Job.State.Finished() || until == api.Dispatched && e.Job.Run.Host != "":
			job = new(*e.Job)
		}
		return nil
	})
	return job, err
}

// awaitChange lets the caller's other waits have their turns meanwhile.
func awaitChange(ctx context.Context, changed <-chan struct{}) error {
	err := throttle.Wait(ctx, func() {
		select {
		case <-changed:
		case <-ctx.Done():
		}
	})
	if ctx.Err() != nil {
		return errCutShort
	}
	return err
}

// Observe wakes those who wait for a job that a round moved from one state to another.
func (s *Service) Observe(r *pipeline.Released) {
	w := &s.watchers
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.byJob) == 0 {
		return
	}
	for i := range r.Records {
		switch e := r.Records[i].Event.(type) {
		case model.RunAssigned:
			w.wake(e.Run.Job)
		case model.RunStarted:
			w.wake(e.Run.Job)
		case model.RunEnded:
			w.wake(e.Run.Job)
		case model.RunRequeued:
			w.wake(e.Run.Job)
		case model.RunRevoked:
			w.wake(e.Run.Job)
		case model.PartReported:
			if e.Part.Ended {
				w.wake(e.Run.Job)
			}
		case model.JobControlled:
			w.wake(e.Job)
		case model.JobsControlled:
			for _, id := range e.Jobs {
				w.wake(id)
			}
		}
	}
}

type watchers struct {
	mu    sync.Mutex
	byJob map[model.JobID]map[chan struct{}]bool
}

func (w *watchers) watch(id model.JobID) (changed <-chan struct{}, stop func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byJob == nil {
		w.byJob = map[model.JobID]map[chan struct{}]bool{}
	}
	if w.byJob[id] == nil {
		w.byJob[id] = map[chan struct{}]bool{}
	}
	signal := make(chan struct{}, 1)
	w.byJob[id][signal] = true
	return signal, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.byJob[id], signal)
		if len(w.byJob[id]) == 0 {
			delete(w.byJob, id)
		}
	}
}

func (w *watchers) wake(id model.JobID) {
	for signal := range w.byJob[id] {
		select {
		case signal <- struct{}{}:
		default:
		}
	}
}

// OpenChannel returns a stream to a run. The master only brings two of one user's
// processes together, and keeps nothing of what they say.
func (s *Service) OpenChannel(ctx context.Context, caller service.Caller, in api.Channel) (io.ReadWriteCloser, error) {
	var run model.RunID
	if _, err := fmt.Sscanf(in.Run, "%d.%d.%d", &run.Job, &run.Index, &run.Attempt); err != nil {
		return nil, api.Errorf(api.BadRequest, "%.40q is not a run, which is written JOB.INDEX.ATTEMPT", in.Run)
	}
	if in.To == api.ToTail && in.Accept {
		return s.meetForTail(ctx, caller, run, true)
	}
	hidden, err := s.listing.Hidden(ctx, caller, []model.JobID{run.Job})
	if err != nil {
		return nil, err
	} else if hidden[run.Job] {
		return nil, api.Errorf(api.NoSuchJob, "Job <%d> is not running", run.Job)
	}
	changed, stop := s.watchers.watch(run.Job)
	defer stop()
	for {
		host, err := service.Ask(ctx, s.core, func(c *scheduler.Cluster) (model.HostName, error) {
			switch user := model.UserName(caller.User); {
			case in.To == api.ToTasks:
				return c.PartIsLive(user, run, model.HostName(in.Host))
			case in.To == api.ToOutput && !in.Accept:
				return "", c.Peek(user, run)
			case in.To == api.ToOutput || in.To == api.ToCommand:
				return "", c.RunIsLive(user, run)
			}
			return "", api.Errorf(api.BadRequest, "A channel cannot lead to %.40q", in.To)
		})
		if err != nil {
			return nil, err
		}
		at := channelKey{run, in.To, host, caller.User}
		if stream := s.channels.connect(ctx, at, in.Accept, changed); stream != nil {
			return stream, nil
		} else if ctx.Err() != nil {
			return nil, errCutShort
		}
	}
}

type channelKey struct {
	run  model.RunID
	to   api.Party
	host model.HostName
	user string
}

// channels has a rendezvous for each channel at which one side waits for the other.
type channels struct {
	mu    sync.Mutex
	byKey map[channelKey]*rendezvous
}

type rendezvous struct {
	present int
	calls   chan net.Conn
}

// connect returns nil if ctx ends or there is a change before the other side comes.
func (m *channels) connect(ctx context.Context, at channelKey, accept bool, changed <-chan struct{}) net.Conn {
	calls := m.count(at, +1)
	defer m.count(at, -1)
	own, other := net.Pipe()
	var incoming, outgoing chan net.Conn
	if accept {
		incoming = calls
	} else {
		outgoing = calls
	}
	select {
	case own = <-incoming:
		return own
	case outgoing <- other:
		return own
	case <-changed:
	case <-ctx.Done():
	}
	return nil
}

func (m *channels) count(at channelKey, sign int) chan net.Conn {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byKey == nil {
		m.byKey = map[channelKey]*rendezvous{}
	}
	if m.byKey[at] == nil {
		m.byKey[at] = &rendezvous{calls: make(chan net.Conn)}
	}
	here := m.byKey[at]
	here.present += sign
	if here.present == 0 {
		delete(m.byKey, at)
	}
	return here.calls
}
