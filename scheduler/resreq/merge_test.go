package resreq_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

func mustParse(t *testing.T, resources, gpu string) resreq.Requirement {
	t.Helper()
	r, err := resreq.ParseRequest(model.Request{Resources: resources, GPU: gpu, Unit: model.MB})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestGPUsAreCountedWhereverTheyAreAskedFor(t *testing.T) {
	for _, c := range []struct {
		resources, gpu, queue string
		want                  model.Amount
	}{
		{"rusage[ngpus_physical=2]", "mode=exclusive_process", "", 2},
		{"rusage[ngpus_excl_p=3]", "-", "rusage[ngpus=2]", 3},
		{"rusage[ngpus=2]", "num=2", "", 2},
		{"", "mode=shared", "rusage[ngpus=2]", 2},
		{"", "num=1", "rusage[ngpus=2]", 1},
		{"", "-", "rusage[ngpus=0]", 1},
		{"", "-", "", 1},
	} {
		r := mustParse(t, c.resources, c.gpu).Under(mustParse(t, c.queue, ""))
		if got := r.Usage[0][0].Amount; got != c.want*model.One || r.Objection != "" {
			t.Errorf("%+v: got %v GPUs, and the contradiction %q", c, got.Units(), r.Objection)
		}
	}
}

func TestContradictionsAreNamed(t *testing.T) {
	for _, c := range []struct{ resources, gpu, want string }{
		{"rusage[ngpus=2]", "num=1", "different numbers of GPUs"},
		{"rusage[ngpus=2/task]", "num=2", "different numbers of GPUs"},
		{"rusage[ngpus=0]", "-", "different numbers of GPUs"},
		{"", "num=1:num=2", "two numbers"},
		{"rusage[mem=1]\nrusage[mem=2]", "", "reserve mem differently"},
		{"rusage[swp=1]\nrusage[a=1 || swap=1:duration=5]", "", "reserve swp differently"},
		{"affinity[core]\naffinity[core(2)]", "", "different affinity[]"},
		{"affinity[core(0)]", "", "give a number"},
		{"affinity[core(1,near=socket)]", "", "give a number"},
		{"affinity[bind=core]", "", "write such as"},
		{"rusage[ngpus=1:gmodel=K80]", "gmodel=T4", "two different gmodel"},
		{"", "num=1:gmodel=A100,V100", "name one model"},
		{"", "gmem=lots", "give a size"},
		{"span[hosts=1]\nspan[ptile=2]", "", "different span[]"},
		{"rusage[mem=1GB] span[hosts=1]\nrusage[mem=1024, a=1] span[hosts=1]", "num=1:num=1/host", ""},
	} {
		got := mustParse(t, c.resources, c.gpu).Objection
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestAQueueKeepsWhatTheJobDoesNotSpeakOf(t *testing.T) {
	queue := mustParse(t, "rusage[a=1:duration=5, b=1:duration=5] same[type]", "")
	got := mustParse(t, "rusage[a=2, b=2:duration=1] same[model]", "").Under(queue)
	want := resreq.Requirement{
		Usage: [][]resreq.Use{{
			{
				Resource: "a", Amount: 2 * model.One, For: 5 * time.Minute,
			}, {Resource: "b", Amount: 2 * model.One, For: time.Minute},
		}},
		Same: []model.ResourceName{"model", "type"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
