package resreq_test

import (
	"strings"
	"testing"

	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestAffinityAsPeopleWriteIt(t *testing.T) {
	for text, want := range map[string]string{
		"core":                              "core(1)",
		"core(2)*3":                         "core(6)",
		"cpu*4":                             "thread(4)",
		"thread(1,exclusive=(core,intask))": "core(1)",
		"core(4) : cpubind=core : membind=localprefer : distribute=pack": "core(4)",

		"core(2, same=socket):cpubind=socket": "core(2), without same=socket, cpubind=socket",
	} {
		r := mustParse(t, "affinity["+text+"]", "")
		got := r.Affinity.String()
		if r.Ignored != nil {
			got += ", without " + strings.ReplaceAll(strings.Join(r.Ignored, ", "), "affinity[]'s ", "")
		}
		if got != want || r.Objection != "" {
			t.Errorf("%s is %s, want %s; %s", text, got, want, r.Objection)
		}
	}
}

func TestGPUsAreChosenByWholeWordsAndBySize(t *testing.T) {
	a100 := model.GPU{Name: "NVIDIA A100-SXM4-80GB", Memory: 81920 * model.MB}
	k80 := model.GPU{Name: "Tesla K80", Memory: 11441 * model.MB}
	for keys, want := range map[string][2]bool{
		"gmodel=NVIDIAA100_SXM4_80GB": {true, false}, "gmodel=a100": {true, false}, "gmodel=A100-80G": {true, false},
		"gmodel=A10": {}, "gmodel=A100-40G": {}, "gmodel=K80-24G": {},
		"gmodel=Tesla": {false, true}, "gmodel=TeslaK80-12G": {false, true},
		"gmem=11GB": {true, true}, "gmem=12000": {true, false}, "gmodel=K80:gmem=20GB": {},
	} {
		filter := mustParse(t, "", keys).GPUs
		if got := [2]bool{filter.Takes([]model.GPU{a100}), filter.Takes([]model.GPU{k80})}; got != want {
			t.Errorf("%s takes %v", keys, got)
		}
		if got := filter.Takes([]model.GPU{a100, k80}); got != (want[0] && want[1]) || filter.Takes(nil) {
			t.Errorf("%s takes a host with both: %v, or one whose GPUs are not known", keys, got)
		}
	}
}

func TestASiteMayHaveAResourceNamedGmem(t *testing.T) {
	if r := mustParse(t, "rusage[ngpus=1, gmem=80]", ""); !r.Reserves("gmem") || r.GPUs.Memory != 0 {
		t.Errorf("it is read as %s", r.String())
	}
}
