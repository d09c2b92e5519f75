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

// mostHostRows is how many a page of the table has. The map has all.
const mostHostRows = 25

var origins = []string{"pool", "instance_type", "zone"}

// condition is how a host stands, the gravest first.
type condition struct{ Class, Title string }

var conditions = []condition{
	{"away", "unavailable"}, {"closed", "closed or draining"}, {"launching", "launching"}, {"full", "full"},
	{"busy", "partly used"}, {"idle", "idle"}, {"off", "not launched"},
}

// conditionOf returns a place in conditions.
func conditionOf(h *api.Host) int {
	class := "idle"
	switch state := cmp.Or(h.Pool, &api.PoolHost{}).State; {
	case state == api.NotLaunched:
		class = "off"
	case state == api.Launching:
		class = "launching"
	case state == api.Draining || state == api.Terminating || h.Connected && (h.Closure != nil || h.Fault != nil):
		class = "closed"
	case !h.Connected:
		class = "away"
	case h.Slots.Total() >= h.MaxSlots || h.Hindrance != nil && h.Slots.Total() > 0:
		class = "full"
	case h.Hindrance != nil:
		class = "closed"
	case h.Slots.Total() > 0:
		class = "busy"
	}
	return slices.IndexFunc(conditions, func(c condition) bool { return c.Class == class })
}

type hostRow struct {
	*api.Host
	condition
	rank int
}

// Note says why it takes no jobs, if that is known.
func (h hostRow) Note() string {
	switch {
	case h.Closure != nil:
		return Readable(strings.TrimSuffix("closed by "+h.Closure.By+": "+string(h.Closure.Comment), ": "))
	case h.Fault != nil:
		return Readable(string(h.Fault.Reason))
	case h.Pool != nil && h.Pool.Cause != "":
		return words(h.Pool.Cause)
	case h.Hindrance != nil:
		return h.Hindrance.Text
	}
	return ""
}

type hostsView struct {
	Map     template.HTML
	Key     []keyEntry
	Rows    []hostRow
	Matches int
	neighbours
	Pools []api.Pool
	// By is the one of Origins that the Traffic is parted by.
	By              string
	Origins         []string
	Charts, Traffic []drawing
}

type keyEntry struct {
	condition
	Count int
}

// Conditions and Density are for the template.
func (hostsView) Conditions() []condition { return conditions }

func (page hostsView) Density() string {
	hosts := 0
	for _, entry := range page.Key {
		hosts += entry.Count
	}
	if hosts > 2500 {
		return "thousands"
	} else if hosts > 150 {
		return "hundreds"
	}
	return ""
}

// byState has a line for each of some states of a series, in that order.
func byState(name string, states ...string) func(figures) []line {
	return func(f figures) (lines []line) {
		for _, state := range states {
			lines = append(lines, line{words(state), f.inState(state).sum(name)})
		}
		return lines
	}
}

func hostPanels(withPools bool) []panel {
	panels := []panel{
		{title: "CPU: reserved against used", needs: "slots slots_used cpus cpus_used", unit: inPercent,
			lines: func(f figures) []line {
				return []line{
					{
						"slots reserved", over(f.sum("slots_used"), f.sum("slots")),
					}, {"CPUs used", over(f.sum("cpus_used"), f.sum("cpus"))},
				}
			}},
		{title: "Memory: reserved against used", needs: "memory_bytes memory_reserved_bytes memory_used_bytes",
			unit: inPercent, lines: func(f figures) []line {
				return []line{
					{"reserved", over(f.sum("memory_reserved_bytes"), f.sum("memory_bytes"))}, {
						"used", over(f.sum("memory_used_bytes"), f.sum("memory_bytes")),
					},
				}
			}},
		{title: "Pools' slots: desired against in service", needs: "pool_slots", unit: inNumbers,
			lines: byState("pool_slots", "in_service", "desired", "launching", "draining")},
		stackBy("Pools' cost an hour", "pool_hourly_cost", "pool"),
	}
	if !withPools {
		return panels[:2]
	}
	return panels
}

