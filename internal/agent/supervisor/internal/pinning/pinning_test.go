package pinning_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/pinning"
	"github.com/scoria-sched/scoria/internal/sys/topology"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// machine has two sockets, each a node of four cores. CPU n+8 is the second thread of CPU n.
func machine() (t topology.Topology) {
	for n := range 16 {
		half := fmt.Sprint(n % 8 / 4)
		t = append(t, topology.CPU{Number: n, Core: fmt.Sprint(n % 8), Socket: half, NUMA: half})
	}
	return t
}

func pin(unit model.CPUUnit, count int32) pinning.Pin {
	return pinning.Pin{Pinning: model.Pinning{Unit: unit, Count: count}}
}

func TestRunsKeepToOneNodeAndComeBackToTheirCores(t *testing.T) {
	m := pinning.NewMap(machine())
	take := func(job model.JobID, p pinning.Pin, want string) pinning.Pin {
		t.Helper()
		p = m.Take(model.RunID{Job: job}, p)[model.RunID{Job: job}]
		if got := p.CPUs.String(); got != want {
			t.Errorf("job %d has %s, want %s", job, got, want)
		}
		return p
	}
	take(1, pin(model.ByCore, 2), "0,1,8,9")
	second := take(2, pin(model.ByCore, 3), "4,5,6,12,13,14")
	take(3, pin(model.ByThread, 2), "2,10")
	take(4, pinning.Pin{Pinning: model.Pinning{Unit: model.ByThread, Count: 4, Shared: true}}, "3,7,11,15")
	for job := range model.JobID(4) {
		m.Drop(model.RunID{Job: job + 1})
	}
	take(2, second, "4,5,6,12,13,14")
}

func TestWhatFitsByCountHasItsCPUsToItself(t *testing.T) {
	sizes := map[model.CPUUnit]int{model.ByThread: 1, model.ByCore: 2, model.BySocket: 8}
	units := slices.Sorted(maps.Keys(sizes))
	random := rand.New(rand.NewPCG(1, 2))
	m := pinning.NewMap(machine())
	pins := map[model.RunID]pinning.Pin{}
	used := 0
	for step := range 5000 {
		run := model.RunID{Job: model.JobID(random.IntN(12))}
		wanted := pin(units[random.IntN(len(units))], 1+random.Int32N(3))
		if had, has := pins[run]; has {
			used -= len(had.CPUs)
			m.Drop(run)
			delete(pins, run)
		} else if size := sizes[wanted.Unit] * int(wanted.Count); used+size <= 16 {
			used += size
			maps.Copy(pins, m.Take(run, wanted))
		}
		taken := map[int]bool{}
		for _, p := range pins {
			for _, cpu := range p.CPUs {
				taken[cpu] = true
			}
		}
		if len(taken) != used {
			t.Fatalf("at step %d, %d CPUs are due and %d given: %v", step, used, len(taken), pins)
		}
	}
}
