package history

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sim"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// longAgo dates a reading before every run, so that the core takes it for a total that all runs draw on.
const longAgo model.Time = 1

// addCluster leaves the pools' hosts to the configuration that is tried.
func (r *reader) addCluster(ctx context.Context) error {
	if err := r.addResources(ctx); err != nil {
		return err
	}
	hosts, err := r.master.Hosts(ctx)
	if err != nil {
		return err
	}
	for i := range hosts {
		if hosts[i].Pool == nil {
			r.addHost(&hosts[i])
		}
	}
	labels, err := r.master.Labels(ctx)
	for _, l := range labels {
		label := model.Label{Name: model.ResourceName(l.Name), Exclusive: l.Exclusive}
		for _, host := range l.Hosts {
			label.Hosts = append(label.Hosts, model.HostName(host))
		}
		r.Labels = append(r.Labels, label)
	}
	return err
}

// addHost closes one that takes no jobs now, and has taken none in the period.
func (r *reader) addHost(h *api.Host) {
	host := sim.Host{
		Host: model.Host{
			Name: model.HostName(h.Name), Slots: h.OfferedSlots, CPUs: cmp.Or(h.Threads, h.CPUs), GPUs: h.GPUs,
			Cores: h.Cores, Sockets: h.Sockets, NUMANodes: h.NUMANodes, GPUModels: model.KnownGPUs(h.Devices),
			Memory: model.Bytes(h.Memory), Swap: model.Bytes(h.Swap), Arch: h.Arch,
			OnlyUser: model.UserName(h.OnlyUser),
		},
		Closed: !r.worked[h.Name] && (!h.Connected || h.Closure != nil || h.Fault != nil),
	}
	if h.Load != nil {
		host.Temp = model.Bytes(h.Load.FreeTemp)
		for _, name := range slices.Sorted(maps.Keys(h.Load.External)) {
			value := string(h.Load.External[name])
			if free, err := strconv.ParseFloat(value, 64); err == nil && h.Reserved[name] > 0 {
				value = model.AmountOf(free + h.Reserved[name]).String()
			}
			host.Readings = append(host.Readings, model.Reading{
				Resource: model.ResourceName(name), Value: value, At: longAgo,
			})
		}
	}
	r.Hosts = append(r.Hosts, host)
}

// addResources takes totals as they are now. No poll's command is kept, let alone run.
func (r *reader) addResources(ctx context.Context) error {
	resources, err := r.master.Resources(ctx)
	pools := map[string]int{}
	for _, resource := range resources {
		pools[resource.Name]++
	}
	for _, resource := range resources {
		name := model.ResourceName(resource.Name)
		total := model.AmountOf(resource.Total)
		if !resource.Configured {
			live := model.Consumable{Name: name, Total: total, NonReplenishable: resource.NonReplenishable}
			if at, err := time.Parse("15:04", resource.ResetAt); err == nil {
				live.ResetAt = new(time.Duration(at.Hour())*time.Hour + time.Duration(at.Minute())*time.Minute)
			}
			r.Consumables = append(r.Consumables, live)
		} else if pools[resource.Name] == 1 {
			// If an elim feeds it, that tells only what is free at the moment.
			r.Readings = append(r.Readings, model.Reading{Resource: name, Value: total.String(), At: longAgo})
		}
	}
	return err
}
