package storm

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Result is what a storm measured. Its times are real ones, not multiplied by the speed-up.
type Result struct {
	Jobs      int     `json:"jobs"`
	Hosts     int     `json:"hosts"`
	Slots     int     `json:"slots"`
	Masters   int     `json:"masters"`
	Speedup   float64 `json:"speedup"`
	Seed      uint64  `json:"seed"`
	Jitter    bool    `json:"jitter"`
	Single    bool    `json:"single"`
	Regress   bool    `json:"regress"`
	Mixed     bool    `json:"mixed"`
	SyncDelay float64 `json:"sync_delay_s"`
	// Stolen is the part of the CPUs' time that a hypervisor gave to others meanwhile.
	Stolen float64 `json:"stolen"`

	// Started counts the hosts' records. Lost jobs lack one or are not done in
	// history, and Repeated ones are in either twice.
	Started  int `json:"started"`
	Lost     int `json:"lost"`
	Repeated int `json:"repeated"`
	// Breaches are starts beyond a host's slots or memory or the licences, or ahead of a dependency.
	Breaches int `json:"breaches"`

	// Utilisation is busy over available slot time, from when a job has been due
	// for every slot until the last starts. It is nil if that never was so.
	Utilisation *float64 `json:"utilisation"`
	// IdealMakespan is that of a scheduler with no latency, on the same draws.
	Makespan      float64 `json:"makespan_s"`
	IdealMakespan float64 `json:"ideal_makespan_s"`
	// IdealUtilisation is that scheduler's too, of a mixed workload.
	IdealUtilisation *float64 `json:"ideal_utilisation,omitempty"`
	Peak             *Peak    `json:"peak,omitempty"`

	// ShareError is the largest relative gap in Shares.
	ShareError *float64 `json:"share_error,omitempty"`
	Shares     []Share  `json:"shares,omitempty"`

	// Recoveries has an entry for each time that the master was killed.
	Recoveries []Recovery `json:"recoveries,omitempty"`
	// FloodEntries counts what was listed to the flooding user.
	FloodEntries int64      `json:"flood_entries,omitempty"`
	Forecasts    *Forecasts `json:"forecasts,omitempty"`

	Submit Latency `json:"submit"`
	// Bjobs lists one id, with all its elements.
	Bjobs   Latency `json:"bjobs"`
	Bqueues Latency `json:"bqueues"`
	// Refill is from when a job was due to end until the next starts in its slot.
	Refill Latency `json:"refill"`
	// Pages is by path, if they were watched.
	Pages map[string]Latency `json:"pages,omitempty"`
	// LargestRefresh leaves out the metrics.
	LargestRefresh Refresh `json:"largest_refresh,omitzero"`

	// Of several masters, the CPU time is that of all together, and the sizes are the largest.
	MasterPeakRSS   uint64  `json:"master_peak_rss_bytes"`
	MasterCPUPerJob float64 `json:"master_cpu_s_per_job"`
	DiskBytes       int64   `json:"disk_bytes"`
}

// Peak is the rate of jobs that take no time, and Bare that of the pipeline without a scheduler.
type Peak struct {
	PerSecond  float64 `json:"per_second"`
	PerMessage float64 `json:"per_message"`
	Bare       float64 `json:"bare_per_second"`
}

// Share sets a user's slots against their entitlement.
type Share struct {
	User      string  `json:"user"`
	Entitled  float64 `json:"entitled_slots"`
	MeanSlots float64 `json:"mean_slots"`
}

// Recovery says how many seconds after being killed the master answered commands
// again, and a host started a job again, if there was one left to start.
type Recovery struct {
	KilledAt    float64  `json:"killed_at_s"`
	Pending     int64    `json:"pending"`
	Ready       float64  `json:"ready_s"`
	Dispatching *float64 `json:"dispatching_s"`
}

// Latency sums up a histogram, in milliseconds.
type Latency struct {
	Count  int64   `json:"count"`
	Median float64 `json:"p50_ms"`
	P99    float64 `json:"p99_ms"`
	Max    float64 `json:"max_ms"`
}

