package cluster

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestWhatIsDueGoesBySharesAndByWhatIsAskedFor(t *testing.T) {
	type standings = []fairshare.Standing
	account := func(name string, shares uint32, slots, waiting int, below ...fairshare.Standing) fairshare.Standing {
		s := fairshare.Standing{Name: name, Shares: shares, Slots: slots, Below: below}
		s.Held = []fairshare.Holding{{Resource: fairshare.Slots, Amount: int64(slots) * int64(model.One)}}
		s.Waiting.Jobs = waiting
		return s
	}
	for name, c := range map[string]struct {
		top  standings
		want map[string]float64
	}{
		"one has all it asked for": {
			standings{account("a", 8, 10, 0), account("b", 1, 90, 500), account("c", 2, 0, 500)},
			map[string]float64{"": 1, "a": 0.1, "b": 0.3, "c": 0.6},
		},
		"the tree holds nothing": {
			standings{account("a", 3, 0, 5), account("b", 1, 0, 5), account("idle", 9, 0, 0)},
			map[string]float64{"": 1, "a": 0.75, "b": 0.25, "idle": 0},
		},
		"a group hands its due on": {
			standings{account("g", 1, 2, 50, account("x", 3, 2, 25), account("y", 1, 0, 25)), account("b", 1, 8, 50)},
			map[string]float64{"": 1, "g": 0.5, "g/x": 0.375, "g/y": 0.125, "b": 0.5},
		},
	} {
		got := map[string]float64{}
		for s := range describeTree(c.top).All {
			got[s.Path] = s.Claim("slots").Due
		}
		if diff := cmp.Diff(c.want, got, cmpopts.EquateApprox(0, 1e-9)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
