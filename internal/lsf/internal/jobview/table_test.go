package jobview

import (
	"strings"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/api"
)

func TestTheMemoryOfAFinishedJobCanBeLeftOut(t *testing.T) {
	row := Row{Job: &api.Job{State: api.Done, Run: api.Run{Host: "h1", Slots: 1, MaxMemory: 777 << 10}}}
	for _, leftOut := range []bool{false, true} {
		var out strings.Builder
		(&Table{Usage: true, NoFinishedMemory: leftOut}).Print(&out, row, false)
		if strings.Contains(out.String(), " 777 ") == leftOut {
			t.Errorf("with NoFinishedMemory %t: %s", leftOut, &out)
		}
	}
}

func TestFieldsThatAreWorkedOut(t *testing.T) {
	start := time.Date(2025, 3, 4, 5, 6, 0, 0, time.UTC)
	row := Row{Index: 3, Job: &api.Job{
		ID: 7, State: api.Done, End: api.End{At: start.Add(100 * time.Second)},
		Placement: api.Placement{Resources: []api.Text{"select[ngpus=4] rusage[mem=1GB:ngpus_physical=2]"}},
		Run: api.Run{
			Host: "h1", Slots: 4, StartedAt: start, CPU: 150 * time.Second, MaxMemory: 256 << 20,
			Reserved: map[string]float64{"mem": 1024},
		},
	}}
	for name, want := range map[string]string{
		"idle_factor": "1.50", "average_cpu_efficiency": "37.50%", "mem_efficiency": "25.00%", "gpu_num": "2",
		"longjobid": "7[3]", "alloc_slot": "4*h1", "pendstate": "NOTPEND",
	} {
		if field, _ := JobFields(false).Find(name); field.Value(row) != want {
			t.Errorf("%s is %q, want %q", name, field.Value(row), want)
		}
	}
}
