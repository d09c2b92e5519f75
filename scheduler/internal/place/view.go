package place

import (
	"math"
	"slices"
	"strconv"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// outlook says how much of a host's present state counts.
type outlook uint8

const (
	present outlook = iota
	// emptied is the host as it is, but for its runs.
	emptied
	// ideal is the host connected, open, idle and unreserved.
	ideal
)

// view is a host as requirements see it.
type view struct {
	*HostCache
	host    *Host
	outlook outlook
	// afterVictims counts as free what victims that are being killed will give back.
	afterVictims bool
}

// room is Counter.Room under the outlook.
func (v *view) room(c *Counter) model.Amount {
	switch {
	case v.outlook == ideal, v.outlook == emptied && c.host != nil && c.host.HasRuns() && c.Total != unbounded:
		return c.Total
	case v.outlook == emptied && (!c.wide || c.ComesBack()):
		return c.Room() + c.Used
	case v.afterVictims:
		return c.roomAfterVictims(v.now)
	}
	return c.Room()
}

// IsNamed implements resreq.Host.
func (v *view) IsNamed(name model.HostName) bool {
	return name == v.host.Name || v.config.ShortName(name) == v.host.short
}

// Value implements resreq.Host.
func (v *view) Value(name model.ResourceName) resreq.Value {
	h := v.host
	switch name {
	case "hname":
		return resreq.Text(string(h.Name))
	case "type":
		return resreq.Text(h.Type)
	case "model":
		return resreq.Text(h.Model)
	case "status":
		return resreq.Text("ok")
	case "server", "cpuf":
		return resreq.Number(1)
	case "ncpus":
		return resreq.Number(float64(h.NCPUs))
	case "maxmem", "maxswp", "maxtmp":
		return resreq.Number(v.counter(v.resources[name[len("max"):]], h).Total.Units())
	case model.Memory, model.Swap, model.Temp:
		return resreq.Number(max(0, v.room(v.counter(v.resources[name], h))).Units())
	case model.GPUs:
		return resreq.Number(v.counter(v.resources[name], h).Total.Units())
	case "maxslots":
		return resreq.Number(float64(h.Capacity))
	case model.Slots:
		if v.outlook != present {
			return resreq.Number(float64(h.Capacity))
		}
		return resreq.Number(float64(h.Free()))
	}
	if n, isIndex := v.loadIndex(name); isIndex {
		return resreq.Number(n)
	} else if slices.Contains(h.Labels, name) {
		return resreq.Number(1)
	} else if trait, has := h.gpuTraits[name]; has && v.resources[name] == nil {
		return trait
	} else if r := v.resources[name]; r != nil {
		return v.siteValue(r)
	} else if v.isLabel(name) {
		return resreq.Number(0)
	}
	return resreq.Value{}
}

// loadIndex takes logins for none, since they are not measured.
func (v *view) loadIndex(name model.ResourceName) (value float64, isIndex bool) {
	load := v.host.Load
	if load == nil || v.outlook != present {
		load = &noLoad
	}
	switch name {
	case "r15s":
		return v.host.perCPU(load.Queue15s), true
	case "r1m":
		return v.host.perCPU(load.Queue1m), true
	case "r15m":
		return v.host.perCPU(load.Queue15m), true
	case "ut":
		return load.Utilisation, true
	case "pg":
		return load.Paging, true
	case "io":
		return load.IO, true
	case "ls":
		return 0, true
	case "it":
		return math.MaxInt32, true
	}
	return 0, false
}

var noLoad model.Load

// perCPU gives LSF's effective length of a run queue, which means the same on hosts of any size.
func (h *Host) perCPU(length float64) float64 { return length / float64(max(1, h.NCPUs)) }

// SchedulingLoad returns a host's load with the run queues for each CPU, and as free only what a new job could reserve.
// It is nil if the load is not known.
func (hc *HostCache) SchedulingLoad(h *Host) *model.Load {
	if h.Load == nil {
		return nil
	}
	v := view{HostCache: hc, host: h}
	free := func(name model.ResourceName) model.Bytes {
		return model.Bytes(v.Value(name).Number * float64(model.MB))
	}
	load := *h.Load
	load.Queue15s = h.perCPU(load.Queue15s)
	load.Queue1m = h.perCPU(load.Queue1m)
	load.Queue15m = h.perCPU(load.Queue15m)
	load.FreeMemory = free(model.Memory)
	load.FreeSwap = free(model.Swap)
	load.FreeTemp = free(model.Temp)
	return &load
}

// increasing reports whether more of a resource means busier.
func (hc *HostCache) increasing(name model.ResourceName) bool {
	if r := hc.resources[name]; r != nil {
		return r.Increasing
	}
	builtin, _ := resreq.Builtin(name)
	return builtin.Increasing
}

// overThreshold returns the first load index by which the host is too busy, or "".
func (v *view) overThreshold(thresholds []model.Threshold) model.ResourceName {
	for _, t := range thresholds {
		value := v.Value(t.Index)
		if increasing := v.increasing(t.Index); value.Kind != "" &&
			(increasing && value.Number > t.Value || !increasing && value.Number < t.Value) {
			return t.Index
		}
	}
	return ""
}

// siteValue returns what a declared resource is on a host.
func (v *view) siteValue(r *resource) resreq.Value {
	text, given := v.host.values[r.Name]
	if p := r.poolOf(v.host); p != nil {
		text = p.text
		given = p.text != "" || r.live != nil
	} else if reading, found := v.host.reading(r); found {
		text = reading
		given = true
	} else if !given {
		text = r.Default
		given = r.Default != ""
	}
	switch {
	case r.Consumable && (given || r.Dynamic && v.outlook == ideal):
		return resreq.Number(max(0, v.room(v.counter(r, v.host))).Units())
	case !given:
		return absent(r.Kind)
	case r.Kind == model.Textual:
		return resreq.Text(text)
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(n) {
		return absent(r.Kind)
	}
	return resreq.Number(n)
}

func absent(kind model.ResourceKind) resreq.Value {
	if kind == model.Boolean {
		return resreq.Number(0)
	}
	return resreq.Value{}
}

func (h *Host) reading(r *resource) (value string, found bool) {
	if r.Dynamic && h.Load != nil {
		for _, reading := range h.Load.External {
			if reading.Resource == r.Name {
				return reading.Value, true
			}
		}
	}
	return "", false
}
