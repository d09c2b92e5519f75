package cluster

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// hostValues is a host as a requirement sees it. An unavailable one has no load.
type hostValues struct {
	site *siteResources
	*api.Host
}

// IsNamed implements resreq.Host.
func (h hostValues) IsNamed(name model.HostName) bool {
	return h.site.config.ShortName(name) == h.site.config.ShortName(model.HostName(h.Name))
}

// Value implements resreq.Host.
func (h hostValues) Value(name model.ResourceName) resreq.Value {
	switch name {
	case "hname":
		return resreq.Text(h.Name)
	case "type":
		return resreq.Text(h.Type)
	case "model":
		return resreq.Text(h.Model)
	case "status":
		if h.Connected {
			return resreq.Text("ok")
		}
		return resreq.Text("unavail")
	case "server":
		return resreq.Number(float64(min(1, h.MaxSlots)))
	case "cpuf":
		return resreq.Number(1)
	case "ncpus":
		return resreq.Number(float64(h.CPUs))
	case "maxmem":
		return inMegabytes(h.Memory)
	case "maxswp":
		return inMegabytes(h.Swap)
	case model.GPUs:
		return resreq.Number(float64(h.GPUs))
	case "maxslots":
		return resreq.Number(float64(h.MaxSlots))
	case model.Slots:
		return resreq.Number(float64(max(0, h.MaxSlots-h.Slots.Total())))
	}
	if r, declared := h.site.declared[name]; declared {
		return h.siteValue(r)
	}
	if _, isTrait := resreq.GPUTrait(name); isTrait {
		return resreq.GPUTraits(model.KnownGPUs(h.Devices))[name]
	}
	return h.loadIndex(name)
}

func inMegabytes(bytes uint64) resreq.Value { return resreq.Number(float64(bytes) / float64(model.MB)) }

// loadIndex has for logins, idle time and maxtmp what dispatch takes them for.
func (h hostValues) loadIndex(name model.ResourceName) resreq.Value {
	l := h.SchedulingLoad
	if l == nil {
		return resreq.Value{}
	}
	switch name {
	case "r15s":
		return resreq.Number(l.Queue15s)
	case "r1m":
		return resreq.Number(l.Queue1m)
	case "r15m":
		return resreq.Number(l.Queue15m)
	case "ut":
		return resreq.Number(l.Utilisation)
	case "pg":
		return resreq.Number(l.Paging)
	case "io":
		return resreq.Number(l.IO)
	case "ls":
		return resreq.Number(0)
	case "it":
		return resreq.Number(math.MaxInt32)
	case model.Memory:
		return inMegabytes(l.FreeMemory)
	case model.Swap:
		return inMegabytes(l.FreeSwap)
	case model.Temp:
		return inMegabytes(l.FreeTemp)
	case "maxtmp":
		return inMegabytes(h.Load.FreeTemp)
	}
	return resreq.Value{}
}

// siteValue is, of a consumable resource, what is free.
func (h hostValues) siteValue(r model.Resource) resreq.Value {
	text, shared := h.sharedText(r.Name)
	if !shared {
		text = cmp.Or(h.ownText(string(r.Name)), r.Default)
	}
	n, err := strconv.ParseFloat(text, 64)
	switch {
	case r.Kind == model.Textual && text != "":
		return resreq.Text(text)
	case r.Kind == model.Boolean:
		return resreq.Number(n)
	case err != nil || math.IsNaN(n):
		return resreq.Value{}
	case r.Consumable && !shared:
		return resreq.Number(max(0, n-h.Reserved[string(r.Name)]))
	}
	return resreq.Number(n)
}

func (h hostValues) sharedText(name model.ResourceName) (text string, shared bool) {
	for _, pool := range h.site.pools[name] {
		if isListed(h.site.config, h.Name, pool.hosts) {
			return pool.text, true
		}
	}
	return "", false
}

// ownText is what the host's elim has reported, or else what it is configured with.
func (h hostValues) ownText(name string) string {
	if h.Load != nil && h.Load.External[name] != "" {
		return string(h.Load.External[name])
	}
	for _, word := range h.Resources {
		if key, value, _ := strings.Cut(strings.TrimPrefix(word, "!"), "="); key == name {
			return cmp.Or(value, "1")
		}
	}
	return ""
}
