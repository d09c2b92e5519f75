package launch

import (
	"fmt"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestTheReportAdvisesOnlyOnWhatThisHostKnows(t *testing.T) {
	const slots, elsewhere = "[Slots 4 reserved, 1.00 busy on average (25%)]", "[[Reserved and used see bjobs -l 7]]"
	for want, change := range map[string]func(*Run, *model.Report){
		"[" + slots + ` [Would have sufficed -n 1 -R "rusage[mem=1.2GB]" (the peak plus 20%)]]`: nil,
		"[" + slots + "]": func(_ *Run, result *model.Report) { result.Exit.Reason = model.MemoryLimitReached },
		"[]":              func(r *Run, _ *model.Report) { r.Suspended = 95 * time.Second },
		elsewhere:         func(r *Run, _ *model.Report) { r.Parts = append(r.Parts, model.Part{Host: "b", Slots: 1}) },
	} {
		r := &Run{ID: model.RunID{Job: 7}, Suspended: 40 * time.Second, Order: model.Order{
			Job: &model.Job{}, Slots: 4, Parts: []model.Part{{Host: "a", Slots: 4}},
			Holdings: []model.Holding{{Resource: model.Memory, Host: "a", Amount: 8192 * model.One}},
		}}
		result := model.Report{
			Usage: model.Usage{CPU: time.Minute, MaxMemory: 1024 * model.MB},
			Exit:  model.Exit{At: model.Time(0).Add(100 * time.Second)},
		}
		if change != nil {
			change(r, &result)
		}
		if got := fmt.Sprint(r.wasteRows(result)); got != want {
			t.Errorf("%s, want %s", got, want)
		}
		if total, delta := r.requestedMemory(result.Usage.MaxMemory); total != "8192.00 MB" || delta != "7168.00 MB" {
			t.Errorf("%s requested, and %s left", total, delta)
		}
	}
}
