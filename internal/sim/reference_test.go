package sim_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/internal/test/seeded"
)

// referenceWaits serves jobs in order, second by second. With backfill, a later
// job may start if it cannot delay the first that waits: the policy known as EASY.
func referenceWaits(slots int, jobs []job, backfill bool) map[string]float64 {
	type run struct{ slots, ends, latest int }
	var running []run
	waits := map[string]float64{}
	for now := 0; len(waits) < len(jobs); now++ {
		running = slices.DeleteFunc(running, func(r run) bool { return r.ends <= now })
		free := slots
		for _, r := range running {
			free -= r.slots
		}
		// The first that cannot start will by promised, and leave so many slots spare.
		promised, spare := 0, 0
		for _, j := range jobs {
			if _, started := waits[j.user]; started || j.at > now {
				continue
			}
			outlasts := promised != 0 && now+j.limit > promised
			if j.slots <= free && (promised == 0 || backfill && (!outlasts || j.slots <= spare)) {
				running = append(running, run{j.slots, now + j.run, now + j.limit})
				free -= j.slots
				waits[j.user] = float64(now - j.at)
				if outlasts {
					spare -= j.slots
				}
			} else if promised == 0 {
				slices.SortFunc(running, func(a, b run) int { return cmp.Compare(a.latest, b.latest) })
				spare = free - j.slots
				for _, r := range running {
					if spare < 0 || r.latest == promised {
						promised, spare = r.latest, spare+r.slots
					}
				}
			}
		}
	}
	return waits
}

func TestEachWaitIsThatOfAPlainSimulation(t *testing.T) {
	const slots = 6
	strict := setup(t, queue("normal", "SLOT_RESERVE = Y"))
	easy := setup(t, queue("normal", "SLOT_RESERVE = Y", "BACKFILL = Y"))
	seeded.Check(t, func(t *rapid.T) {
		jobs := make([]job, rapid.IntRange(1, 25).Draw(t, "jobs"))
		at := 0
		for i := range jobs {
			at += rapid.IntRange(0, 10).Draw(t, "gap")
			run := rapid.IntRange(1, 40).Draw(t, "run")
			jobs[i] = job{
				user: fmt.Sprint("u", i), at: at, run: run, limit: run + rapid.IntRange(0, 30).Draw(t, "excess"),
				slots: rapid.IntRange(1, slots).Draw(t, "slots"),
			}
		}
		s := strict
		backfill := rapid.Bool().Draw(t, "backfill")
		if backfill {
			s = easy
		}
		got := map[string]float64{}
		for _, user := range replay(workload(slots, jobs...), s).Users {
			got[user.Name] = user.MeanWait
		}
		if want := referenceWaits(slots, jobs, backfill); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("\n got %v\nwant %v", got, want)
		}
	})
}
