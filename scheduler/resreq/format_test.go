package resreq_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

func TestARequirementIsReadBackFromItsText(t *testing.T) {
	for _, text := range []string{
		"",
		"select[(ssd || type==local) && mem>4GB && !slow] order[-ut:r1m] same[type:model]",
		"rusage[mem=1.5GB/task:a=1:duration=90s, b=2/host || c=0.5/job] span[ptile=4]",
		"span[hosts=1]", "span[hosts=-1]", "span[ptile='!']", "span[block=2]", "span[stripe]",
	} {
		want, err := resreq.Parse(text, model.MB)
		if err != nil {
			t.Fatal(err)
		}
		got, err := resreq.Parse(want.String(), model.KB)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q became %q: %v\n%s", text, want.String(), err, diff)
		}
	}
}
