package fairshare_test

import (
	"testing"
	"time"

	"github.com/scoria-sched/scoria/fairshare"
)

func TestUsageDoesNotDecayWithNoHistory(t *testing.T) {
	start := time.Unix(1000, 0)
	old := fairshare.Past{CPUSeconds: 100, RunSeconds: 200, At: start}
	recent := fairshare.Past{CPUSeconds: 1, RunSeconds: 2, At: start.Add(1000 * time.Hour)}
	want := fairshare.Past{CPUSeconds: 101, RunSeconds: 202, At: recent.At}
	if got := old.Add(recent, 0); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
