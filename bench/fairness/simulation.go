package fairness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// epoch is when every scenario begins. All other times count from it.
var epoch = model.TimeOf(time.Date(2001, time.January, 1, 0, 0, 0, 0, time.UTC))

const (
	never time.Duration = math.MaxInt64
	// sampleEvery spaces out the reports of CPU time, on which LSF's formula feeds.
	sampleEvery = 10 * minute
)

// history is what the users and the hosts saw of a scenario.
type history struct {
	scenario
	jobs []*job
	runs []*run
}

type job struct {
	*stream
	needs time.Duration
	// started is of its first run, or never.
	submitted, started time.Duration
}

type run struct {
	*job
	id   model.RunID
	host model.HostName
	// until is when it has ended, or is to end. why is the reason that it gives then.
	since, until time.Duration
	why          model.EndReason
}

// simulation is the users and the hosts around one core. Hosts obey at once, and never fail.
type simulation struct {
	history
	core *scheduler.Cluster
	now  time.Duration
	// agenda is in order of time, and then of addition.
	agenda []event
	// Each stream draws its own run times, so that they do not depend on the policy.
	random  map[*stream]*rand.Rand
	byID    map[model.JobID]*job
	running map[model.RunID]*run
	staged  map[model.HostName][]model.Order
	err     error
}

type event struct {
	at time.Duration
	do func()
}

func simulate(ctx context.Context, sc scenario, seed uint64) (*history, error) {
	s := &simulation{
		history: history{scenario: sc.withDefaults()}, core: scheduler.New(),
		random: map[*stream]*rand.Rand{}, byID: map[model.JobID]*job{}, running: map[model.RunID]*run{},
		staged: map[model.HostName][]model.Order{},
	}
	if err := s.buildCluster(); err != nil {
		return nil, err
	}
	for i := range s.streams {
		st := &s.streams[i]
		s.random[st] = rand.New(rand.NewPCG(seed, uint64(i)))
		s.at(st.from, func() { s.open(st) })
	}
	s.at(sampleEvery, s.sample)
	for ; s.now < s.lasts && s.err == nil; s.now = s.next() {
		s.step()
		s.err = cmp.Or(s.err, ctx.Err())
	}
	return &s.history, s.err
}

func hostName(session model.SessionID) model.HostName {
	return model.HostName(fmt.Sprintf("h%03d", session))
}

func (s *simulation) buildCluster() error {
	config, err := s.config()
	if err != nil {
		return err
	}
	s.core.Advance(epoch)
	s.core.Configure(config)
	for _, name := range slices.Sorted(maps.Keys(s.licences)) {
		licence := model.Consumable{Name: name, Total: model.Amount(s.licences[name]) * model.One}
		if err := s.core.Resources().CreateConsumable(licence); err != nil {
			return err
		}
	}
	for i := range s.hosts {
		session := model.SessionID(i + 1)
		host := model.Host{
			Name: hostName(session), Slots: int32(s.hostSlots), CPUs: int32(s.hostSlots), GPUs: int32(s.hostGPUs),
			Memory: hostMemoryGB * 1024 * model.MB,
		}
		if err := s.core.Join(session, host, nil); err != nil {
			return err
		}
		s.core.Observe(host.Name, &model.Load{FreeMemory: host.Memory}, nil)
	}
	s.core.ExpectHosts()
	return nil
}

func (s *simulation) at(when time.Duration, do func()) {
	place := sort.Search(len(s.agenda), func(i int) bool { return s.agenda[i].at > when })
	s.agenda = slices.Insert(s.agenda, place, event{when, do})
}

// next returns when anything happens next. The agenda is never empty, since it has the next sample.
func (s *simulation) next() time.Duration {
	return epoch.Add(s.agenda[0].at).OrSooner(s.core.Deadline()).Sub(epoch)
}

// step does all that is due, and has the core decide until it has nothing more to say.
func (s *simulation) step() {
	s.core.Advance(epoch.Add(s.now))
	for s.agenda[0].at <= s.now {
		due := s.agenda[0]
		s.agenda = s.agenda[1:]
		due.do()
	}
	for s.core.Schedule(math.MaxInt) || s.core.Untaken() > 0 {
		_, orders := s.core.Take()
		for i := range orders {
			s.obey(&orders[i])
		}
	}
}

// open submits a stream's first jobs.
func (s *simulation) open(st *stream) {
	if st.every != 0 {
		s.submit(st)
		s.at(s.now+st.every, func() { s.open(st) })
		return
	}
	for range cmp.Or(st.keeps, 2*s.capacity(slots)+1) {
		s.submit(st)
	}
}

func (s *simulation) submit(st *stream) {
	receipt, err := s.core.Submit(scheduler.Submission{User: st.user, Jobs: []scheduler.NewJob{{
		Job: st.newJob(s.core.Config()), Elements: model.Indices(0),
		Queues: []model.QueueName{cmp.Or(st.queue, "normal")},
	}}})
	if err != nil {
		s.err = fmt.Errorf("a job of %s was refused: %w", st.user, err)
		return
	}
	j := &job{stream: st, needs: st.drawLength(s.random[st]), submitted: s.now, started: never}
	s.jobs = append(s.jobs, j)
	s.byID[receipt.First] = j
}

// tamper runs the owner's commands on a job. A refusal is a fair answer to any of them.
func (s *simulation) tamper(r *run) {
	for _, command := range r.then {
		err := command(s.core, model.Actor{User: r.user}, model.Target{Job: r.id.Job})
		if _, refused := errors.AsType[*api.Error](err); !refused {
			s.err = cmp.Or(s.err, err)
		}
	}
}
