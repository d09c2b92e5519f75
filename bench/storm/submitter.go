package storm

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sys/retry"
	"github.com/scoria-sched/scoria/transport"
)

const maxInFlight = 64

// submitter is a submit host that vouches for the storm's users.
type submitter struct {
	*storm
	link   *transport.Client
	client *api.Client

	mu       sync.Mutex
	accepted []acceptedBatch
}

// acceptedBatch is a batch that the master acknowledged.
type acceptedBatch struct {
	batch
	// ids has one id for an array, and otherwise one for each job.
	ids []api.JobID
}

func newSubmitter(ctx context.Context, s *storm) (*submitter, error) {
	token, err := s.masters.token(ctx, "login")
	if err != nil {
		return nil, err
	}
	link, err := transport.Connect(ctx, s.masters.addresses(), token, s.log())
	if err != nil {
		return nil, err
	}
	return &submitter{storm: s, link: link, client: api.NewClient(link.Dial)}, nil
}

func (s *submitter) close() {
	s.client.Close()
	s.link.Close()
}

// submitAll submits each batch when it is due, without waiting for the one before.
func (s *submitter) submitAll(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxInFlight)
	firstIDs := make([]chan api.JobID, len(s.batches))
	for _, b := range s.batches {
		firstIDs[b.number] = make(chan api.JobID, 1)
		due := s.origin.Add(b.due)
		if !sleepUntil(ctx, due) {
			break
		}
		group.Go(func() error {
			user := userName(b.user)
			jobs := s.requests(b)
			if b.after != nil {
				select {
				case id := <-firstIDs[b.after.number]:
					jobs[0].Dependency = api.Text(fmt.Sprintf("done(%d)", id))
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			receipt, err := s.client.For(user).Submit(ctx, api.Submission{
				Dir: api.Text("/home/" + user), Env: s.environment(user), Jobs: jobs,
			})
			if err != nil {
				return fmt.Errorf("submitting: %w", err)
			}
			firstIDs[b.number] <- receipt.Jobs[0].ID
			s.latencies.submit.record(time.Since(due))
			accepted := acceptedBatch{batch: b}
			for _, job := range receipt.Jobs {
				accepted.ids = append(accepted.ids, job.ID)
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			s.accepted = append(s.accepted, accepted)
			return s.probes.add(accepted)
		})
	}
	return group.Wait()
}

func (s *submitter) anyAccepted() (acceptedBatch, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.accepted) == 0 {
		return acceptedBatch{}, false
	}
	return s.accepted[rand.N(len(s.accepted))], true
}

func sleepUntil(ctx context.Context, t time.Time) bool { return retry.Sleep(ctx, time.Until(t)) }

// flooders is how many listings the flooding user keeps under way.
const flooders = 64

// flood has a ninth user ask for everybody's jobs, again and again, until ctx
// ends. It returns how many entries they were sent.
func (s *submitter) flood(ctx context.Context) int64 {
	var entries atomic.Int64
	var asking sync.WaitGroup
	for range flooders {
		asking.Go(func() {
			for ctx.Err() == nil {
				err := s.client.For("flooder").Jobs(ctx, api.JobQuery{JobFilter: api.JobFilter{User: api.AllUsers}},
					func(api.Entry) error {
						entries.Add(1)
						return nil
					})
				if err != nil { // being refused is part of it
					retry.Sleep(ctx, 10*time.Millisecond)
				}
			}
		})
	}
	asking.Wait()
	return entries.Load()
}
