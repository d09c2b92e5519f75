package lsf

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/jobview"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/text"
)

func (c *invocation) hosts(table option.Table, refused string) ([]api.Host, error) {
	names, err := c.parseListing(table, refused)
	if err != nil {
		return nil, err
	}
	return c.hostsNamed(names, false)
}

// hostsNamed leaves out a pool's hosts that have not been launched, unless they are asked for.
func (c *invocation) hostsNamed(names []string, all bool) ([]api.Host, error) {
	hosts, err := c.client.Hosts(c, names...)
	return slices.DeleteFunc(hosts, func(h api.Host) bool {
		return len(names) == 0 && !all && h.Pool != nil && h.Pool.State == api.NotLaunched
	}), err
}

const hostTitles = "JL/U    MAX  NJOBS    RUN  SSUSP  USUSP    RSV"

func bhosts(c *invocation) error {
	var all, wide, long, shared bool
	custom := bhostsFormat()
	names, err := c.parseListing(append(custom.options(),
		option.Flag("a", "also the hosts that pools have not launched", &all),
		option.Flag("w", "cut nothing short, and say why a host is closed", &wide),
		option.Flag("l", "all about each host", &long),
		option.Flag("s", "the resources that hosts share; name resources, not hosts", &shared),
	), "e x X R aff alloc gpu rc")
	if err != nil {
		return err
	}
	if shared && custom.given != "" {
		return errors.New("-o cannot be used with -s")
	} else if shared {
		return c.printPools(names, custom.noHeader)
	}
	hosts, err := c.hostsNamed(names, all)
	if err != nil {
		return err
	}
	printed, err := custom.print(c, hosts, wide, long)
	if printed {
		return err
	}
	statusWidth := 12
	if wide {
		statusWidth = 15
	}
	if !long && !custom.noHeader {
		c.printf("%-18s %-*s %s", "HOST_NAME", statusWidth, "STATUS", hostTitles)
	}
	for _, h := range hosts {
		status := hostStatus(h)
		if long {
			c.printHost(h)
			continue
		} else if !wide {
			status, _, _ = strings.Cut(status, "_")
		}
		c.printf("%-18s %-*s %s", fit(h.Name, 18, wide), statusWidth, status, hostCounts(h))
	}
	return nil
}

func hostCounts(h api.Host) string {
	perUser := "-"
	s := h.Slots
	if h.UserSlots != nil {
		perUser = jobview.Amount("slots", *h.UserSlots)
	}
	return fmt.Sprintf("%4s %6d %6d %6d %6d %6d %6d", perUser, h.MaxSlots, s.Total()+s.Reserved, s.Running, s.Paused,
		s.Suspended, s.Reserved)
}

func (c *invocation) printHost(h api.Host) {
	const layout = "Mon Jan _2 15:04:05"
	c.printf("HOST  %s\nSTATUS           CPUF  %s DISPATCH_WINDOW", h.Name, hostTitles)
	c.printf("%-15s %5.2f  %s %6s\n", hostStatus(h), 1.0, hostCounts(h), cmp.Or(h.DispatchWindow, "-"))
	note := func(title, value string) {
		if value != "" {
			c.printf(" %s: %s\n", title, text.Printable(value))
		}
	}
	if l := h.SchedulingLoad; l != nil {
		c.printf(" CURRENT LOAD USED FOR SCHEDULING:\n%13s%s", "", loadTitles(true))
		c.printf(" %-12s%s\n %-12s%s\n", "Total", loadRow(l, true), "Reserved", loadRow(reservedLoad(h), true))
		var readings []string
		for _, name := range slices.Sorted(maps.Keys(l.External)) {
			readings = append(readings, name+"="+string(l.External[name]))
		}
		note("REPORTED BY ELIM", strings.Join(readings, ", "))
		note("ELIM FAILURE", string(l.Failure))
	}
	note("RESERVED BY JOBS", jobview.Amounts(h.Reserved))
	c.printf(" LOAD THRESHOLD USED FOR SCHEDULING:\n%s", jobview.LoadThresholds(h.Thresholds))
	if h.GPUs > 0 {
		note("GPUS", fmt.Sprint(h.GPUs))
	}
	if h.Pool != nil {
		note("POOL", describeMembership(h.Pool))
	}
	note("RUNS ONLY THE JOBS OF", h.OnlyUser)
	if h.Hindrance != nil {
		note("TAKES NO NEW JOBS", h.Hindrance.Text)
	}
	if fault := h.Fault; fault != nil {
		note("CLOSED BY ITSELF at "+fault.Since.Local().Format(layout), string(fault.Reason))
	}
	if closure := h.Closure; closure != nil {
		c.printf(" CLOSED BY: <%s> at %s", text.Printable(closure.By), closure.At.Local().Format(layout))
		c.printf(" ADMIN ACTION COMMENT: \"%s\"\n", text.Printable(closure.Comment))
	}
}

func reservedLoad(h api.Host) *api.Load {
	bytes := func(resource string) uint64 { return uint64(h.Reserved[resource] * (1 << 20)) }
	return &api.Load{FreeTemp: bytes("tmp"), FreeSwap: bytes("swp"), FreeMemory: bytes("mem")}
}

var closedSuffixes = map[string]string{
	"host_window": "Wind", "host_reserved": "Adv", "host_exclusive": "Excl", "host_overloaded": "Busy",
}

// poolStatuses begin with LSF's words, which are all that other programs know.
var poolStatuses = map[api.InstanceState]string{
	api.NotLaunched: "unavail_Off", api.Launching: "unavail_Launch", api.Draining: "closed_Drain",
	api.Terminating: "closed_Term",
}

func describeMembership(p *api.PoolHost) string {
	words := []string{p.Pool + " of queue " + p.Queue, strings.ReplaceAll(string(p.State), "_", " ")}
	if p.Cause != "" {
		words[1] += " (" + strings.ReplaceAll(p.Cause, "_", " ") + ")"
	}
	words = append(words, p.InstanceType, p.Zone, string(p.Instance))
	if p.Spot {
		words = append(words, "spot")
	}
	if !p.ReclaimAt.IsZero() {
		words = append(words, "to be reclaimed at "+p.ReclaimAt.Local().Format(time.Stamp))
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), ", ")
}

func hostStatus(h api.Host) string {
	switch {
	case h.Pool != nil && poolStatuses[h.Pool.State] != "":
		return poolStatuses[h.Pool.State]
	case !h.Connected:
		return "unavail"
	case h.Closure != nil:
		return "closed_Adm"
	case h.Fault != nil:
		return "closed_Fault"
	case h.Hindrance != nil:
		return "closed_" + closedSuffixes[h.Hindrance.Code]
	case h.Slots.Total() >= h.MaxSlots:
		return "closed_Full"
	default:
		return "ok"
	}
}

// printPools has under TOTAL what is not reserved, as LSF does.
func (c *invocation) printPools(names []string, noHeader bool) error {
	pools, err := c.client.Resources(c, names...)
	if err != nil || c.asJSON {
		return printJSON(c, pools, err)
	} else if len(pools) == 0 {
		c.warnf("No shared resource is defined")
		return nil
	}
	const format = "%-20s %9s %14s       %s"
	if !noHeader {
		c.printf(format, "RESOURCE", "TOTAL", "RESERVED", "LOCATION")
	}
	for _, p := range pools {
		c.printf(format, p.Name, jobview.Amount("", p.Available), jobview.Amount("", p.InUse), p.Hosts)
	}
	for _, p := range pools {
		if p.Failure != "" {
			c.warnf("Warning: %s is not up to date: %s", p.Name, text.Printable(p.Failure))
		}
	}
	return nil
}
