package listing

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestAJobCountsForItsPartInsideThePeriod(t *testing.T) {
	hour := func(h float64) model.Time { return model.Time((1000 + h) * float64(time.Hour)) }
	// It has four slots, two GPUs and three licences, and keeps two CPUs busy. The period is from 10 to 20.
	has := func(hours float64) api.Consumption {
		return api.Consumption{
			Jobs: 1, SlotHours: 4 * hours, CPUHours: 2 * hours, GPUHours: 2 * hours,
			ResourceHours: map[string]float64{"vcs": 3 * hours},
		}
	}
	waited := func(hours int, c api.Consumption) api.Consumption {
		c.Started = 1
		c.MeanWait = time.Duration(hours) * time.Hour
		c.MaxWait = time.Duration(hours) * time.Hour
		return c
	}
	// Its first run had one slot and one licence.
	again := has(1)
	again.SlotHours, again.ResourceHours["vcs"] = 4+2, 3+2
	requeued := model.Notes{
		{
			Kind: model.NoteDispatched, At: hour(8), Slots: 1,
			Holdings: []model.Holding{{Resource: "vcs", Amount: model.One}},
		}, {Kind: model.NoteRequeued, At: hour(12)},
	}
	for name, c := range map[string]struct {
		begin, end float64
		earlier    model.Notes
		want       api.Consumption
	}{
		"before": {begin: 2, end: 10}, "after": {begin: 20, end: 22},
		"inside":         {begin: 11, end: 13, want: waited(10, has(2))},
		"over the start": {begin: 7, end: 11, want: has(1)},
		"over the end":   {begin: 17, end: 29, want: waited(16, has(3))},
		"over both":      {begin: 5, end: 45, want: has(10)},
		"requeued":       {15, 16, requeued, again},
	} {
		run := &model.Run{Slots: 4, AssignedAt: hour(c.begin), Allocation: &model.Allocation{Holdings: []model.Holding{
			{Resource: model.GPUs, Amount: model.AmountOf(2)}, {Resource: "vcs", Amount: model.AmountOf(3)},
			{Resource: model.Memory, Amount: model.AmountOf(500)},
		}}}
		run.Usage.CPU = 2 * hour(c.end).Sub(hour(c.begin))
		u := &usageSum{since: hour(10), until: hour(20), accounts: map[chargedTo]*consumption{}}
		u.addElement(&model.Job{User: "ana", SubmittedAt: hour(1)}, c.earlier, run, hour(c.end))
		usage := u.sumUp(&model.Config{
			Groups: []model.Group{{Name: "team", Users: []model.UserName{"ana"}}, {Name: "rivals"}},
		})
		if diff := cmp.Diff(c.want, usage.All, cmpopts.EquateApprox(1e-9, 0)); diff != "" ||
			len(usage.Groups) != c.want.Jobs {
			t.Errorf("%s: groups %v, and (-want +got):\n%s", name, usage.Groups, diff)
		}
	}
}
