package storm

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/api"
)

func TestTheFullWorkload(t *testing.T) {
	w := newWorkload(Options{Speedup: 20})
	last := w.batches[len(w.batches)-1]
	if w.Jobs != 1_000_000 || len(w.slots) != 997 || w.totalSlots() != 99_620 || len(w.batches) != 1000 {
		t.Errorf("%d jobs in %d arrays, on %d hosts with %d slots", w.Jobs, len(w.batches), len(w.slots),
			w.totalSlots())
	}
	if last.size != 1000 || last.due != 1239*time.Second/20 || userName(last.user) != "u7" {
		t.Errorf("the last array is %+v", last)
	}
	if full, _ := w.fullAt(); full != 19*time.Second/20 {
		t.Errorf("there is a job for every slot at %v", full)
	}
	shortest, longest := time.Hour, time.Duration(0)
	for _, b := range w.batches {
		run, err := w.runTime(string(w.requests(b)[0].Command), 1)
		if err != nil || run != w.draw(b.number, 500) {
			t.Fatalf("array %d runs for %v (%v), and drew %v", b.number, run, err, w.draw(b.number, 500))
		}
		shortest, longest = min(shortest, run), max(longest, run)
	}
	if shortest != 180*time.Second/20 || longest != 299*time.Second/20 {
		t.Errorf("jobs run from %v to %v", shortest, longest)
	}
}

func TestUtilisationEndsAtTheLastStart(t *testing.T) {
	// Of two slots from 2 to 12, one stands idle from 10 on, and the other from 5 to 6.
	one := new(batch)
	spans := []span{
		{batch: one, start: 0, run: 10}, {batch: one, start: 1, run: 4}, {batch: one, start: 6, run: 100},
		{batch: one, start: 12, run: 100},
	}
	if got := utilisation(spans, 2, 2); math.Abs(*got-17.0/20) > 1e-9 {
		t.Errorf("got %v", *got)
	}
}

func TestShareErrorIsTheWorstUsers(t *testing.T) {
	var spans []span
	for user, part := range entitlements {
		b := &batch{user: user}
		for range int(math.Round(96 * part)) {
			spans = append(spans, span{batch: b, run: 100}, span{batch: b, start: 100, run: 100})
		}
	}
	spans[0].run = 80 // one of u0's two slots, for a fifth of the time
	if _, worst := shares(spans, 96, 0); math.Abs(*worst-0.1) > 1e-9 {
		t.Errorf("got %v", *worst)
	}
}

func TestTheAuditNoticesEveryKindOfFault(t *testing.T) {
	l := newAudit([]acceptedBatch{{batch: batch{size: 5}, ids: []api.JobID{1}}}, true)
	for index, seen := range []elementCounts{{1, 1}, {0, 1}, {1, 0}, {2, 1}, {1, 2}} {
		*l.element(1, api.Index(index+1)) = seen
	}
	l.element(9, 1).started++
	if lost, repeated := l.faults(6); lost != 3 || repeated != 3 {
		t.Errorf("got %d lost and %d repeated", lost, repeated)
	}
}

func TestRunsAreSummedUpByTheirMedian(t *testing.T) {
	got := Medians([]*Result{{Utilisation: new(0.9)}, {Utilisation: new(0.5)}, {Utilisation: new(0.99)}})
	if !strings.Contains(got, "90.00 (50.00 to 99.00)") {
		t.Errorf("got\n%s", got)
	}
}

func TestTheMixedWorkloadIsAsDescribed(t *testing.T) {
	w := newWorkload(Options{Speedup: 1, Mixed: true})
	users := map[int]bool{}
	kinds := map[class]bool{}
	slots := 0
	dependent := 0
	for _, b := range w.batches {
		users[b.user] = true
		kinds[b.class] = true
		slots += b.size * b.width()
		if b.after != nil && b.after.user == b.user && b.after.due < b.due {
			dependent++
		}
	}
	if len(users) != 1000 || len(kinds) != 200 || slots != fullJobs || dependent != 400 {
		t.Errorf("%d users, %d classes, %d slots, %d dependent arrays", len(users), len(kinds), slots, dependent)
	}
}
