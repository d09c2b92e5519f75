package dashboard

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/scoria-sched/scoria/api"
)

var resourcePanels = []panel{
	{title: "Use of each resource", needs: "resource_used resource_capacity", unit: inPercent, lines: resourceUse},
	{title: "Jobs that wait for each", needs: "resource_waiting_jobs", unit: inCounts, legend: level,
		lines: func(f figures) []line {
			return f.by("resource_waiting_jobs", "resource", func(name string) lead {
				return toJobs(ofJobs, "resource", name, "state", readyFilter)
			})
		}},
}

// resourceUse leaves out the line for all others, whose units differ.
func resourceUse(f figures) (lines []line) {
	capacities := f.groups("resource_capacity", "resource")
	for _, l := range f.by("resource_used", "resource", func(name string) lead { return toJobs("", "holds", name) }) {
		if capacity, known := capacities[l.name]; known {
			l.values = over(l.values, capacity.values)
			lines = append(lines, l)
		}
	}
	return lines
}

// mostStakes bounds the holders, and the waiters, that are named for a resource.
const mostStakes = 5

type resourceRow struct {
	api.Resource
	// Location is that parameter. It is empty unless the resource has several.
	Location string
}

// resourceRows is given those of each name together.
func resourceRows(resources []api.Resource) []resourceRow {
	rows := make([]resourceRow, len(resources))
	position := 0
	for i, r := range resources {
		if i == 0 || resources[i-1].Name != r.Name {
			position = 0
		}
		position++
		rows[i].Resource = r
		if position > 1 || i+1 < len(resources) && resources[i+1].Name == r.Name {
			rows[i].Location = strconv.Itoa(position)
		}
	}
	return rows
}

// stakes are the largest of a resource's.
type stakes struct {
	Shown []api.Stake
	More  bool
}

func (r resourceRow) Holders() stakes { return r.largest(func(s api.Stake) float64 { return s.Held }) }

func (r resourceRow) Waiters() stakes {
	return r.largest(func(s api.Stake) float64 { return float64(s.Waiting) })
}

func (r resourceRow) largest(size func(api.Stake) float64) stakes {
	all := slices.DeleteFunc(slices.Clone(r.Stakes), func(s api.Stake) bool { return size(s) == 0 })
	slices.SortStableFunc(all, func(a, b api.Stake) int { return cmp.Compare(size(b), size(a)) })
	return stakes{all[:min(len(all), mostStakes)], len(all) > mostStakes}
}
