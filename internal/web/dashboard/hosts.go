package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
)

// hostsShown is how many a page of the table has. The map has all.
const hostsShown = 25

// look is how a host stands. It divides those that are open more finely than its condition does.
type look struct {
	Class, Title string
	condition    api.HostCondition
}

// looks has the gravest first.
var looks = []look{
	{"away", "unavailable", api.HostAway},
	{"closed", "closed or draining", api.HostClosed},
	{"launching", "launching", api.HostLaunching},
	{"barred", "open, but takes no jobs now", api.HostOpen},
	{"full", "full", api.HostOpen},
	{"busy", "partly used", api.HostOpen},
	{"idle", "idle", api.HostOpen},
	{"off", "not launched", api.HostNotLaunched},
}

// rankOf returns a place in looks.
func rankOf(h *api.Host) int {
	class := "idle"
	switch {
	case h.SlotsUsed >= h.MaxSlots || h.Hindrance != nil && h.Hindrance.Code == "host_exclusive":
		class = "full"
	case h.Hindrance != nil:
		class = "barred"
	case h.SlotsUsed > 0:
		class = "busy"
	}
	return slices.IndexFunc(looks, func(l look) bool {
		return l.condition == h.Condition && (h.Condition != api.HostOpen || l.Class == class)
	})
}

type hostRow struct {
	*api.Host
	look
	rank int
}

// Stopped counts the slots of its jobs that are suspended, by whomever.
func (h hostRow) Stopped() int { return h.Slots.Suspended + h.Slots.Paused }

// InUse is as last known of a host that is not connected. The cluster's own count leaves those out.
func (h hostRow) InUse() int {
	if h.Connected {
		return h.SlotsUsed
	}
	return min(h.Slots.Running+h.Stopped(), h.MaxSlots)
}

// Machine says what it is.
func (h hostRow) Machine() string {
	if h.Pool == nil {
		return h.Model
	}
	traits := []string{h.origin("pool"), h.Pool.InstanceType, h.Pool.Zone}
	if h.Pool.Spot {
		traits = append(traits, "spot")
	}
	return strings.Join(strings.Fields(strings.Join(traits, " ")), " ")
}

// Note says why it takes no jobs, and since when, as far as that is known.
func (h hostRow) Note() string {
	var notes []string
	add := func(format string, args ...any) {
		notes = append(notes, strings.TrimSuffix(fmt.Sprintf(format, args...), ": "))
	}
	if a := h.Absence; a != nil && a.Reason != "" {
		add("left at %s: %s", when(a.Since), a.Reason)
	} else if a != nil && !a.Since.IsZero() {
		add("not heard from since this master began, at %s", when(a.Since))
	}
	if !h.Connected && h.InUse() > 0 {
		add("its slots are shown as last known")
	}
	if c := h.Closure; c != nil {
		add("closed by %s at %s: %s", c.By, when(c.At), c.Comment)
	}
	if f := h.Fault; f != nil && h.Connected {
		add("closed itself at %s: %s", when(f.Since), f.Reason)
	}
	if p := h.Pool; p != nil && !p.ReclaimAt.IsZero() {
		add("reclaimed: it goes by %s", when(p.ReclaimAt))
	} else if p != nil && p.State != api.InService && p.State != api.NotLaunched {
		add("%s since %s: %s", words(string(p.State)), when(p.Since), words(p.Cause))
	}
	if p := h.Pool; p != nil && p.OtherState != "" {
		add("another machine of its name is %s", words(string(p.OtherState)))
	}
	if h.Hindrance != nil {
		add("%s", h.Hindrance.Text)
	}
	return strings.Join(notes, "; ")
}

type hostsView struct {
	*hostFilter
	// HasAny is of the whole cluster. The Map and the Key are of the hosts that match in all but their state.
	HasAny bool
	hostMap
	Key    []keyEntry
	Hosts  paged[hostRow]
	Total  string
	Charts []drawing
}

type keyEntry struct {
	look
	Count template.HTML
}

// Looks is for the template.
func (hostsView) Looks() []look { return looks }

