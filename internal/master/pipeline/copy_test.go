package pipeline_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/scoria-sched/scoria/internal/master/pipeline"
	"github.com/scoria-sched/scoria/scheduler"
)

func TestACopyIsOfTheLastDurableRoundWhileItIsRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		started := pipeline.NewCopy(r.Pipeline, func(c *scheduler.Cluster) int {
			return c.Query().Queues(false)[0].Started
		})
		expect := func(when string, want int) {
			t.Helper()
			if got := started.Latest(); got == nil || *got != want {
				t.Fatalf("%s it has %v, want %d", when, got, want)
			}
		}
		if started.Latest() != nil {
			t.Fatal("it has an answer before it is kept")
		}
		r.ask(t.Context(), func(*scheduler.Cluster) { started.Keep() })
		expect("at first", 0)
		r.ask(t.Context(), submit)
		expect("before the sync", 0)
		r.sync(nil)
		expect("after the sync", 1)

		time.Sleep(time.Minute)
		r.ask(t.Context(), submit)
		r.sync(nil)
		if got := started.Latest(); got != nil {
			t.Fatalf("nobody has read it, and it still has %d", *got)
		}

		r.ask(t.Context(), func(*scheduler.Cluster) { started.Keep() })
		expect("kept again", 2)
		r.ask(t.Context(), submit)
		r.sync(pipeline.ErrStopped)
		if got := started.Latest(); got != nil {
			t.Fatalf("the log has failed, and it still has %d", *got)
		}
	})
}
