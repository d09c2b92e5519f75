package lsf

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/jobview"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/text"
)

// limitRow is one consumer's use of one limit.
type limitRow struct {
	// who is the limit's name, and then the users, queues, hosts and projects.
	who   [5]string
	usage map[string]string // by resource
}

var internalResources = []string{"slots", "mem", "tmp", "swp", "jobs"}

func blimits(c *invocation) error {
	var configured bool
	var wanted api.LimitFilter
	extra, err := c.parseListing(option.Table{
		option.Flag("c", "the limits as they are configured, in use or not", &configured),
		listOption("n", `"NAME ..."`, "only these limits", splitList, &wanted.Names),
		listOption("u", `"USER ..."`, "only what binds these users and groups", splitLoosely, &wanted.Users),
		listOption("q", `"QUEUE ..."`, "likewise for queues", splitList, &wanted.Queues),
		listOption("m", `"HOST ..."`, "likewise for hosts, ranges and host groups", splitList, &wanted.Hosts),
		listOption("P", `"PROJECT ..."`, "likewise for projects", splitLoosely, &wanted.Projects),
		alwaysWide(),
	})
	if err != nil {
		return err
	} else if len(extra) > 0 {
		return fmt.Errorf("Usage: %s", c.usage)
	}
	limits, err := c.client.MatchingLimits(c, wanted)
	if err != nil || c.asJSON {
		return printJSON(c, limits, err)
	}
	var rows []limitRow
	for _, l := range limits {
		if configured {
			c.printLimit(l)
		} else {
			rows = append(rows, rowsOf(l)...)
		}
	}
	switch {
	case configured && len(limits) == 0 && reflect.ValueOf(wanted).IsZero():
		c.warnf("No limit is configured.")
	case configured && len(limits) == 0:
		c.warnf("No matching limit is configured.")
	case !configured && len(rows) == 0:
		c.warnf("No resource usage found.")
	}
	external := map[string]bool{}
	for _, r := range rows {
		for resource := range r.usage {
			if !slices.Contains(internalResources, resource) {
				external[resource] = true
			}
		}
	}
	c.printUsage("INTERNAL", strings.ToUpper, internalResources, rows)
	c.printUsage("EXTERNAL", strings.Clone, slices.Sorted(maps.Keys(external)), rows)
	return nil
}

func whoOf(l api.ResourceLimit, a api.Allowance) limitRow {
	return limitRow{usage: map[string]string{}, who: [...]string{
		cmp.Or(l.Name, l.Key), cmp.Or(a.User, l.Users.Written), cmp.Or(a.Queue, l.Queues.Written),
		cmp.Or(a.Host, l.Hosts.Written), cmp.Or(string(a.Project), l.Projects.Written),
	}}
}

func rowsOf(l api.ResourceLimit) (rows []limitRow) {
	places := map[[5]string]int{}
	for _, a := range l.Allowances {
		row := whoOf(l, a)
		if _, seen := places[row.who]; !seen {
			places[row.who] = len(rows)
			rows = append(rows, row)
		}
		rows[places[row.who]].usage[a.Resource] = jobview.Amount(a.Resource, a.Used) + "/" +
			jobview.Amount(a.Resource, a.Total)
	}
	return rows
}

// printUsage prints the rows that use any of the resources, if there are such.
func (c *invocation) printUsage(kind string, title func(string) string, resources []string, rows []limitRow) {
	table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
	begun := false
	for _, r := range rows {
		if !slices.ContainsFunc(resources, func(name string) bool { return r.usage[name] != "" }) {
			continue
		} else if !begun {
			begun = true
			c.printf("\n%s RESOURCE LIMITS:\n", kind)
			fmt.Fprintf(table, "NAME\tUSERS\tQUEUES\tHOSTS\tPROJECTS\t%s\n", title(strings.Join(resources, "\t")))
		}
		cells := slices.Clone(r.who[:])
		for _, name := range resources {
			cells = append(cells, r.usage[name])
		}
		for i := range cells {
			cells[i] = cmp.Or(text.Printable(strings.ToValidUTF8(cells[i], "?")), "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // c.out keeps the error
}

// printLimit gives a limit as lsb.resources would have it.
func (c *invocation) printLimit(l api.ResourceLimit) {
	setting := func(key, value string) { c.printf("%-19s = %s", key, value) }
	c.printf("Begin Limit")
	setting("NAME", cmp.Or(l.Name, l.Key))
	for i, column := range [...]api.Consumers{l.Users, l.Queues, l.Hosts, l.Projects} {
		if key := [...]string{"USER", "QUEUE", "HOST", "PROJECT"}[i]; column.Each {
			setting("PER_"+key, cmp.Or(column.Written, "all"))
		} else if column.Written != "" {
			setting(key+"S", column.Written)
		}
	}
	for _, bound := range l.Caps {
		switch key, amount := strings.ToUpper(bound.Resource), jobview.Amount(bound.Resource, bound.Amount); {
		case bound.PerCPU:
			setting("SLOTS_PER_PROCESSOR", amount)
		case bound.Percent:
			setting(key, jobview.Amount("", bound.Amount)+"%")
		case slices.Contains(internalResources, bound.Resource):
			setting(key, amount)
		default:
			setting("RESOURCE", "["+bound.Resource+","+amount+"]")
		}
	}
	c.printf("End Limit\n")
}
