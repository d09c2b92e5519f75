package release_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/storage"
)

// Format 1 has root's run time, and nothing of what was held. Beside a user who has held three slots for as long,
// root has had a quarter.
func TestUsageOfFormat1CountsAsHad(t *testing.T) {
	store := must(storage.Open(unpackStore(t, "testdata/stores/format-1"), storage.Options{}))
	defer store.Close()
	var records []model.Record
	must(store.Replay(func(some []model.Record) error {
		records = append(records, some...)
		return nil
	}))
	// The runs that come after it would add usage of their own.
	last := slices.IndexFunc(records, func(r model.Record) bool {
		_, isUsage := r.Event.(model.PastUsage)
		return isUsage
	})
	stored := records[last].Event.(model.PastUsage)
	other := model.PastUsage{
		Queue: stored.Queue, User: "ana", Since: stored.At, At: stored.At,
		Held: []model.PastHolding{{Resource: model.Slots, AmountSeconds: 3 * stored.RunSeconds * float64(model.One)}},
	}
	core := scheduler.New()
	must(0, core.Replay(records[:last+1]))
	must(0, core.Replay([]model.Record{{At: records[last].At, Event: other}}))

	got := map[string][]fairshare.Portion{}
	for _, q := range core.Query().Queues(true) {
		for _, s := range q.Standings {
			got[string(q.Name)+"/"+s.Name] = s.Portions
		}
	}
	want := map[string][]fairshare.Portion{
		"normal/root": {{Resource: fairshare.Slots, Had: 0.25}},
		"normal/ana":  {{Resource: fairshare.Slots, Had: 0.75}},
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 0.001)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
