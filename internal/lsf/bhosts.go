package lsf

import (
	"cmp"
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

func bhosts(c *invocation) error {
	var choice hostChoice
	var wide, long, shared, gpus bool
	f := format[api.Host]{variable: "LSB_BHOSTS_FORMAT", counted: "HOSTS", fields: batchFields(true)}
	names, err := c.parseListing(slices.Concat(f.options(), choice.options(), option.Table{
		option.Flag("w", "say why a host is closed", &wide),
		option.Flag("l", "all about each host", &long),
		option.Flag("s", "the resources that hosts share; name resources, not hosts", &shared),
		option.Flag("sl", "", &shared),
		gpuOption(&gpus),
		alwaysUncondensed(),
	}))
	switch {
	case err != nil:
		return err
	case shared && (f.given != "" || choice.Requirement != ""):
		return errNotForResources
	case gpus:
		choice.Names = names
		return c.printGPUs(choice, &f, "HOST_NAME:18 GPU_ID:-6 MODEL:-24 MTOTAL:-8 NJOBS:-6 RUN:-6 SUSP:-6")
	case shared:
		return c.printPools(names, f.noHeader)
	}
	f.unit = c.displayUnit()
	chosen, err := f.columns(c, wide || long)
	if err != nil {
		return err
	}
	choice.Names = names
	hosts, err := c.chooseHosts(choice)
	if err != nil {
		return err
	} else if long {
		return f.printLong(c, hosts, c.printHost)
	}
	layout := "HOST_NAME:18 STATUS:12 JL/U:-4 "
	if wide {
		layout = "HOST_NAME:18 STATUS:15 JL/U:-4 "
	}
	return f.print(c, hosts, chosen, batchFields(wide).Layout(layout+hostColumns))
}

const hostColumns = "MAX:-6 NJOBS:-6 RUN:-6 SSUSP:-6 USUSP:-6 RSV:-6"

func (c *invocation) printHost(h api.Host, _ bool) {
	const layout = "Mon Jan _2 15:04:05"
	c.printf("HOST  %s", h.Name)
	batchFields(true).Layout("STATUS:15 CPUF:-5 JL/U:-5 "+hostColumns+" DISPATCH_WINDOW:-6").Print(c.out, h, true)
	c.printf("")
	note := func(title, value string) {
		if value != "" {
			c.printf(" %s: %s\n", title, text.Printable(value))
		}
	}
	if l := h.SchedulingLoad; l != nil {
		c.printf(" CURRENT LOAD USED FOR SCHEDULING:\n%13s%s", "", loadRow(strings.Fields(loadIndices)))
		c.printf(" %-12s%s", "Total", loadRow(loadCells(l)))
		c.printf(" %-12s%s\n", "Reserved", loadRow(loadCells(reservedLoad(h))))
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

func loadRow(cells []string) string {
	for i, width := range loadWidths {
		cells[i] = fmt.Sprintf("%*s", width, cmp.Or(cells[i], "-"))
	}
	return strings.Join(cells, " ")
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
