package place

import (
	"maps"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Membership is zero for a host that is in no pool.
type Membership struct {
	Pool *model.HostPool
	model.HostIndex
	// Kind is its machine's type or, while it has none, the likeliest for a static host and
	// the largest for a dynamic one.
	Kind *model.InstanceType
	// Leaving says that the pool no longer has its index.
	Leaving bool
}

// Machine describes a host of that type, before its agent has.
func (m Membership) Machine() model.Host {
	return m.Fit(model.Host{Name: m.Pool.HostAt(m.HostIndex), CPUs: m.Kind.Slots, Arch: m.Kind.Arch})
}

// Fit lets the type say what the host offers, since that is what it was launched for.
func (m Membership) Fit(info model.Host) model.Host {
	info.Slots = m.Kind.Slots
	info.GPUs = m.Kind.GPUs
	info.Memory = m.Kind.Memory
	info.Cores = 0 // types count threads, as clouds do
	return info
}

func (m Membership) addTo(t *traits) {
	own := t.values
	t.values = map[model.ResourceName]string{}
	maps.Copy(t.values, m.Kind.Values)
	maps.Copy(t.values, own)
	if label := m.Pool.Label; label != "" && !slices.Contains(t.Labels, label) {
		t.Labels = append(t.Labels, label)
	}
	t.exclusive = append(t.exclusive, m.Kind.Exclusive...)
	if m.Pool.LabelExclusive {
		t.exclusive = append(t.exclusive, m.Pool.Label)
	}
}

// Enlist makes a host a pool's, or with the zero Membership no longer.
func (hc *HostCache) Enlist(h *Host, m Membership, info model.Host) {
	h.Membership = m
	hc.Register(info)
}

func (hc *HostCache) isLabel(name model.ResourceName) bool {
	for i := range hc.config.HostPools {
		if hc.config.HostPools[i].Label == name {
			return true
		}
	}
	return hc.labels[name] != nil
}

// IsOnlyPoolLabel reports whether nothing but pools has made the name known.
func (hc *HostCache) IsOnlyPoolLabel(name model.ResourceName) bool {
	return hc.isLabel(name) && hc.labels[name] == nil && hc.resources[name] == nil
}
