package lsf

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/text"
)

func bresources(c *invocation) error {
	var guarantees, long, reservationUsage bool
	var detail poolDetail
	names, err := c.parseListing(option.Table{
		option.Flag("g", "guaranteed resource pools, and not limits", &guarantees),
		option.Flag("l", "with -g, all about each pool", &long),
		option.Flag("m", "with -g, also its hosts, and those allotted to each owner", &detail.hosts),
		option.Text("q", "QUEUE", "with -g, also whether the queue's jobs may borrow", &detail.queue),
		option.Flag("s", "ReservationUsage sections, of which none is in force", &reservationUsage),
	})
	long = long || detail != poolDetail{}
	switch {
	case err != nil:
		return err
	case guarantees && !reservationUsage:
		return c.showGuaranteePools(names, long, detail)
	case guarantees || long || len(names) > 0 && !reservationUsage:
		return fmt.Errorf("Usage: %s", c.usage)
	case reservationUsage:
		return errors.New("No resource reservation is configured: this version does not act on ReservationUsage")
	}
	limits, err := c.client.MatchingLimits(c, api.LimitFilter{})
	if err != nil || c.asJSON {
		return printJSON(c, limits, err)
	} else if len(limits) == 0 {
		c.warnf("No limit is configured.")
	}
	for _, l := range limits {
		c.printLimit(l)
	}
	return nil
}

// poolDetail is what is asked for beyond -l.
type poolDetail struct {
	hosts bool
	queue string
}

func (c *invocation) showGuaranteePools(names []string, long bool, detail poolDetail) error {
	if detail.queue != "" {
		if _, err := c.client.Queues(c, false, detail.queue); err != nil {
			return err
		}
	}
	pools, err := c.client.GuaranteePools(c, names...)
	switch {
	case err != nil || c.asJSON:
		return printJSON(c, pools, err)
	case len(pools) == 0:
		c.warnf("No guaranteed resource pool is configured.")
	case long:
		for i, pool := range pools {
			if i > 0 {
				c.printf("")
			}
			c.printGuaranteePool(pool, detail)
		}
	default:
		const row = "%-20s %-9s %-13s %7v %7v %11v %11v %7v"
		c.printf(row, "POOL_NAME", "TYPE", "STATUS", "TOTAL", "FREE", "GUAR_CONFIG", "GUAR_UNUSED", "LOANED")
		for _, p := range pools {
			sum := sumOf(p.Guarantees)
			c.printf(row, p.Name, p.Type, p.Status, p.Total, p.Free, sum.Guaranteed, sum.Unused, p.Lent)
		}
	}
	return nil
}

func sumOf(guarantees []api.Guarantee) (sum api.Guarantee) {
	for _, g := range guarantees {
		sum.Guaranteed += g.Guaranteed
		sum.Used += g.Used
		sum.Unused += g.Unused
	}
	return sum
}

func (c *invocation) printGuaranteePool(p api.GuaranteePool, detail poolDetail) {
	setting := func(name, value string) {
		if value != "" {
			c.printf("%s: %s", name, text.Printable(value))
		}
	}
	setting("GUARANTEED RESOURCE POOL", p.Name)
	if p.Description != "" {
		c.printf("%s", text.Printable(p.Description))
	}
	c.printf("")
	setting("TYPE", poolType(p))
	setting("DISTRIBUTION", distribution(p.Guarantees))
	setting("LOAN_POLICIES", string(p.LoanPolicies))
	if detail.queue != "" {
		lends := "N"
		if slices.Contains(p.Borrowers, detail.queue) {
			lends = "Y"
		}
		setting("LOANS TO "+text.Printable(detail.queue), lends)
	}
	if p.Resource == "" {
		setting("HOSTS", cmp.Or(string(p.Hosts), "all"))
	}
	setting("RES_SELECT", string(p.Select))
	setting("STATUS", p.Status)
	c.printPoolUse(p)
	if !detail.hosts || p.Resource != "" {
		return
	}
	c.printf("")
	setting("CURRENT MEMBERS", cmp.Or(strings.Join(p.Members, " "), "-"))
	for _, g := range p.Guarantees {
		setting("ALLOCATED TO "+g.ServiceClass, strings.Join(g.Hosts, " "))
	}
}

func (c *invocation) printPoolUse(p api.GuaranteePool) {
	unit := cmp.Or(p.Resource, strings.TrimSuffix(p.Type, "s")+"s")
	sum := sumOf(p.Guarantees)
	const figure = "%-24s %10v"
	c.printf("\nRESOURCE SUMMARY:")
	c.printf(figure, "", unit)
	c.printf(figure, "TOTAL", p.Total)
	c.printf(figure+"\n", "FREE", p.Free)
	c.printf(figure+"\n", "ALLOCATED", sum.Guaranteed)
	c.printf(figure, "OWNER USE", sum.Used)
	c.printf(figure, "LOAN USE", p.Lent)
	c.printf(figure+"\n", "OTHER USE", max(0, p.Total-p.Free-sum.Used-p.Lent))

	const row = "%-24s %10v %10v %10v %10v"
	c.printf(row, "OWNER", "RESOURCE", "ALLOCATED", "OWNER USE", "UNUSED")
	for _, g := range p.Guarantees {
		c.printf(row, g.ServiceClass, unit, g.Guaranteed, g.Used, g.Unused)
	}
}

// poolType gives it as lsb.resources would have it.
func poolType(p api.GuaranteePool) string {
	var parts []string
	if p.PackageSlots > 0 {
		parts = append(parts, fmt.Sprint("slots=", p.PackageSlots))
	}
	if p.PackageMemory > 0 {
		parts = append(parts, fmt.Sprintf("mem=%dMB", p.PackageMemory>>20))
	}
	if detail := cmp.Or(p.Resource, strings.Join(parts, ":")); detail != "" {
		return p.Type + "[" + detail + "]"
	}
	return p.Type
}

func distribution(guarantees []api.Guarantee) string {
	entries := make([]string, len(guarantees))
	for i, g := range guarantees {
		amount := strconv.Itoa(g.Configured)
		if g.Percent {
			amount += "%"
		}
		entries[i] = "[" + g.ServiceClass + ", " + amount + "]"
	}
	return strings.Join(entries, " ")
}
