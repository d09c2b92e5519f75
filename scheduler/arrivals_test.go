package scheduler_test

import (
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

const largePack = 600

// untidyPack has held jobs and scripts among its plain ones.
func untidyPack() scheduler.Submission {
	script := model.NewBlob([]byte("work"))
	s := packOf(largePack, func(i int) scheduler.NewJob {
		n := namedJob(fmt.Sprint("case", i), "")
		n.Held = i%7 == 0
		if i >= largePack-3 {
			n.Job.Script = script.Digest
		}
		return n
	})
	s.Blobs = []model.Blob{script}
	s.Request = "pack"
	return s
}

func TestTheRoundOfALargePackHasItsScriptsAndLittleWork(t *testing.T) {
	w := newNamingWorld(t, 0)
	receipt := must(w.core.Submit(untidyPack()))
	round, _ := w.core.Take()
	if w.core.LiveCount() != 0 || len(round.Blobs) != 1 || len(round.Unneeded) != 0 {
		t.Errorf("%d jobs are live, with %d blobs, and %d unneeded", w.core.LiveCount(), len(round.Blobs),
			len(round.Unneeded))
	}
	steps := 1
	for w.core.LetEnter(receipt, 100) {
		steps++
	}
	round, _ = w.core.Take()
	if steps != largePack/100 || len(w.jobs()) != largePack || len(round.Unneeded) != 0 {
		t.Errorf("after %d steps there are %d jobs, and %d unneeded blobs", steps, len(w.jobs()), len(round.Unneeded))
	}
}

// A master may die, and a checkpoint begin or go on, between any two steps.
func TestALargePackOutlivesARestartAtAnyStep(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		w := newNamingWorld(t, 0)
		receipt := must(w.core.Submit(untidyPack()))
		w.core.LetEnter(receipt, rapid.IntRange(1, largePack).Draw(t, "before"))
		w.core.Take()
		checkpoint := w.core.BeginCheckpoint()
		var saved, logged []model.Record
		other := plainPack(1)
		other.User = "bo"
		must(w.core.Submit(other))
		for done := false; !done; {
			w.core.LetEnter(receipt, rapid.IntRange(1, 60).Draw(t, "during"))
			round, _ := w.core.Take()
			logged = append(logged, round.Records...)
			var records []model.Record
			records, done = checkpoint.Next(rapid.IntRange(100, 400).Draw(t, "slice"))
			saved = append(saved, records...)
		}
		w.core = scheduler.New()
		must(0, w.core.Replay(append(saved, logged...)))
		if again := must(w.core.Submit(untidyPack())); again.First != receipt.First {
			t.Fatalf("a retry got the ids from %d", again.First)
		}
		for w.core.Schedule(400) {
		}
		views := w.jobs()
		if len(views) != largePack+1 {
			t.Fatalf("there are %d jobs", len(views))
		}
		for i, view := range views[:largePack] {
			if view.Job.Name != fmt.Sprint("case", i) || view.Held.Empty() == (i%7 == 0) {
				t.Fatalf("job %d is %+v", i+1, view)
			}
		}
	})
}

func TestAUsersNextSubmissionFollowsTheirLargePack(t *testing.T) {
	w := newNamingWorld(t, 0)
	config := *w.core.Config()
	config.MaxUserPending = largePack
	w.core.Configure(&config)
	must(w.core.Submit(plainPack(largePack)))
	other := plainPack(1)
	other.User = "bo"
	must(w.core.Prepare(&other, math.MaxInt))
	if w.core.LiveCount() != 0 {
		t.Error("another user has waited for it")
	}
	if _, err := w.core.Submit(plainPack(1)); api.CodeOf(err) != api.LimitExceeded {
		t.Errorf("one past their quota got %v", err)
	}
}

func TestArrivalsEnterBeforeTheirUserOrAnAdministratorActs(t *testing.T) {
	for by, want := range map[model.Actor]int{ana: largePack, {Admin: true}: largePack, {User: "bo"}: 0} {
		w := newNamingWorld(t, 0)
		must(w.core.Submit(plainPack(largePack)))
		for w.core.LetEnterFor(by, 100) {
		}
		if got := w.core.LiveCount(); got != want {
			t.Errorf("%+v finds %d jobs, want %d", by, got, want)
		}
	}
}

func TestALargePackCountsForTheClustersQuotaAtOnce(t *testing.T) {
	w := newNamingWorld(t, 0)
	config := *w.core.Config()
	config.MaxPending = largePack + 1
	w.core.Configure(&config)
	w.core.LetEnter(must(w.core.Submit(plainPack(largePack))), 100)
	if err := w.core.CheckQuota("bo", 1); err != nil {
		t.Errorf("the last job that fits got %v", err)
	}
	if err := w.core.CheckQuota("bo", 2); api.CodeOf(err) != api.LimitExceeded {
		t.Errorf("one more got %v", err)
	}
}

func TestALabelThatArrivalsAskForIsNotRemoved(t *testing.T) {
	w := newNamingWorld(t, 0)
	must(0, w.core.Resources().AddLabel("fast", false))
	pack := plainPack(largePack)
	pack.Jobs[largePack-1].Job.Request = &model.Request{Resources: "select[fast]"}
	must(w.core.Submit(pack))
	if err := w.core.Resources().RemoveLabel("fast"); api.CodeOf(err) != api.ResourceInUse {
		t.Errorf("its removal got %v", err)
	}
}
