package sim_test

import (
	"slices"
	"testing"

	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestReservationsAreKeptAndTried(t *testing.T) {
	const hour, day = 3600, 24 * 3600
	nightly := model.Reservation{Name: "night", For: []string{"ana"}, Window: &model.Window{From: 60, To: 120}}
	// On the second day bo would run into the window, and ana submits within it.
	jobs := []job{
		{user: "cy", run: 1},
		{user: "bo", at: day, run: 3 * hour, limit: 4 * hour},
		{user: "ana", at: day + hour, run: 60},
	}
	const without, with = "[ana:7200 bo:0 cy:0] in 27h1m0s", "[ana:0 bo:7200 cy:0] in 29h0m0s"
	s := setup(t, queue("normal"))
	if got := story(replay(workload(1, jobs...), s)); got != without {
		t.Errorf("without it: %s", got)
	}
	for _, host := range []model.HostName{"sim", "replaced"} {
		w := workload(1, jobs...)
		w.Reservations = []model.Reservation{nightly}
		w.Reservations[0].Parts = []model.Part{{Host: host, Slots: 1}}
		w.Jobs[2].Request = &model.Request{Reservation: "night"}
		if got := story(replay(w, s)); got != with {
			t.Errorf("with the cluster's own on %s: %s", host, got)
		}
	}
	late := workload(1, jobs...)
	late.Reservations = []model.Reservation{nightly}
	late.Reservations[0].Parts = []model.Part{{Host: "sim", Slots: 1}}
	late.Reservations[0].MadeAt = monday.Add(seconds(day + 1))
	if got := story(replay(late, s)); got != without {
		t.Errorf("with one that was made after bo's job began: %s", got)
	}
	s.Reservations = func(*model.Config) ([]model.NewReservation, error) {
		return []model.NewReservation{{Reservation: nightly, Slots: 1}}, nil
	}
	if got := story(replay(workload(1, jobs...), s)); got != with {
		t.Errorf("with one that is tried: %s", got)
	}
}

func TestATriedReservationAddsToWhatItsUsersHave(t *testing.T) {
	const hour = 3600
	// bo has 2 of 4 slots from the second hour on.
	s := setup(t, queue("normal"))
	s.Reservations = func(*model.Config) ([]model.NewReservation, error) {
		his := model.Reservation{Name: "his", For: []string{"bo"}, Window: &model.Window{From: 60, To: 23 * 60}}
		return []model.NewReservation{{Reservation: his, Slots: 2}}, nil
	}
	bo := job{user: "bo", at: hour, run: hour}
	early := job{user: "bo", at: 1, run: hour}
	cy := job{user: "cy", run: 10 * hour, elements: 4}
	for name, c := range map[string]struct {
		jobs []job
		want string
	}{
		"alone he has all slots": {slices.Repeat([]job{bo}, 8), "[bo:1800] in 2h0m0s"},
		"an array goes where there is room": {
			[]job{cy, {user: "bo", at: hour, run: hour, elements: 4}}, "[bo:1800 cy:0] in 12h0m0s",
		},
		"jobs that wait move in": {[]job{cy, early, early, early, early}, "[bo:5399 cy:0] in 12h0m0s"},
		"a job that waits for another keeps nobody out": {
			[]job{cy, {user: "bo", at: hour, run: hour, slots: 2, after: "done(1)"}, bo},
			"[bo:18000 cy:0] in 12h0m0s",
		},
	} {
		if got := story(replay(workload(4, c.jobs...), s)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
	large := workload(10, job{user: "bo", at: hour, run: hour, elements: 8})
	if got := story(replay(large, s)); got != "[bo:0] in 1h0m0s" {
		t.Errorf("an array with more room outside: %s", got)
	}
}
