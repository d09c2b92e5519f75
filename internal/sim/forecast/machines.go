package forecast

import (
	"cmp"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// usualBootTime is for a pool of which no machine has joined this master.
const usualBootTime = time.Minute

// machines are those of pools, whose providers always have capacity.
type machines struct {
	// booting has the first to join first.
	booting []machine
}

type machine struct {
	model.Instance
	joinsAt model.Time
}

func (w *world) adoptMachines() {
	for _, i := range w.core.Pools().Instances() {
		w.provideFor(i)
	}
}

func (w *world) provide(records []model.Record) {
	for _, record := range records {
		if set, is := record.Event.(model.InstanceSet); is {
			w.provideFor(set.Instance)
		}
	}
}

func (w *world) provideFor(i model.Instance) {
	isIt := func(m machine) bool { return m.ID == i.ID }
	switch {
	case i.State == model.Terminating:
		w.booting = slices.DeleteFunc(w.booting, isIt)
		w.core.Pools().Terminated([]model.InstanceID{i.ID})
	case i.State == model.Launching && !slices.ContainsFunc(w.booting, isIt):
		m := machine{i, max(w.now, i.Since.Add(w.bootTime(i.Pool)))}
		at, _ := slices.BinarySearchFunc(w.booting, m, func(a, b machine) int {
			return cmp.Or(cmp.Compare(a.joinsAt, b.joinsAt), cmp.Compare(a.ID, b.ID))
		})
		w.booting = slices.Insert(w.booting, at, m)
		w.core.Pools().Launched([]model.LaunchResult{{ID: i.ID, Machine: i.ID.String()}})
	}
}

// bootTime is within BOOT_TIMEOUT, or the pool would give up on one machine after another.
func (w *world) bootTime(id model.PoolID) time.Duration {
	length := cmp.Or(w.from.BootTime(id), usualBootTime)
	for _, pool := range w.core.Config().HostPools {
		if pool.PoolID == id {
			return min(length, pool.BootTimeout)
		}
	}
	return length
}

func (w *world) nextBoot() model.Time {
	if len(w.booting) == 0 {
		return 0
	}
	return w.booting[0].joinsAt
}

func (w *world) bootDue() {
	for len(w.booting) > 0 && w.booting[0].joinsAt <= w.now {
		w.boot(&w.booting[0].Instance)
		w.booting = w.booting[1:]
	}
}

// boot leaves a machine that is turned away to its pool's BOOT_TIMEOUT.
func (w *world) boot(i *model.Instance) {
	if _, err := w.core.Enrol(i.LaunchCredential(), i.Host(),
		cmp.Or(i.Serial, model.Serial(i.ID.String()))); err != nil {
		return
	}
	w.lastSession++
	w.sessions[w.lastSession] = i.Host()
	delete(w.loads, i.Host())
	_ = w.core.Join(w.lastSession, i.AsOrdered(), nil)
}
