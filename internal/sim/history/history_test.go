package history_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sim"
	"github.com/scoria-sched/scoria/internal/sim/history"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// at counts seconds from the period's beginning.
func at(second int) time.Time { return time.Unix(1e9+int64(second), 0) }

// master has a CLEAN_PERIOD of 100 s.
type master struct {
	jobs         []api.Job
	hosts        []api.Host
	reservations []api.Reservation
	broken       error
}

func (master) Cluster(context.Context) (api.Cluster, error) {
	return api.Cluster{CleanPeriod: 100 * time.Second}, nil
}
func (m master) Hosts(context.Context, ...string) ([]api.Host, error)       { return m.hosts, nil }
func (master) Resources(context.Context, ...string) ([]api.Resource, error) { return nil, nil }
func (master) Labels(context.Context) ([]api.Label, error)                  { return nil, nil }

func (m master) Reservations(context.Context, ...string) ([]api.Reservation, error) {
	return m.reservations, nil
}

func (m master) Jobs(_ context.Context, q api.JobQuery, visit func(api.Entry) error) (err error) {
	for _, j := range m.jobs {
		named := slices.ContainsFunc(q.Jobs, func(ref api.JobRef) bool { return ref.ID == j.ID })
		if named || len(q.Jobs) == 0 && (!j.State.Finished() || !j.End.At.Before(q.Since)) {
			err = errors.Join(err, visit(api.Entry{Job: &j}))
		}
	}
	return errors.Join(err, m.broken)
}

var states = map[api.EventKind]api.State{
	api.EventSubmitted: api.Pending, api.EventHeld: api.Held, api.EventReleased: api.Pending,
	api.EventDispatched: api.Running,
	api.EventSuspended:  api.Suspended, api.EventResumed: api.Running, api.EventRequeued: api.Pending,
	api.EventEnded: api.Done,
}

// job is given its events, each a kind and a time.
func job(id api.JobID, name, dependency, events string) api.Job {
	j := api.Job{ID: id, User: "ana", Name: api.Text(name), Dependency: api.Text(dependency)}
	for event := range strings.SplitSeq(events, ",") {
		var kind api.EventKind
		var second int
		if _, err := fmt.Sscan(event, &kind, &second); err != nil {
			panic(err)
		}
		j.State = states[kind]
		j.Events = append(j.Events, api.Event{At: at(second), Kind: kind, State: states[kind]})
		switch kind {
		case api.EventDispatched:
			j.Run = api.Run{Attempt: j.Run.Attempt + 1, Host: "busy"}
		case api.EventEnded:
			j.End.At = at(second)
		}
	}
	j.SubmittedAt = j.Events[0].At
	return j
}

