package place

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// A run's GPUs are chosen here. Its processors are only counted, in cores, and its hosts choose them: a suspended run
// gives them back, and may go on with others.

// pinned is the resource that affinity[] draws on.
var pinned = model.Resource{Name: model.Pinned, Kind: model.Numeric, Consumable: true, Release: true}

// inCores converts an amount of some unit.
func (h *Host) inCores(amount model.Amount, unit model.CPUUnit) model.Amount {
	return amount * model.Amount(h.CountUnits(model.ByCore)) / model.Amount(h.CountUnits(unit))
}

// PinningOf returns what a run with so many slots on a host is kept to there.
func (hc *HostCache) PinningOf(req *Request, h *Host, slots int32) model.Pinning {
	asked := req.Affinity
	if asked.Unit == model.ByCore && h.Cores == 0 {
		asked.Unit = model.ByThread
	}
	switch {
	case asked.Count > 0:
		return model.Pinning{Unit: asked.Unit, Count: asked.Count * slots}
	case !hc.config.Enforced.CPUs || req.IsExclusive():
		return model.Pinning{}
	}
	itsPart := int64(h.CPUs) * int64(slots) / int64(max(slots, h.Capacity))
	return model.Pinning{Unit: model.ByThread, Count: max(1, int32(itsPart)), Shared: true}
}

// GPUsOf returns how many a host has, by its own word or the configuration's.
func (hc *HostCache) GPUsOf(h *Host) int32 {
	if h.GPUs == 0 && len(h.values) == 0 {
		return 0
	}
	return int32(min(hc.ownTotal(h, hc.resources[model.GPUs])/model.One, model.MaxHostGPUs))
}

// describeGPUs takes the configuration's word if the agent has none, as for a machine that has yet to be launched.
func (t *traits) describeGPUs(h *model.Host) {
	t.gpus = h.GPUModels
	if name := t.values["gpu_model0"]; len(t.gpus) == 0 && name != "" {
		memory := parseAmount(t.values["gpu_mtotal0"]) / model.One
		t.gpus = []model.GPU{{Name: name, Memory: model.Bytes(memory) * model.MB}}
	}
	t.gpuTraits = resreq.GPUTraits(t.gpus)
}

// lacksGPUs reports whether the host's are not of the kind that the alternative being tried needs.
func (t *trial) lacksGPUs(h *Host) bool {
	return !t.Request.GPUs.Takes(h.gpus) &&
		slices.ContainsFunc(t.uses, func(use resreq.Use) bool { return use.Resource == model.GPUs })
}

// GPUHolders returns the run that has each of the host's devices.
func (h *Host) GPUHolders() (holders map[int32]*Allocation) {
	for _, part := range h.hostSlots {
		a := part.alloc.Run.Allocation
		if a == nil {
			continue
		}
		at := slices.IndexFunc(a.Parts, func(p model.Part) bool { return p.Host == h.Name })
		for _, device := range a.Parts[at].GPUs {
			if holders == nil {
				holders = map[int32]*Allocation{}
			}
			holders[device] = part.alloc
		}
	}
	return holders
}

// freeGPUs returns the lowest devices that no run has.
func (h *Host) freeGPUs(count int) (free []int32) {
	holders := h.GPUHolders()
	for device := int32(0); len(free) < count; device++ {
		if holders[device] == nil {
			free = append(free, device)
		}
	}
	return free
}
