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
	"github.com/scoria-sched/scoria/internal/master/service/cluster"
)

// rowsShown is how many each table of the page has.
const rowsShown = 20

var queuePanels = []panel{
	{title: "Pending jobs by queue", needs: "jobs", unit: inCounts, stacked: true, legend: level,
		lines: func(f figures) []line {
			return f.inState("waiting").by("jobs", "queue", func(queue string) lead {
				return toJobs(ofJobs, "queue", queue, "state", "pending")
			})
		}},
	{title: "Running slots by queue", needs: "queue_slots", unit: inCounts, stacked: true, legend: level,
		lines: func(f figures) []line {
			return f.inState("running").by("queue_slots", "queue", func(queue string) lead {
				return toJobs(ofSlots, "queue", queue, "state", "running", "known", "last")
			})
		}},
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
	position int
}

// Parameter selects the jobs that count against it.
func (l limitRow) Parameter() string { return limitParameter(l.position, l.Allowance) }

// Unit is that of its amounts, if they have one.
func (l limitRow) Unit() string {
	if isSize(l.Resource) {
		return " MB"
	}
	return ""
}

// consumerOf says whose an allowance is.
func consumerOf(l api.ResourceLimit, a api.Allowance) string {
	var parts []string
	add := func(kind, one string, all api.Consumers) {
		if name := cmp.Or(one, all.Written); name != "" {
			parts = append(parts, kind+" "+clip(shortName, name))
		}
	}
	add("user", a.User, l.Users)
	add("queue", a.Queue, l.Queues)
	add("project", string(a.Project), l.Projects)
	add("host", a.Host, l.Hosts)
	return cmp.Or(strings.Join(parts, ", "), "all together")
}

// fullestFirst is given all limits, in the order of the configuration.
func fullestFirst(v *visit, limits []api.ResourceLimit) paged[limitRow] {
	var rows []limitRow
	for i, limit := range limits {
		for _, allowance := range limit.Allowances {
			rows = append(rows, limitRow{Name: cmp.Or(limit.Name, limit.Key), Allowance: allowance, position: i + 1})
		}
	}
	slices.SortStableFunc(rows, func(a, b limitRow) int {
		return cmp.Compare(ratio(b.Used, b.Total), ratio(a.Used, a.Total))
	})
	shown := pageOf(v, "limits_from", rows, rowsShown)
	for i := range shown.Rows {
		row := &shown.Rows[i]
		row.Consumer = consumerOf(limits[row.position-1], row.Allowance)
	}
	return shown
}

type guaranteeRow struct {
	api.Guarantee
	Of *api.GuaranteePool
}

// List is the page whose rows add up to its use. Jobs may share a host or a package, so those go by hosts.
func (g guaranteeRow) List() string {
	if g.Type == "slots" || g.Type == "resource" {
		return "/jobs"
	}
	return "/hosts"
}

// Unit is what it counts.
func (g guaranteeRow) Unit() string {
	return cmp.Or(g.Of.Resource, strings.TrimSuffix(g.Type, "s")+"s")
}

type queuesView struct {
	Queues                 paged[queueRow]
	Resources              paged[resourceRow]
	Limits                 paged[limitRow]
	Guarantees             paged[guaranteeRow]
	Groups                 []cluster.GroupLoad
	NextGroup              string
	IsIdle                 bool
	Charts, ResourceCharts []drawing
}

func queuesPage(v *visit) (any, error) {
	var page queuesView
	var queues []api.Queue
	var limits []api.ResourceLimit
	var resources []api.Resource
	var pools []api.GuaranteePool
	var f figures
	c := v.services.Cluster
	panels := slices.Concat(queuePanels, resourcePanels)
	err := v.ask(v.queues(&queues), v.series(&f, panels),
		into(&limits, func(ctx context.Context) ([]api.ResourceLimit, error) {
			return c.ResourceLimits(ctx, v.caller, api.LimitFilter{})
		}),
		into(&resources, func(ctx context.Context) ([]api.Resource, error) {
			return c.Resources(ctx, service.Caller{}, nil)
		}),
		into(&pools, func(ctx context.Context) ([]api.GuaranteePool, error) { return c.GuaranteePools(ctx, nil) }),
		func(ctx context.Context) (err error) {
			// The path of a group is a part of its jobs' summaries.
			if !v.JobsHidden() {
				page.Groups, page.NextGroup, err = c.GroupLoads(ctx, v.Get("groups_from"), rowsShown)
			}
			return err
		})
	if err != nil {
		return nil, err
	}
	page.addQueues(v, queues)
	page.addGuarantees(v, pools)
	page.Limits = fullestFirst(v, limits)
	page.Resources = pageOf(v, "resources_from", resourceRows(resources), rowsShown)
	charts, err := v.draw(f, panels)
	if err != nil {
		return nil, err
	}
	page.Charts, page.ResourceCharts = charts[:len(queuePanels)], charts[len(queuePanels):]
	return page, nil
}

func (page *queuesView) addQueues(v *visit, queues []api.Queue) {
	var rows []queueRow
	for _, q := range queues {
		rows = append(rows, queueRow{q})
	}
	page.Queues = pageOf(v, "queues_from", rows, rowsShown)
	page.IsIdle = !slices.ContainsFunc(queues, func(q api.Queue) bool { return q.Waiting+q.Started > 0 })
}

func (page *queuesView) addGuarantees(v *visit, pools []api.GuaranteePool) {
	var rows []guaranteeRow
	for i := range pools {
		for _, g := range pools[i].Guarantees {
			rows = append(rows, guaranteeRow{g, &pools[i]})
		}
	}
	page.Guarantees = pageOf(v, "guarantees_from", rows, rowsShown)
}