func fetch(t *testing.T, m master) *sim.Workload {
	w, err := history.Fetch(t.Context(), m, at(0))
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func check(t *testing.T, w *sim.Workload, want ...string) {
	t.Helper()
	var got []string
	for _, j := range w.Jobs {
		line := j.Label
		for _, task := range j.Tasks {
			line += fmt.Sprint(" runs ", task.Run)
		}
		if j.BeginAt != 0 {
			line += fmt.Sprint(" from ", j.BeginAt.Sub(model.TimeOf(at(0))))
		}
		if j.After != nil {
			line += fmt.Sprint(" after ", j.Named[j.After.Refs()[0]])
		}
		got = append(got, line)
	}
	for _, cause := range append(w.LeftOut.List(), w.Adjusted.List()...) {
		got = append(got, fmt.Sprint(cause.Examples, " ", cause.Text))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestARunTimeIsThatOfTheLastAttemptWithoutItsPauses(t *testing.T) {
	lost := job(8, "", "", "submitted 8, dispatched 8, ended 12")
	lost.State = api.Exited
	lost.End.Reason = api.Lost
	check(t, fetch(t, master{jobs: []api.Job{
		job(1, "", "", "submitted -5, dispatched -5, ended 5"),
		job(2, "", "", "submitted 1, dispatched 10, suspended 12, resumed 50, ended 53"),
		job(3, "", "", "submitted 2, dispatched 10, requeued 30, dispatched 40, ended 47"),
		job(4, "", "", "submitted 3, held 3, released 20, dispatched 30, ended 31"),
		job(5, "", "", "submitted 4, dispatched 44"),
		job(6, "", "", "submitted 5"),
		job(7, "", "", "submitted 6, ended 9"),
		lost,
	}}),
		"job 2 runs 5s", "job 3 runs 7s", "job 4 runs 1s from 20s", "job 5 runs 9s", "job 6", "job 7", "job 8 runs 4s",
		"[job 6] It is waiting, so its run time is not known",
		"[job 7] It was killed while it waited, so its run time is not known",
		"[job 1] It was submitted before the period",
		"[job 5] It has not ended, and runs for as long as it had at the history's last event",
		"[job 8] It was killed or lost, and runs for no longer than it did",
	)
}

func TestADependencyIsOnTheJobsThatItWasOn(t *testing.T) {
	others := job(6, "build", "", "submitted 2, dispatched 2, ended 3")
	others.User = "bo"
	w := fetch(t, master{jobs: []api.Job{
		job(1, "build", "", "submitted -900, dispatched -900, ended -800"),
		job(3, "build", "", "submitted -60, dispatched -60, ended -50"),
		job(4, "long", "", "submitted -40, dispatched -40, ended 30"),
		job(5, "build", "", "submitted 1, dispatched 1, ended 2"),
		others,
		job(7, "", "done(build)", "submitted 3, dispatched 3, ended 4"),
		job(8, "", "done(1)", "submitted 4, dispatched 4, ended 5"),
		job(9, "", "done(long)", "submitted 5, dispatched 30, ended 31"),
		job(10, "", "done(2)", "submitted 6, dispatched 7, ended 8"),
		job(11, "build", "", "submitted 7, dispatched 7, ended 8"),
		job(12, "", `done("bu*")`, "submitted 105, dispatched 105, ended 106"),
	}})
	check(t, w,
		"job 5 runs 1s", "job 6 runs 1s", "job 7 runs 1s after [3 5]", "job 8 runs 1s after []",
		"job 9 runs 1s from 30s", "job 10 runs 1s from 7s",
		"job 11 runs 1s", "job 12 runs 1s after [11]",
		"[job 4] It was submitted before the period",
		"[job 9 job 10] Its dependency cannot be replayed, so it waits until it really began",
	)
	if len(w.Earlier) != 2 || w.Earlier[1] == nil || w.Earlier[3] == nil {
		t.Errorf("the earlier ends are %v", w.Earlier)
	}
}

func TestAHostIsOpenIfItTakesJobsOrHasTakenSome(t *testing.T) {
	w := fetch(t, master{jobs: []api.Job{job(1, "", "", "submitted 1, dispatched 1, ended 2")}, hosts: []api.Host{
		{Name: "busy"}, {Name: "idle", Connected: true}, {Name: "gone"},
		{Name: "shut", Connected: true, Closure: &api.Closure{}},
		{Name: "rented", Connected: true, Pool: &api.PoolHost{}},
	}})
	closed := map[model.HostName]bool{}
	for _, h := range w.Hosts {
		closed[h.Name] = h.Closed
	}
	if diff := cmp.Diff(map[model.HostName]bool{
		"busy": false, "idle": false, "gone": true, "shut": true,
	}, closed); diff != "" {
		t.Error(diff)
	}
}

func TestAListingThatBreaksOffMakesNoWorkload(t *testing.T) {
	m := master{jobs: []api.Job{job(1, "", "", "submitted 1, dispatched 1, ended 2")}, broken: errors.New("cut off")}
	if _, err := history.Fetch(t.Context(), m, at(0)); !errors.Is(err, m.broken) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyATimeLimitStaysTheReasonOfAnEnd(t *testing.T) {
	for reason, want := range map[api.EndReason]model.EndReason{
		"": model.EndedByItself, api.RunLimitReached: model.RunLimitReached, api.CPULimitReached: model.CPULimitReached,
		api.Lost: model.KilledByOwner,
	} {
		j := job(1, "", "", "submitted 1, dispatched 1, ended 2")
		j.State = api.Exited
		j.End.Reason = reason
		if got := fetch(t, master{jobs: []api.Job{j}}).Jobs[0].Tasks[0].Exit.Reason; got != want {
			t.Errorf("%q became %v", reason, got)
		}
	}
}

func TestADependencyThatIsHiddenIsNotTakenForAName(t *testing.T) {
	waiter := job(2, "", api.Hidden, "submitted 2, dispatched 9, ended 10")
	waiter.Redacted = true
	check(t, fetch(t, master{jobs: []api.Job{job(1, "hidden", "", "submitted 1, dispatched 1, ended 3"), waiter}}),
		"job 1 runs 2s", "job 2 runs 1s from 9s",
		"[job 2] Its dependency is shown only to its user and administrators, so it waits until it really began",
	)
}

func TestAJobKeepsItsReservationIfThatIsStillThere(t *testing.T) {
	m := master{reservations: []api.Reservation{
		{ReservationTerms: api.ReservationTerms{Name: "night", Begin: at(0), Window: "22:00-6:00"}},
		{ReservationTerms: api.ReservationTerms{Name: "again", Begin: at(50), End: at(900)}},
	}}
	for i, name := range []string{"night", "again", "gone"} {
		j := job(api.JobID(i+1), "", "", "submitted 1,dispatched 2,ended 3")
		j.Reservation = name
		m.jobs = append(m.jobs, j)
	}
	w, err := history.Fetch(context.Background(), m, at(0))
	if err != nil {
		t.Fatal(err)
	}
	if len(w.Reservations) != 2 || *w.Reservations[0].Window != (model.Window{From: 22 * 60, To: 6 * 60}) {
		t.Errorf("the reservations are %+v", w.Reservations)
	}
	if w.Jobs[0].Request.Reservation != "night" || w.Jobs[1].Request != nil || w.Jobs[2].Request != nil {
		t.Errorf("the jobs are %+v", w.Jobs)
	}
}

func TestManyThatWaitForOneNameDoNotCostTheirSquare(t *testing.T) {
	const steps = 6000
	var m master
	for i := range api.JobID(steps) {
		m.jobs = append(m.jobs, job(i+1, "step", "ended(step)", "submitted 0,dispatched 1,ended 2"))
	}
	w := fetch(t, m)
	named := 0
	for _, j := range w.Jobs {
		for _, ids := range j.Named {
			named += len(ids)
		}
	}
	if last := w.Jobs[steps-1]; named > 11_000_000 || last.After != nil || last.BeginAt != model.TimeOf(at(1)) {
		t.Errorf("%d jobs are named, and the last waits for %v until %v", named, last.After, last.BeginAt)
	}
}

func TestAFinishedJobRunsAsLongAsTheLedgerSays(t *testing.T) {
	j := job(1, "", "", "submitted 0,dispatched 1,requeued 2,dispatched 3,ended 100")
	j.Charges = []api.Charge{
		{Attempt: 1, Ran: time.Second}, {Attempt: 2, Ran: 3 * time.Second}, {Attempt: 2, Ran: time.Second},
	}
	check(t, fetch(t, master{jobs: []api.Job{j}}), "job 1 runs 4s")
}
