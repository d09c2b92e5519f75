package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
)

// mostStakes bounds the holders, and the waiters, that are named for a resource, and mostLimits the rows of limits.
const mostStakes, mostLimits = 6, 20

var queuePanels = []panel{
	{
		title: "Pending jobs by queue", needs: "jobs", unit: inNumbers, stacked: true, lines: func(f figures) []line {
			return f.inState("waiting").by("jobs", "queue")
		},
	},
	{title: "Running slots by queue", needs: "queue_slots", unit: inNumbers, stacked: true,
		lines: func(f figures) []line {
			return f.inState("running").by("queue_slots", "queue")
		}},
}

var resourcePanels = []panel{
	{title: "Use of each resource", needs: "resource_used resource_capacity", unit: inPercent,
		lines: func(f figures) []line {
			capacities := f.groups("resource_capacity", "resource")
			return slices.DeleteFunc(f.by("resource_used", "resource"), func(l line) bool {
				capacity, known := capacities[l.name]
				return !known || over(l.values, capacity) == nil
			})
		}},
	{
		title: "Jobs that wait for each", needs: "resource_waiting_jobs", unit: inNumbers,
		lines: func(f figures) []line { return f.by("resource_waiting_jobs", "resource") },
	},
}

type queueRow struct{ api.Queue }

// Stopped counts the slots of jobs that are suspended, by whomever.
func (q queueRow) Stopped() int { return q.Slots.Suspended + q.Slots.Paused }

// Limits names them as lsb.queues does.
func (q queueRow) Limits() string {
	var limits []string
	for _, key := range slices.Sorted(maps.Keys(q.SlotLimits)) {
		limits = append(limits, key+" "+amount(q.SlotLimits[key]))
	}
	if q.MaxSlots > 0 {
		limits = append(limits, fmt.Sprint("PROCLIMIT ", q.MaxSlots))
	}
	if q.MaxLimits.Run > 0 {
		limits = append(limits, "RUNLIMIT "+seconds(q.MaxLimits.Run.Seconds()))
	}
	if q.MaxLimits.Memory > 0 {
		limits = append(limits, "MEMLIMIT "+size(float64(q.MaxLimits.Memory)))
	}
	return strings.Join(limits, ", ")
}

type limitRow struct {
	Name, Consumer string
	api.Allowance
}

// consumerOf says whose an allowance is.
func consumerOf(l api.ResourceLimit, a api.Allowance) string {
	var parts []string
	add := func(kind, one string, all api.Consumers) {
		if name := cmp.Or(one, all.Written); name != "" {
			parts = append(parts, kind+" "+Readable(name))
		}
	}
	add("user", a.User, l.Users)
	add("queue", a.Queue, l.Queues)
	add("project", string(a.Project), l.Projects)
	add("host", a.Host, l.Hosts)
	return cmp.Or(strings.Join(parts, ", "), "all together")
}

func fullest(limits []api.ResourceLimit) (shown []limitRow, more int) {
	for _, limit := range limits {
		for _, allowance := range limit.Allowances {
			shown = append(shown, limitRow{cmp.Or(limit.Name, limit.Key), consumerOf(limit, allowance), allowance})
		}
	}
	slices.SortStableFunc(shown, func(a, b limitRow) int {
		return cmp.Compare(ratio(b.Used, b.Total), ratio(a.Used, a.Total))
	})
	return shown[:min(len(shown), mostLimits)], max(0, len(shown)-mostLimits)
}

type resourceRow struct {
	api.Resource
	Holders, Waiters         []api.Stake
	MoreHolders, MoreWaiters bool
}

func queuesPage(v *visit) (_ any, err error) {
	var page struct {
		Queues                 []queueRow
		Resources              []resourceRow
		Limits                 []limitRow
		MoreLimits             int
		Charts, ResourceCharts []drawing
	}
	var queues []api.Queue
	var limits []api.ResourceLimit
	var resources []api.Resource
	var f figures
	allLimits := func(ctx context.Context) ([]api.ResourceLimit, error) {
		return v.services.Cluster.ResourceLimits(ctx, v.caller, api.LimitFilter{})
	}
	err = v.ask(v.queues(&queues, false), into(&limits, allLimits),
		v.series(&f, slices.Concat(queuePanels, resourcePanels)),
		into(&resources, func(ctx context.Context) ([]api.Resource, error) {
			return v.services.Cluster.Resources(ctx, service.Caller{}, nil)
		}))
	if err != nil {
		return nil, err
	}
	for _, q := range queues {
		page.Queues = append(page.Queues, queueRow{q})
	}
	page.Limits, page.MoreLimits = fullest(limits)
	for _, r := range resources {
		row := resourceRow{Resource: r}
		row.Holders, row.MoreHolders = largest(r.Stakes, func(s api.Stake) float64 { return s.Held })
		row.Waiters, row.MoreWaiters = largest(r.Stakes, func(s api.Stake) float64 { return float64(s.Waiting) })
		page.Resources = append(page.Resources, row)
	}
	page.Charts, err = f.draw(queuePanels)
	if err == nil && len(resources) > 0 {
		page.ResourceCharts, err = f.draw(resourcePanels)
	}
	return page, err
}

func largest(stakes []api.Stake, size func(api.Stake) float64) (shown []api.Stake, more bool) {
	stakes = slices.DeleteFunc(slices.Clone(stakes), func(s api.Stake) bool { return size(s) == 0 })
	slices.SortStableFunc(stakes, func(a, b api.Stake) int { return cmp.Compare(size(b), size(a)) })
	return stakes[:min(len(stakes), mostStakes)], len(stakes) > mostStakes
}
