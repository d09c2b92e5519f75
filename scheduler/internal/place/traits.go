package place

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// traits are what the configuration and the labels make of a host.
type traits struct {
	short  model.HostName
	groups []model.GroupName
	// Type and Model are the configuration's, or else its architecture.
	Type, Model string
	values      map[model.ResourceName]string
	gpus        []model.GPU
	gpuTraits   map[model.ResourceName]resreq.Value
	// NCPUs counts its processors in the configuration's unit.
	NCPUs int32
	// Labels are those that were set live. A job must ask for one of exclusive, if there are any.
	Labels, exclusive []model.ResourceName

	// hasRow says that lsf.cluster or lsb.hosts has something to say of it by name.
	hasRow     bool
	windows    model.Windows
	thresholds []model.Threshold
}

func (hc *HostCache) describeHosts() {
	for _, h := range hc.hosts {
		hc.describe(h)
	}
}

func (hc *HostCache) describe(h *Host) {
	hc.change(h, true, func() {
		h.traits, h.Capacity = hc.traitsOf(h)
		h.describeGPUs(&h.Host)
		for _, c := range h.own {
			c.Total = hc.ownTotal(h, c.resource)
		}
		h.inAdvance = hc.advanceSlotsOn(h)
		hc.mapStocks(h)
	})
}

func (hc *HostCache) traitsOf(h *Host) (t traits, slots int32) {
	config := hc.config
	t = traits{short: config.ShortName(h.Name), groups: config.GroupsOf(h.Name), NCPUs: h.CountCPUs(config.CPUUnit)}
	row, hasTraits := config.HostTraits[t.short]
	_, hasRules := config.HostRules[t.short]
	t.hasRow = hasTraits || hasRules
	t.Type, t.Model = cmp.Or(row.Type, strings.ToUpper(h.Arch)), cmp.Or(row.Model, h.Arch)
	t.values = row.Values
	t.exclusive = slices.Clone(row.Exclusive)
	for _, name := range slices.Sorted(maps.Keys(hc.labels)) {
		if _, has := slices.BinarySearch(hc.labels[name].Hosts, t.short); has || h.Pool != nil && h.Pool.Label == name {
			t.Labels = append(t.Labels, name)
			if hc.labels[name].Exclusive {
				t.exclusive = append(t.exclusive, name)
			}
		}
	}
	// Each column of lsb.hosts comes from the most particular row that has it.
	rows := []model.HostName{t.short, model.HostName(t.Model), model.HostName(t.Type)}
	for _, name := range append(rows, "default") {
		if t.windows == nil {
			t.windows = config.HostRules[name].Windows
		}
		if t.thresholds == nil {
			t.thresholds = config.HostRules[name].Thresholds
		}
	}
	switch {
	case h.Pool != nil:
		h.addTo(&t)
		return t, h.Kind.Slots
	case row.SubmitOnly:
		return t, 0
	}
	return t, capacity(config, &h.Host, rows)
}

// capacity does not let a general row turn a submit-only host into a server.
func capacity(config *model.Config, h *model.Host, rows []model.HostName) int32 {
	rule := model.SlotRule{Slots: h.Slots}
	if config.DefaultSlots != nil && h.Slots > 0 {
		rule = *config.DefaultSlots
	}
	for i, name := range slices.Backward(rows) {
		if named, found := config.HostSlots[name]; found && (i == 0 || h.Slots > 0) {
			rule = named
		}
	}
	if rule.PerCPU {
		return h.CountCPUs(config.CPUUnit)
	}
	return rule.Slots
}

// In reports whether a list takes the host in.
func (h *Host) In(list *resreq.Hosts) bool { return list.Preference(h.short, h.groups) >= 0 }

// SetLabel adds or changes a label.
func (hc *HostCache) SetLabel(label model.Label) {
	hc.labels[label.Name] = &label
	hc.describeHosts()
	hc.reshape()
}

// Label returns the label of that name, or nil.
func (hc *HostCache) Label(name model.ResourceName) *model.Label { return hc.labels[name] }

// Labels returns all, by name.
func (hc *HostCache) Labels() (labels []model.Label) {
	for _, name := range slices.Sorted(maps.Keys(hc.labels)) {
		labels = append(labels, *hc.labels[name])
	}
	return labels
}