// Summary returns the result as a few lines of text.
func (r *Result) Summary() string {
	var b strings.Builder
	line := func(label, format string, args ...any) {
		fmt.Fprintf(&b, "%-14s %s\n", label, fmt.Sprintf(format, args...))
	}
	line("Storm", "%d jobs on %d simulated hosts, %d slots, at speed-up %g", r.Jobs, r.Hosts, r.Slots, r.Speedup)
	line("Jobs", "%d started, %d lost, %d repeated, %d in breach of a limit", r.Started, r.Lost, r.Repeated, r.Breaches)
	switch p := r.Peak; {
	case p != nil:
		line("Peak", "%.0f jobs/s at %.0f a message, which is %.0f%% of the bare pipeline's %.0f", p.PerSecond,
			p.PerMessage, 100*p.PerSecond/p.Bare, p.Bare)
	case r.Utilisation == nil:
		line("Utilisation", "not measured: there were never more jobs than slots")
	case r.IdealUtilisation != nil:
		line("Utilisation", "%.2f%%; with no latency, %.2f%%", 100**r.Utilisation, 100**r.IdealUtilisation)
	default:
		line("Utilisation", "%.2f%%", 100**r.Utilisation)
	}
	line("Makespan", "%.1f s; with no latency, %.1f s", r.Makespan, r.IdealMakespan)
	if r.ShareError != nil {
		line("Share error", "%.2f%%", 100**r.ShareError)
	}
	for _, s := range r.Shares {
		line("  "+s.User, "%9.1f slots, entitled to %.1f", s.MeanSlots, s.Entitled)
	}
	for _, k := range r.Recoveries {
		dispatching := "nothing was left to dispatch"
		if k.Dispatching != nil {
			dispatching = fmt.Sprintf("dispatching after %.2f s", *k.Dispatching)
		}
		line("Master killed", "at %.1f s, with %d pending; answering after %.2f s, %s", k.KilledAt, k.Pending, k.Ready,
			dispatching)
	}
	if r.FloodEntries > 0 {
		line("Flood", "%d entries were listed to one user", r.FloodEntries)
	}
	if largest := r.LargestRefresh; largest.Bytes > 0 {
		line("Dashboard", "the largest refresh was %d bytes, of %s", largest.Bytes, largest.Path)
	}
	if f := r.Forecasts; f != nil {
		line("Forecasts", `%d asked for: %d gave a time, %d "later than", %d none`, f.Asked, f.Timed, f.Later,
			f.Untimed)
	}
	line("Latency, ms", "%9s %9s %9s %9s", "median", "99%", "most", "count")
	r.eachLatency(func(label string, l Latency) {
		line("  "+label, "%9.1f %9.1f %9.1f %9d", l.Median, l.P99, l.Max, l.Count)
	})
	label := "Master"
	if r.Masters > 1 {
		label = fmt.Sprint(r.Masters, " masters")
	}
	line(label, "%d MB peak RSS, %.1f µs of CPU a job, %d MB on disk", r.MasterPeakRSS/1e6, r.MasterCPUPerJob*1e6,
		r.DiskBytes/1e6)
	if r.Stolen >= 0.01 {
		line("Machine", "not idle: a hypervisor took %.0f%% of its CPU time", 100*r.Stolen)
	}
	return b.String()
}

// Refresh is one fetch of a page of the dashboard, whose size is before any compression.
type Refresh struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

// eachLatency visits them in the order in which they are printed.
func (r *Result) eachLatency(visit func(label string, l Latency)) {
	visit("submit", r.Submit)
	visit("bjobs ID", r.Bjobs)
	visit("bqueues", r.Bqueues)
	visit("slot refill", r.Refill)
	if f := r.Forecasts; f != nil {
		visit("forecast", f.Latency)
		visit("its age", f.Age)
	}
	for _, path := range slices.Sorted(maps.Keys(r.Pages)) {
		visit(path, r.Pages[path])
	}
}
