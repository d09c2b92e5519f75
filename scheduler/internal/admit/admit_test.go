package admit

import (
	"testing"
	"time"

	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestAJobInheritsWhatItDoesNotAskForAndNoMoreThanAllAllow(t *testing.T) {
	application := bounds{usual: &model.Limits{Run: 3 * time.Hour}, most: &model.Limits{}}
	queue := bounds{usual: &model.Limits{Memory: model.MB}, most: &model.Limits{Run: 2 * time.Hour}}
	for _, c := range []struct {
		asked, want model.Limits
		exceeded    string
	}{
		{want: model.Limits{Run: 2 * time.Hour, Memory: model.MB}},
		{
			asked: model.Limits{Run: time.Hour, Memory: 2 * model.MB},
			want:  model.Limits{Run: time.Hour, Memory: 2 * model.MB},
		},
		{
			asked: model.Limits{Run: 3 * time.Hour}, want: model.Limits{Run: 3 * time.Hour, Memory: model.MB},
			exceeded: "RUNLIMIT",
		},
	} {
		job := model.Job{Limits: c.asked}
		var exceeded string
		job.Inherited, exceeded = fillLimits(&job.Limits, application, queue)
		if job.Limits != c.want || exceeded != c.exceeded || job.OwnLimits() != c.asked {
			t.Errorf("%+v gets %+v, of which its own are %+v, and is over %q", c.asked, job.Limits, job.OwnLimits(),
				exceeded)
		}
	}
}

func TestAQueueNarrowsAJobsSlotsOrRefusesIt(t *testing.T) {
	q := new(queues.Queue)
	q.JobSlots.Min, q.JobSlots.Default, q.JobSlots.Max = 2, 3, 4
	for asked, want := range map[[2]int32][2]int32{{0, 0}: {3, 3}, {1, 9}: {2, 4}, {1, 1}: {}, {5, 5}: {}} {
		job := &model.Job{MinSlots: asked[0], MaxSlots: asked[1]}
		var got [2]int32
		if err := checkQueue(q, model.Actor{Admin: true}, job, false); err == nil {
			got[0], got[1] = slotsIn(q, job)
		}
		if got != want {
			t.Errorf("-n %v gets %v, not %v", asked, got, want)
		}
	}
}
