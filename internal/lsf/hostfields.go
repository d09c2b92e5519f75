package lsf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/jobview"
	"github.com/scoria-sched/scoria/internal/lsf/internal/tabular"
	"github.com/scoria-sched/scoria/internal/text"
)

type hostField = tabular.Field[api.Host]

func hostNameField() hostField {
	return tabular.Text("host_name hname", 18, func(h api.Host) string { return h.Name })
}

// batchFields are those of bhosts. Unless wide, the status does not say why a host is closed.
func batchFields(wide bool) tabular.Fields[api.Host] {
	type host = api.Host
	field, absent := tabular.Text[host], tabular.Absent[host]
	memory := func(names string, bytes func(host) uint64) hostField {
		return field(names, 15, func(h host) string { return ifMeasured(h, sizeOrZero(bytes(h))) }).Sized(bytes)
	}
	// Each GPU is one job's alone.
	usedGPUs := func(h host) int { return int(h.Reserved["ngpus"]) }
	freeGPUs := func(h host) int { return max(0, int(h.GPUs)-usedGPUs(h)) }
	none := func(host) int { return 0 }
	return slices.Concat(tabular.Fields[host]{
		hostNameField(),
		field("status stat", 15, func(h host) string {
			if status, _, _ := strings.Cut(hostStatus(h), "_"); !wide {
				return status
			}
			return hostStatus(h)
		}),
		field("cpuf", 10, func(host) string { return "1.00" }),
		field("jl_u jlu jl/u", 8, userSlots),
		countField("max", func(h host) int { return h.MaxSlots }),
		countField("njobs", func(h host) int { return h.Slots.Total() + h.Slots.Reserved }),
	}, startedFields(func(h host) api.Slots { return h.Slots }), tabular.Fields[host]{
		field("dispatch_window dispwin", 50, func(h host) string { return h.DispatchWindow }),
		countField("slots", func(h host) int { return max(0, h.MaxSlots-h.Slots.Total()-h.Slots.Reserved) }),
		countField("slots_alloc", func(h host) int { return h.Slots.Total() }),
		countField("ngpus ng", func(h host) int { return int(h.GPUs) }),
		countField("ngpus_alloc ngu", usedGPUs),
		countField("ngpus_excl_alloc ngx", usedGPUs),
		countField("ngpus_shared_alloc ngs", none),
		countField("ngpus_shared_jexcl_alloc ngsjx", none),
		countField("ngpus_excl_avail ngfx", freeGPUs),
		countField("ngpus_shared_avail ngfs", freeGPUs),
		absent("attribute attr", 50),
		absent("mig_alloc", 5),
		field("comments", 128, func(h host) string {
			if h.Closure == nil {
				return ""
			}
			return string(h.Closure.Comment)
		}),
		memory("available_mem", func(h host) uint64 { return cmp.Or(h.SchedulingLoad, new(api.Load)).FreeMemory }),
		memory("reserved_mem", func(h host) uint64 { return reservedLoad(h).FreeMemory }),
		memory("total_mem", func(h host) uint64 { return h.Memory }),
	})
}

func userSlots(h api.Host) string {
	if h.UserSlots == nil {
		return ""
	}
	return jobview.Amount("slots", *h.UserSlots)
}

// ifMeasured is "" for a host that is away.
func ifMeasured(h api.Host, value string) string {
	if h.Load == nil {
		return ""
	}
	return value
}

// baseField has its title in lower case, as most of those of lshosts and lsload do.
func baseField(name string, value func(api.Host) string) hostField {
	f := tabular.Text(name, 6, value)
	f.Title = name
	return f
}

// staticFields are those of lshosts.
func staticFields() tabular.Fields[api.Host] {
	type host = api.Host
	bytes := func(name string, of func(host) uint64) hostField {
		return baseField(name, func(h host) string { return size(of(h)) }).Sized(of)
	}
	each := func(all, among int32) string {
		if among == 0 {
			return ""
		}
		return unlessZero(all / among)
	}
	unknown := func(host) string { return "" }
	return tabular.Fields[host]{
		hostNameField(),
		baseField("type", func(h host) string { return h.Type }),
		baseField("model", func(h host) string { return h.Model }),
		baseField("cpuf", func(host) string { return "1.0" }),
		baseField("ncpus", func(h host) string { return fmt.Sprint(h.CPUs) }),
		bytes("maxmem", func(h host) uint64 { return h.Memory }),
		bytes("maxswp", func(h host) uint64 { return h.Swap }),
		baseField("server", serverStatus),
		tabular.Text("resources res", 20, resourceList),
		baseField("ndisks", unknown),
		baseField("maxtmp", unknown),
		baseField("rexpri", unknown),
		baseField("nprocs", func(h host) string { return unlessZero(h.Sockets) }),
		baseField("ncores", func(h host) string { return each(h.Cores, h.Sockets) }),
		baseField("nthreads", func(h host) string { return each(h.Threads, h.Cores) }),
		tabular.Absent[host]("run_windows runwin", 20),
	}
}

func resourceList(h api.Host) string { return "(" + strings.Join(h.Resources, " ") + ")" }

func serverStatus(h api.Host) string {
	if h.MaxSlots > 0 {
		return "Yes"
	}
	return "No"
}

// loadFields are those of lsload, with one for each of the indices that elims report.
func loadFields(external []string) tabular.Fields[api.Host] {
	fields := tabular.Fields[api.Host]{
		hostNameField(),
		baseField("status", func(h api.Host) string { return cmp.Or(ifMeasured(h, "ok"), "unavail") }),
	}
	sizes := map[string]func(api.Host) uint64{
		"tmp": func(h api.Host) uint64 { return h.Load.FreeTemp },
		"swp": func(h api.Host) uint64 { return h.Load.FreeSwap },
		"mem": func(h api.Host) uint64 { return h.Load.FreeMemory },
	}
	add := func(name string, value func(*api.Load) string) {
		fields = append(fields, baseField(name, func(h api.Host) string {
			if h.Load == nil {
				return ""
			}
			return value(h.Load)
		}).Sized(sizes[name]))
	}
	for i, name := range strings.Fields(loadIndices) {
		add(name, func(l *api.Load) string { return loadCells(l)[i] })
	}
	for _, name := range external {
		add(name, func(l *api.Load) string { return string(l.External[name]) })
	}
	return fields
}

const loadIndices = "r15s r1m r15m ut pg io ls it tmp swp mem"

// loadWidths are of the columns of loadIndices.
var loadWidths = [...]int{5, 5, 5, 4, 5, 5, 3, 5, 6, 6, 6}

// loadCells has no figures for ls and it, the logins and the keyboard's idle time.
func loadCells(l *api.Load) []string {
	tenths := func(x float64) string { return fmt.Sprintf("%.1f", x) }
	return []string{
		tenths(l.Queue15s), tenths(l.Queue1m), tenths(l.Queue15m), fmt.Sprintf("%.0f%%", 100*l.Utilisation),
		tenths(l.Paging), fmt.Sprintf("%.0f", l.IO), "", "",
		sizeOrZero(l.FreeTemp), sizeOrZero(l.FreeSwap), sizeOrZero(l.FreeMemory),
	}
}

// size is "" for zero.
func size(bytes uint64) string {
	switch amount, unit := text.ScaleSize(float64(bytes)/(1<<20), "M", "G", "T"); {
	case bytes == 0:
		return ""
	case unit == "M":
		return fmt.Sprintf("%dM", int(amount))
	default:
		return fmt.Sprintf("%.1f%s", amount, unit)
	}
}

func sizeOrZero(bytes uint64) string { return cmp.Or(size(bytes), "0M") }
