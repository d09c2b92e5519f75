package sim_test

import (
	"testing"

	"github.com/scoria-sched/scoria/scheduler/model"
)

const (
	ownersClass = `Begin ServiceClass
NAME = chip
GOALS = [GUARANTEE]
ACCESS_CONTROL = USERS[owner]
AUTO_ATTACH = Y
End ServiceClass`
	ownersPool = `Begin GuaranteedResourcePool
NAME = half
TYPE = slots
DISTRIBUTION = [chip,50%]
LOAN_POLICIES = DURATION[100s]
End GuaranteedResourcePool`
)

func TestAGuaranteeCutsItsOwnersWait(t *testing.T) {
	w := workload(2,
		job{user: "long", run: 1000, elements: 2}, job{user: "short", run: 100, limit: 100, elements: 2},
		job{user: "owner", at: 10, run: 50})
	if got, want := story(replay(w, setup(t, queue("normal")))),
		"[long:0 owner:1090 short:1000] in 19m10s"; got != want {
		t.Errorf("without a guarantee: got %s, want %s", got, want)
	}
	r := replay(w, setup(t, queue("normal"), "lsb.serviceclasses", ownersClass, "lsb.resources", ownersPool))
	if got, want := story(r), "[long:500 owner:90 short:75] in 33m20s"; got != want {
		t.Errorf("with one: got %s, want %s", got, want)
	}
	if classes := r.ServiceClasses; len(classes) != 1 || classes[0].Name != "chip" || classes[0].MeanWait != 90 {
		t.Errorf("the figures by class are %+v", classes)
	}
}

func TestAJobRunsWithoutAClassThatIsNotConfigured(t *testing.T) {
	w := workload(1, job{user: "owner", run: 50})
	w.Jobs[0].Request = &model.Request{ServiceClass: "gone"}
	r := replay(w, setup(t, queue("normal")))
	if got := story(r); got != "[owner:0] in 50s" || len(r.Adjusted) != 1 || r.Adjusted[0].Jobs != 1 {
		t.Errorf("got %s, and adjusted %+v", got, r.Adjusted)
	}
}
