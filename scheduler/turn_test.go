package scheduler_test

import (
	"math"
	"testing"

	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestALargeAccountTakesAHostInOneTurnAndKeepsToItsShare(t *testing.T) {
	s := &story{world: newWorld(t)}
	s.core.Configure(parseConfig(t, ""))
	s.submit(args{"ana,bo", "array=1-20000"})
	must(0, s.join(model.Host{Name: "large", Slots: 20_000}))
	s.schedule()

	must(0, s.join(model.Host{Name: "small", Slots: 16}))
	users := map[model.UserName]bool{}
	for _, order := range s.schedule() {
		users[order.Job.User] = true
	}
	ana, bo := s.core.Query().Users()["ana"].Running, s.core.Query().Users()["bo"].Running
	if len(users) != 1 || ana+bo != 20_016 || math.Abs(float64(ana-bo)) > 10_000./256+1 {
		t.Errorf("the small host went to %v; ana holds %d and bo %d", users, ana, bo)
	}
}
