package agent

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/transport"
)

type session struct {
	*agent
	link     *transport.MasterSession
	executor Executor
	gate     *gate
	outbox   *outbox

	// measuring keeps loads in order. Measured is the last without what elims have said,
	// and told the last that was sent.
	measuring      sync.Mutex
	measured, told model.Load
}

// session returns why it ended. It attaches to the executor only once the master
// has opened the session, so that the first update is newer than any order of
// an earlier one.
func (a *agent) session(ctx context.Context, client *transport.Client) error {
	link, err := client.OpenSession(ctx)
	if err != nil {
		return err
	}
	executor, err := a.Attach(ctx, client.Identity().Host)
	if err != nil {
		link.Close("the host cannot run jobs: " + err.Error())
		return err
	}
	s := &session{agent: a, link: link, executor: executor}
	s.outbox = newOutbox(func(u model.Update) {
		if len(u.Reports) > 0 {
			u.Successors = s.gate.successors()
		}
		if err := link.Send(u); err != nil {
			link.Close(err.Error()) // and obey returns it
		}
	})
	s.gate = newGate(executor.Execute, func(reports []model.Report) { s.outbox.add(model.Update{Reports: reports}) })
	defer s.gate.close()
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return s.report(running, group) })
	group.Go(func() error { return s.obey(client.Identity().Host) })
	group.Go(func() error {
		<-running.Done()
		if ctx.Err() != nil {
			link.Close("the agent is stopping")
		}
		link.Close(context.Cause(running).Error())
		return executor.Close()
	})
	return group.Wait()
}

func (s *session) report(ctx context.Context, group *errgroup.Group) error {
	news, err := s.executor.News()
	if err != nil {
		return fmt.Errorf("lost the supervisor: %w", err)
	}
	host := s.Host
	host.Journal = s.executor.Journal()
	if s.GPUs != nil {
		s.GPUs.describe(ctx, &host)
	}
	if s.Measure != nil {
		s.measured = s.Measure()
		s.told = s.elims.addTo(s.measured)
		news.Load = new(s.told)
	}
	news.Host = &host
	s.gate.open(news.Reports)
	s.outbox.open(news)
	group.Go(func() error { return s.outbox.run(ctx) })
	if s.Measure != nil {
		group.Go(func() error { return s.watchLoad(ctx, host) })
	}
	for {
		if news, err = s.executor.News(); err == nil {
			err = s.takeNews(news)
		}
		if err != nil {
			return fmt.Errorf("lost the supervisor: %w", err)
		}
	}
}

func (s *session) takeNews(news model.Update) error {
	isStocked, err := s.gate.observe(news.Reports)
	s.outbox.setStocked(isStocked)
	s.passOn(news)
	return err
}

// passOn sends the free memory along with news of what jobs use. The master sets the one against the other,
// and would promise memory twice if it had only one of them fresh.
func (s *session) passOn(news model.Update) {
	const noticeable = 16 * model.MB
	if s.Measure != nil && slices.ContainsFunc(news.Reports, func(r model.Report) bool {
		return r.Usage.MaxMemory >= noticeable
	}) {
		s.sendWithLoad(news, measureMemory)
	} else {
		s.outbox.add(news)
	}
}

// sendWithLoad adds the load to an update if, once measure has had it, that is news.
func (s *session) sendWithLoad(update model.Update, measure func(*model.Load)) {
	s.measuring.Lock()
	defer s.measuring.Unlock()
	measure(&s.measured)
	if load := s.elims.addTo(s.measured); !reflect.DeepEqual(load, s.told) {
		s.told = load
		update.Load = &load
	}
	s.outbox.add(update)
}

// watchLoad ends the session if the host no longer has the GPUs that it has joined with.
func (s *session) watchLoad(ctx context.Context, host model.Host) error {
	// An elim may print as fast as it likes.
	const every, leastGap = 5 * time.Second, 200 * time.Millisecond
	measurements := time.Tick(every)
	for {
		select {
		case <-measurements:
			if s.GPUs != nil && s.GPUs.describe(ctx, &host) {
				return errors.New("the host's GPUs have changed")
			}
			s.sendWithLoad(model.Update{}, func(load *model.Load) { *load = s.Measure() })
		case <-s.elims.changed.Ready():
			time.Sleep(leastGap)
			s.sendWithLoad(model.Update{}, func(*model.Load) {})
		case <-ctx.Done():
			return nil
		}
	}
}

func (s *session) obey(host model.HostName) error {
	for {
		d, err := s.link.Receive()
		if err != nil {
			return err
		}
		if d.Settings != nil && s.Measure != nil {
			s.elims.configure(host, d.Settings)
		}
		if d.Settings != nil && s.Joined != nil {
			s.Joined(host, *d.Settings)
		}
		if d.Settings != nil || len(d.Orders) > 0 {
			s.outbox.expect(d.Orders)
			err = s.gate.obey(d)
		}
		if safe := s.outbox.takeRecorded(d.Recorded); err == nil && len(safe) > 0 {
			err = s.executor.Forget(safe)
		}
		if err != nil {
			return fmt.Errorf("lost the supervisor: %w", err)
		}
	}
}
