package sim

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/conf"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// patience is how long a replay goes on while no job comes, runs or is due to begin. Any window opens within it.
const patience = 8 * 24 * time.Hour

// horizon keeps well clear of the end of model.Time.
var horizon = model.TimeOf(time.Date(2200, time.January, 1, 0, 0, 0, 0, time.UTC))

// replay is the world around one core.
type replay struct {
	Setup
	workload   *Workload
	core       *scheduler.Cluster
	now        model.Time
	eventQueue eventQueue

	users
	agents
	usageLog
	reservations
	// forecasts is nil unless they are tried.
	forecasts *forecasts
	machines  map[model.InstanceID]*machine
	// problems are the configuration's, each once.
	problems []string

	// reconfigureAt is when a time switch may next turn, and busyUntil the latest time at which
	// a job is known to do anything.
	reconfigureAt, busyUntil model.Time
}

// Replay runs a workload until each job has ended, or never will.
func Replay(ctx context.Context, w *Workload, setup Setup) (*Result, error) {
	if len(w.Jobs) == 0 {
		return nil, errors.New("there is no job to replay")
	}
	r := &replay{
		Setup: setup, workload: w, core: scheduler.New(), now: w.Jobs[0].SubmittedAt, eventQueue: newEventQueue(),
		users: newUsers(w), usageLog: newUsageLog(), machines: map[model.InstanceID]*machine{},
		agents: agents{sessions: map[model.SessionID]model.HostName{}, processes: map[model.RunID]*process{}},
	}
	if setup.TryForecasts {
		r.forecasts = newForecasts()
	}
	r.core.Advance(r.now)
	r.core.SetZone(w.Zone)
	if err := r.reconfigure(); err != nil {
		return nil, err
	} else if err := r.furnish(); err != nil {
		return nil, err
	}
	for more := true; more; more = r.advance() {
		if err := errors.Join(ctx.Err(), r.step(ctx)); err != nil {
			return nil, err
		}
	}
	r.explainStuck()
	neverResumed, _ := r.core.Query().Accrued(nil, r.core.Query().BusyHosts(), math.MaxInt)
	r.charge(neverResumed)
	return r.result(), nil
}

// step does all that is due before the core decides, so that nothing depends on the order of what happens at once.
func (r *replay) step(ctx context.Context) error {
	if r.now > horizon {
		return fmt.Errorf("the jobs would go on past the year %d; give them more slots", horizon.Std().UTC().Year())
	}
	if r.now == r.reconfigureAt {
		if err := r.reconfigure(); err != nil {
			return err
		}
	}
	r.eventQueue.doDue(r.now)
	r.deliver()
	made := r.made
	if err := r.submitDue(); err != nil {
		return err
	}
	r.useTried()
	r.settle()
	return r.forecasts.make(ctx, r.core, r.submissions[made:r.made])
}

// settle lets the core decide all that it will at this time.
func (r *replay) settle() {
	for more := true; more; {
		more = r.core.Schedule(math.MaxInt)
		more = r.deliver() || more
	}
}

// advance goes to the next time at which anything happens, and reports whether a job could still come of that.
func (r *replay) advance() bool {
	next := r.eventQueue.next().OrSooner(r.nextArrival()).OrSooner(r.core.Deadline()).OrSooner(r.reconfigureAt)
	if next == 0 || r.nextArrival() == 0 && (r.core.LiveCount() == 0 || next > r.busyUntil.Add(patience)) {
		return false
	}
	r.now = next
	r.core.Advance(next)
	return true
}

func (r *replay) expect(at model.Time) { r.busyUntil = max(r.busyUntil, at) }

// deliver passes on what the core has decided, as the master does, and reports whether there was anything.
func (r *replay) deliver() (some bool) {
	for ; r.core.Untaken() > 0; some = true {
		round, orders := r.core.Take()
		r.provide(round.Records)
		r.forecasts.learn(round.Outcomes)
		r.charge(round.Interim)
		r.charge(round.Outcomes)
		for i := range round.Outcomes {
			r.conclude(&round.Outcomes[i])
		}
		for i := range orders {
			r.obey(&orders[i])
		}
	}
	return some
}

// Setup is what is tried on a workload.
type Setup struct {
	// Name is what the Result calls it.
	Name      string
	Source    *conf.Source
	Directory conf.Directory
	// BootTime is how long a pool's machine takes to join.
	BootTime time.Duration
	// TryForecasts has each job's start forecast when it is submitted.
	TryForecasts bool
	// Reservations, if set, returns those that are tried beside the workload's. Sizes in them go by the configuration.
	Reservations func(*model.Config) ([]model.NewReservation, error)
}

// reconfigure puts in force what the files say now, by their time switches.
func (r *replay) reconfigure() error {
	parsed := r.Source.Parse(r.now.Std().In(r.workload.Zone), r.Directory)
	for _, problem := range parsed.Problems {
		r.noteProblem(problem.String())
	}
	if parsed.Config == nil {
		return fmt.Errorf("the configuration in %s has errors:\n%s", r.Name, strings.Join(r.problems, "\n"))
	}
	for _, pool := range parsed.Config.HostPools {
		if r.BootTime > pool.BootTimeout {
			r.noteProblem(fmt.Sprintf(
				"warning: no host of pool %s can join: its BOOT_TIMEOUT is %v, and the boot time %v", pool.Name,
				pool.BootTimeout, r.BootTime))
		}
	}
	r.core.Configure(parsed.Config)
	r.reconfigureAt = parsed.Until
	r.countSlots()
	return nil
}

func (r *replay) noteProblem(text string) {
	if !slices.Contains(r.problems, text) {
		r.problems = append(r.problems, text)
	}
}

// furnish gives the cluster its hosts, and what administrators have made live.
// The core refuses a name that the configuration declares, whose word then stands.
func (r *replay) furnish() error {
	for _, live := range r.workload.Consumables {
		_ = r.core.Resources().CreateConsumable(live)
	}
	for _, h := range r.workload.Hosts {
		if err := r.join(h); err != nil {
			return fmt.Errorf("host %s: %w", h.Name, err)
		}
	}
	for _, label := range r.workload.Labels {
		_ = r.core.Resources().AddLabel(label.Name, label.Exclusive)
		for _, host := range label.Hosts {
			// This cluster may lack the host.
			_ = r.core.Resources().LabelHosts(label.Name, []model.HostName{host}, true)
		}
	}
	r.core.ExpectHosts()
	r.countSlots()
	return r.reserve()
}