var hostPanels = []panel{
	{title: "CPU: reserved against used", needs: "slots slots_used cpus cpus_used", unit: inPercent,
		lines: func(f figures) []line {
			return []line{
				f.part("slots reserved", "slots_used", "slots").in(blue),
				f.part("CPUs used", "cpus_used", "cpus").in(teal),
			}
		}},
	{title: "Memory: reserved against used", needs: "memory_bytes memory_reserved_bytes memory_used_bytes",
		unit: inPercent, lines: func(f figures) []line {
			return []line{
				f.part("reserved", "memory_reserved_bytes", "memory_bytes").in(blue),
				f.part("used", "memory_used_bytes", "memory_bytes").in(teal),
			}
		}},
	{title: "Hosts by state", needs: "hosts", unit: inCounts, stacked: true, legend: level,
		lines: func(f figures) []line {
			of := func(condition api.HostCondition, parameter string) line {
				name := string(condition)
				return f.inState(name).line(name, "hosts").leading(toHosts(ofHosts, "state", parameter))
			}
			return []line{
				of(api.HostOpen, "open").in(blue), of(api.HostClosed, "closed").in(purple),
				of(api.HostLaunching, "launching").in(orange), of(api.HostAway, "away").in(red),
			}
		}},
}

func hostsPage(v *visit) (_ any, err error) {
	if by := v.Get("by"); by != "" { // that page was once a part of this
		v.redirect = v.Link("/capacity", "by", by)
		return nil, checkOrigin(by)
	}
	var page hostsView
	var hosts []api.Host
	var f figures
	filter, questions := v.hostFilter()
	questions = append(questions, v.series(&f, hostPanels),
		into(&hosts, func(ctx context.Context) ([]api.Host, error) { return v.services.Cluster.Hosts(ctx, nil) }))
	if err := v.ask(questions...); err != nil {
		return nil, err
	}
	rows := hostRows(hosts)
	page.HasAny = len(rows) > 0
	page.hostFilter = filter
	rows = slices.DeleteFunc(rows, func(h hostRow) bool { return !filter.matches(h) })
	page.hostMap = v.drawHosts(rows)
	page.addKey(v, rows)
	page.addTable(v, slices.DeleteFunc(rows, func(h hostRow) bool { return !h.isIn(v.Get("state")) }))
	page.Charts, err = v.draw(f, hostPanels)
	return page, err
}

// hostRows has those with slots or jobs, by name.
func hostRows(hosts []api.Host) (rows []hostRow) {
	for i := range hosts {
		if rank := rankOf(&hosts[i]); rank >= 0 {
			rows = append(rows, hostRow{&hosts[i], looks[rank], rank})
		}
	}
	slices.SortFunc(rows, func(a, b hostRow) int { return compareNames(a.Name, b.Name) })
	return rows
}

func (page *hostsView) addKey(v *visit, rows []hostRow) {
	counts := make([]int, len(looks))
	for _, h := range rows {
		counts[h.rank]++
	}
	for rank, count := range counts {
		if l := looks[rank]; count > 0 {
			page.Key = append(page.Key, keyEntry{l, v.Count(ofHosts, count, v.With("state", l.Class))})
		}
	}
}

func (page *hostsView) addTable(v *visit, rows []hostRow) {
	var slots, used, held int
	for _, h := range rows {
		slots += h.MaxSlots
		used += h.InUse()
		held += page.Held[h.Name]
	}
	page.Total = fmt.Sprintf("%s, with %s of %s in use", plural(len(rows), "host", "hosts"), whole(used),
		plural(slots, "slot", "slots"))
	if page.Class != "" {
		page.Total += fmt.Sprintf(", and %s of the pool's units held", whole(held))
	}
	slices.SortStableFunc(rows, func(a, b hostRow) int { return cmp.Compare(a.rank, b.rank) })
	page.Hosts = pageOf(v, "from", rows, hostsShown)
}

// compareNames puts node9 before node10.
func compareNames(a, b string) int {
	const digits = "0123456789"
	return cmp.Or(cmp.Compare(strings.TrimRight(a, digits), strings.TrimRight(b, digits)), cmp.Compare(len(a), len(b)),
		cmp.Compare(a, b))
}
