package sim

import (
	"github.com/scoria-sched/scoria/scheduler/model"
)

// machine is a pool's, from its launch until it is terminated. No provider is ever asked for one.
type machine struct {
	model.Instance
	// joined and terminated are zero until then.
	launched, joined, terminated model.Time
}

// provide is a provider that always has capacity, and reclaims nothing.
func (r *replay) provide(records []model.Record) {
	var launched []model.LaunchResult
	var terminated []model.InstanceID
	for _, record := range records {
		set, is := record.Event.(model.InstanceSet)
		if !is {
			continue
		}
		switch i, m := set.Instance, r.machines[set.Instance.ID]; {
		case i.State == model.Terminating:
			terminated = append(terminated, i.ID)
			if m != nil {
				m.terminated = m.terminated.OrSooner(r.now)
			}
		case m == nil:
			r.launch(i)
			launched = append(launched, model.LaunchResult{ID: i.ID, Machine: i.ID.String()})
		}
	}
	r.core.Pools().Launched(launched)
	r.core.Pools().Terminated(terminated)
}

func (r *replay) launch(i model.Instance) {
	m := &machine{Instance: i, launched: r.now}
	r.machines[i.ID] = m
	r.rented = append(r.rented, m)
	r.eventQueue.add(r.now.Add(r.BootTime), func() { r.boot(m) })
}

// boot leaves a machine that is turned away to its pool's BOOT_TIMEOUT.
func (r *replay) boot(m *machine) {
	if _, err := r.core.Enrol(m.LaunchCredential(), m.Host(), model.Serial(m.ID.String())); err != nil {
		return
	}
	if r.join(Host{Host: m.AsOrdered(), Temp: m.Type.Temp}) == nil {
		m.joined = r.now
	}
}