func trafficPanels(by string) []panel {
	return []panel{
		perMinute("Placements a minute", "placements_total", by),
		perMinute("Failed runs a minute", "failed_runs_total", by),
		perMinute("Hosts joining, a minute", "host_joins_total", by),
		perMinute("Hosts leaving, a minute", "host_leaves_total", by),
		perMinute("Failed launches a minute", "failed_launches_total", by),
		{title: "Hosts", needs: "hosts", unit: inNumbers, stacked: true,
			lines: byState("hosts", "open", "closed", "unavailable")},
	}
}

func hostsPage(v *visit) (_ any, err error) {
	page := hostsView{By: cmp.Or(v.Get("by"), origins[0]), Origins: origins}
	if !slices.Contains(origins, page.By) {
		return nil, api.Errorf(api.BadRequest, "Hosts can be told apart by %s, but not by %.40q",
			strings.Join(origins, ", "), page.By)
	}
	from, err := v.number("from")
	if err != nil {
		return nil, err
	}
	var hosts []api.Host
	var f figures
	err = v.ask(into(&page.Pools, v.services.Cluster.Pools),
		v.series(&f, append(hostPanels(true), trafficPanels(page.By)...)),
		into(&hosts, func(ctx context.Context) ([]api.Host, error) { return v.services.Cluster.Hosts(ctx, nil) }))
	if err != nil {
		return nil, err
	}
	page.addHosts(v, slices.DeleteFunc(hosts, func(h api.Host) bool { return h.MaxSlots == 0 }))
	page.Matches = len(page.Rows)
	page.neighbours = neighboursOf(from, mostHostRows, len(page.Rows))
	page.Rows = page.Rows[min(from, uint64(page.Matches)):min(from+mostHostRows, uint64(page.Matches))]
	if page.Charts, err = f.draw(hostPanels(len(page.Pools) > 0)); err == nil {
		page.Traffic, err = f.draw(trafficPanels(page.By))
	}
	return page, err
}

// addHosts writes the map by hand, since a template takes ten times as long over each of its thousands of cells.
func (page *hostsView) addHosts(v *visit, hosts []api.Host) {
	slices.SortStableFunc(hosts, func(a, b api.Host) int { return compareNames(a.Name, b.Name) })
	var cells strings.Builder
	counts := make([]int, len(conditions))
	search := v.Get("host")
	only := v.Get("state")
	for i := range hosts {
		h := &hosts[i]
		row := hostRow{Host: h, rank: conditionOf(h)}
		row.condition = conditions[row.rank]
		counts[row.rank]++
		fmt.Fprintf(&cells,
			`<a class="%s" tabindex="-1" href="%s" title="%s: %s, %d of %d slots" style="--used:%.2f"></a>`, row.Class,
			template.HTMLEscapeString(v.Link("/jobs", "host", h.Name)), template.HTMLEscapeString(h.Name), row.Title,
			h.Slots.Total(), h.MaxSlots, ratio(float64(h.Slots.Total()), float64(h.MaxSlots)))
		if strings.Contains(h.Name, search) && (only == "" || only == row.Class) {
			page.Rows = append(page.Rows, row)
		}
	}
	for i, count := range counts {
		if count > 0 {
			page.Key = append(page.Key, keyEntry{conditions[i], count})
		}
	}
	slices.SortStableFunc(page.Rows, func(a, b hostRow) int { return cmp.Compare(a.rank, b.rank) })
	page.Map = template.HTML(cells.String())
}

// compareNames puts node9 before node10.
func compareNames(a, b string) int {
	const digits = "0123456789"
	return cmp.Or(cmp.Compare(strings.TrimRight(a, digits), strings.TrimRight(b, digits)), cmp.Compare(len(a), len(b)),
		cmp.Compare(a, b))
}
