// Package pinning chooses the processors of a host's runs.
//
// The master only counts them. That enough are free does not make them whole cores or sockets, so a run may move aside
// those of smaller units, and those that share theirs.
package pinning

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/internal/sys/topology"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// CPUs are the numbers of hardware threads, in order.
type CPUs []int

// String writes them as the kernel reads them.
func (c CPUs) String() string {
	words := make([]string, len(c))
	for i, number := range c {
		words[i] = strconv.Itoa(number)
	}
	return strings.Join(words, ",")
}

// Pin is what a run has asked for and got. It is stored under its JSON names.
type Pin struct {
	model.Pinning `json:"asked"`
	CPUs          CPUs `json:"cpus"`
}

// Map has the pins of runs that are not suspended. It is not safe for concurrent use.
type Map struct {
	topology topology.Topology
	pins     map[model.RunID]Pin
}

// NewMap returns one on which all are free.
func NewMap(t topology.Topology) *Map { return &Map{topology: t, pins: map[model.RunID]Pin{}} }

// Has reports whether a run has its CPUs.
func (m *Map) Has(run model.RunID) bool { return m.pins[run].Count > 0 }

// Drop frees a run's CPUs.
func (m *Map) Drop(run model.RunID) { delete(m.pins, run) }

// Restore gives a run the CPUs that it had, whoever else has them.
func (m *Map) Restore(run model.RunID, pin Pin) { m.pins[run] = pin }

// Take gives a run CPUs: those that it had, if they are as good as any. It returns the pins that it has made or moved.
func (m *Map) Take(run model.RunID, pin Pin) map[model.RunID]Pin {
	changed := map[model.RunID]Pin{}
	m.take(run, pin, changed)
	return changed
}

func (m *Map) take(run model.RunID, pin Pin, changed map[model.RunID]Pin) {
	m.Drop(run)
	pin.CPUs = m.choose(pin)
	m.pins[run] = pin
	changed[run] = pin
	isTaken := func(cpu int) bool { return slices.Contains(pin.CPUs, cpu) }
	for _, id := range slices.SortedFunc(maps.Keys(m.pins), model.RunID.Compare) {
		if other := m.pins[id]; outranks(pin, other) && slices.ContainsFunc(other.CPUs, isTaken) {
			m.take(id, other, changed)
		}
	}
}

// outranks reports whether one may move the other aside.
func outranks(one, other Pin) bool {
	return !one.Shared && (other.Shared || rank[one.Unit] > rank[other.Unit])
}

// rank has a socket above a NUMA node, since few machines have nodes of several sockets.
var rank = map[model.CPUUnit]int{model.ByThread: 0, model.ByCore: 1, model.ByNUMA: 2, model.BySocket: 3}

// cost is what speaks against some CPUs, the weightiest first.
type cost [4]int

// These are its parts.
const (
	// owners have them to themselves, and will not move.
	owners = iota
	// neighbours move aside, or share them.
	neighbours
	// spread counts the NUMA nodes beyond the first.
	spread
	// unfamiliar counts those that the run did not have before.
	unfamiliar
)

func (c cost) compare(other cost) int { return slices.Compare(c[:], other[:]) }

func (c *cost) add(more cost) {
	for i := range c {
		c[i] += more[i]
	}
}

// offer is some units, and their cost.
type offer struct {
	cpus topology.Topology
	cost cost
}

// choose compares the best on each NUMA node that is large enough with the best of the whole machine.
func (m *Map) choose(pin Pin) (cpus CPUs) {
	costs := m.costs(pin)
	var best *offer
	for _, among := range append(m.nodesFor(pin), m.topology) {
		o := cheapest(among, pin.Pinning, costs)
		if !pin.Shared {
			// It is worth moving others to stay on one node.
			o.cost[neighbours], o.cost[spread] = o.cost[spread], o.cost[neighbours]
		}
		if best == nil || o.cost.compare(best.cost) < 0 {
			best = &o
		}
	}
	for _, cpu := range best.cpus {
		cpus = append(cpus, cpu.Number)
	}
	slices.Sort(cpus)
	return cpus
}

func (m *Map) nodesFor(pin Pin) []topology.Topology {
	return slices.DeleteFunc(m.topology.Units(model.ByNUMA), func(node topology.Topology) bool {
		return pin.Unit == model.BySocket || node.Count(pin.Unit) < pin.Count
	})
}

// costs returns that of each CPU to a run.
func (m *Map) costs(pin Pin) map[int]*cost {
	costs := map[int]*cost{}
	for _, cpu := range m.topology {
		costs[cpu.Number] = new(cost)
		if !slices.Contains(pin.CPUs, cpu.Number) {
			costs[cpu.Number][unfamiliar] = 1
		}
	}
	for _, other := range m.pins {
		part := owners
		if other.Shared || outranks(pin, other) {
			part = neighbours
		}
		for _, number := range other.CPUs {
			if c := costs[number]; c != nil { // it may have gone offline
				c[part]++
			}
		}
	}
	return costs
}

// cheapest takes all that there are, if that is too few. Of equal ones it fills a core, and then a node, first.
func cheapest(among topology.Topology, wanted model.Pinning, costs map[int]*cost) (sum offer) {
	var inOrder topology.Topology
	for _, node := range among.Units(model.ByNUMA) {
		inOrder = append(inOrder, slices.Concat(node.Units(model.ByCore)...)...)
	}
	var units []offer
	for _, cpus := range inOrder.Units(wanted.Unit) {
		unit := offer{cpus: cpus}
		for _, cpu := range cpus {
			unit.cost.add(*costs[cpu.Number])
		}
		units = append(units, unit)
	}
	slices.SortStableFunc(units, func(a, b offer) int { return a.cost.compare(b.cost) })
	for _, unit := range units[:min(len(units), int(wanted.Count))] {
		sum.cpus = append(sum.cpus, unit.cpus...)
		sum.cost.add(unit.cost)
	}
	sum.cost[spread] = int(cmp.Or(sum.cpus.Count(model.ByNUMA), 1)) - 1
	return sum
}
