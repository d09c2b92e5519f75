package acctlog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/internal/ledger/acct"
	"github.com/scoria-sched/scoria/internal/sim"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// A log does not say what its cluster had, but it had at least the most that was in use at once.

// load has what runs have used of each host, and of each resource that hosts share.
type load struct {
	config      *model.Config
	slots, gpus map[model.HostName]*gauge
	shared      map[model.ResourceName]*gauge
}

func newLoad(config *model.Config) load {
	return load{
		config: config, slots: map[model.HostName]*gauge{}, gpus: map[model.HostName]*gauge{},
		shared: map[model.ResourceName]*gauge{},
	}
}

// gauge has the changes of an amount.
type gauge []change

type change struct {
	at model.Time
	by model.Amount
}

// hold gives no time to what a log, which has only seconds, shows as held for none.
func hold[Name ~string](gauges map[Name]*gauge, name Name, amount model.Amount, from, to model.Time) {
	g := gauges[name]
	if g == nil {
		g = new(gauge)
		gauges[kept(name)] = g
	}
	if to > from {
		*g = append(*g, change{from, amount}, change{to, -amount})
	} else {
		*g = append(*g, change{by: amount})
	}
}

// peak takes a change without a time for an amount that was held alone. A nil gauge has none.
func (g *gauge) peak() (most model.Amount) {
	if g == nil {
		return 0
	}
	slices.SortFunc(*g, func(a, b change) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.by, b.by)) })
	var level model.Amount
	for _, c := range *g {
		if c.at != 0 {
			level += c.by
		}
		most = max(most, level, c.by)
	}
	return min(most, model.MaxAmount)
}

func (l *load) add(o *model.Outcome) {
	parts := acct.Parts(&o.Run)
	from := o.Charge.Begin
	for _, s := range o.Charge.Stretches {
		to := from.Add(s.Length)
		if !s.Suspended {
			l.addStretch(parts, s, from, to)
		}
		from = to
	}
}

func (l *load) addStretch(parts []model.Part, s model.Stretch, from, to model.Time) {
	for _, part := range parts {
		own, _, _ := strings.Cut(string(part.Host), "@") // that of another cluster has its name behind
		host := l.config.ShortName(model.HostName(own))
		hold(l.slots, host, model.Amount(part.Slots)*model.One, from, to)
		if gpus := s.Amount(model.GPUs); gpus > 0 {
			hold(l.gpus, host, gpus/model.Amount(len(parts)), from, to)
		}
	}
	for _, q := range s.Held {
		if q.Resource.IsShared() {
			hold(l.shared, q.Resource, q.Amount, from, to)
		}
	}
}

// furnish gives a workload its hosts and its resources, and says what is assumed of them.
func (l *load) furnish(w *sim.Workload, slots *int32) {
	assume := func(format string, args ...any) { w.Assumed = append(w.Assumed, fmt.Sprintf(format, args...)) }
	idle := l.addHosts(w)
	if slots != nil {
		w.UseOneHost(*slots)
		assume("In place of the site's hosts there is one of %d slots", *slots)
	} else {
		assume("The cluster has the %d host(s) that ran a job. One without a number for MXJ has as many slots as it "+
			"had in use at once", len(w.Hosts)-idle)
	}
	if slots == nil && idle > 0 {
		assume("It also has %d that ran none, with the MXJ that lsb.hosts gives each by its name", idle)
	}
	assume("No host lacks memory or is ever down, since the log tells neither")
	if len(l.gpus) > 0 {
		assume("Each host of the log has as many GPUs as it had in use at once")
	}
	if totals := l.addResources(w); len(totals) > 0 {
		assume("A resource whose total is not configured has the most that was reserved at once: %s",
			strings.Join(totals, ", "))
	}
}

// addHosts returns how many of them only the configuration has.
func (l *load) addHosts(w *sim.Workload) (idle int) {
	names := slices.AppendSeq(l.configuredHosts(), maps.Keys(l.slots))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if _, err := name.Range(); err != nil || name.IsRange() {
			continue
		}
		slots := int32(min(l.slots[name].peak()/model.One, model.MaxHostSlots))
		host := sim.AmpleHost(name, slots)
		host.GPUs = int32(min((l.gpus[name].peak()+model.One-1)/model.One, model.MaxHostGPUs))
		w.Hosts = append(w.Hosts, host)
		if l.slots[name] == nil {
			idle++
		}
	}
	return idle
}

// configuredHosts leaves out the rows of lsb.hosts that are for a type or a model.
func (l *load) configuredHosts() (names []model.HostName) {
	isKind := map[string]bool{strings.ToUpper(sim.Arch): true}
	for name, traits := range l.config.HostTraits {
		isKind[strings.ToUpper(traits.Type)] = true
		isKind[strings.ToUpper(traits.Model)] = true
		names = append(names, name)
	}
	for name := range l.config.HostSlots {
		if !isKind[strings.ToUpper(string(name))] {
			names = append(names, name)
		}
	}
	return names
}

// addResources returns the totals that it has given.
func (l *load) addResources(w *sim.Workload) (totals []string) {
	// longAgo dates a reading before every run, so that the core takes it for a total that all runs draw on.
	const longAgo model.Time = 1
	for _, name := range slices.Sorted(maps.Keys(l.shared)) {
		total := l.shared[name].peak()
		at := slices.IndexFunc(l.config.Resources, func(r model.Resource) bool { return r.Name == name })
		switch {
		case at < 0:
			w.Consumables = append(w.Consumables, model.Consumable{Name: name, Total: total})
		case l.config.Resources[at].Dynamic:
			w.Readings = append(w.Readings, model.Reading{Resource: name, Value: total.String(), At: longAgo})
		default:
			continue
		}
		totals = append(totals, fmt.Sprintf("%s=%v", name, total))
	}
	return totals
}
