package jobview

import (
	"strings"
	"testing"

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
