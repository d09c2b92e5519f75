package dashboard

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
)

type capacityView struct {
	Pools paged[api.Pool]
	// By is the one of Origins that the Rows and the charts are parted by.
	By              string
	Rows            paged[capacityRow]
	Charts, Traffic []drawing
}

// Origins is for the template.
func (capacityView) Origins() []string { return origins }

// capacityRow adds up the connected hosts of one origin.
type capacityRow struct {
	Name, Parameter    string
	Hosts, Slots, Used int
	Memory             uint64
	Cost               float64
}

func checkOrigin(by string) error {
	if slices.Contains(origins, by) {
		return nil
	}
	return api.Errorf(api.BadRequest, "Hosts can be told apart by %s, but not by %.40q",
		strings.Join(origins, ", "), by)
}

// originPanel is of a gauge. Its legend leads to the hosts of each origin that are in a state.
func originPanel(title, name, by string, of counted, state string) panel {
	leadOf := func(parameter string) lead { return toHosts(of, by, parameter, "state", state) }
	return panel{
		title: title, needs: name, unit: inCounts, stacked: true, legend: level,
		lines: func(f figures) []line { return f.byOrigin(name, by, leadOf) },
	}
}

func capacityPanels(by string) []panel {
	memory := originPanel("Memory", "capacity_memory_bytes", by, "", "connected")
	memory.unit = inBytes
	cost := originPanel("Cost an hour", "capacity_hourly_cost", by, "", "")
	cost.unit = inNumbers
	return []panel{
		originPanel("Hosts", "capacity_hosts", by, ofHosts, "connected"),
		originPanel("Slots", "capacity_slots", by, ofCapacity, "connected"),
		memory, cost,
	}
}

// trafficPanels has placements as a rate: there are too many to keep singly, and history lacks a run's type and zone.
func trafficPanels(by string) []panel {
	placements := originPanel("Placements a second", "placements_total", by, "", "")
	placements.unit = inNumbers
	placements.legend = mean
	panels := []panel{placements}
	for _, kind := range eventKinds {
		panels = append(panels, kind.panel(by))
	}
	return append(panels, poolSlotsPanel)
}

var poolSlotsPanel = panel{
	title: "All pools' slots: desired against in service", needs: "pool_slots", unit: inCounts, legend: level,
	lines: func(f figures) []line {
		of := func(state string) line { return f.inState(state).line(words(state), "pool_slots") }
		ofMachines := func(state string) line { return of(state).leading(toHosts("", "machine", state)) }
		return []line{
			of("desired").in(grey), ofMachines("in_service").in(blue), ofMachines("launching").in(orange),
			ofMachines("draining").in(purple),
		}
	},
}

func capacityPage(v *visit) (any, error) {
	page := capacityView{By: cmp.Or(v.Get("by"), origins[0])}
	if err := checkOrigin(page.By); err != nil {
		return nil, err
	}
	levels := capacityPanels(page.By)
	panels := slices.Concat(levels, trafficPanels(page.By))
	var pools []api.Pool
	var hosts []api.Host
	var f figures
	err := v.ask(into(&pools, v.services.Cluster.Pools), v.series(&f, panels),
		into(&hosts, func(ctx context.Context) ([]api.Host, error) { return v.services.Cluster.Hosts(ctx, nil) }))
	if err != nil {
		return nil, err
	}
	page.Pools = pageOf(v, "pools_from", pools, rowsShown)
	page.Rows = pageOf(v, "from", capacityRows(hostRows(hosts), f, page.By), rowsShown)
	charts, err := v.draw(f, panels)
	if err != nil {
		return nil, err
	}
	page.Charts, page.Traffic = charts[:len(levels)], charts[len(levels):]
	return page, nil
}

func capacityRows(hosts []hostRow, f figures, by string) (rows []capacityRow) {
	sums := map[string]capacityRow{}
	for origin, l := range f.groups("capacity_hourly_cost", by) {
		if l.level > 0 {
			sums[origin] = capacityRow{Cost: l.level}
		}
	}
	for _, h := range hosts {
		if !h.Connected {
			continue
		}
		sum := sums[h.origin(by)]
		sum.Hosts++
		sum.Slots += h.MaxSlots
		sum.Used += h.SlotsUsed
		sum.Memory += h.Memory
		sums[h.origin(by)] = sum
	}
	for _, origin := range slices.Sorted(maps.Keys(sums)) {
		row := sums[origin]
		row.Name = cmp.Or(origin, "no "+words(by))
		row.Parameter = cmp.Or(origin, noOrigin)
		rows = append(rows, row)
	}
	return rows
}
