package storm

import (
	"fmt"
	"strings"

	"github.com/scoria-sched/scoria/bench/internal/spread"
)

// Medians sums up several runs of one storm: each figure's median, lowest and highest.
func Medians(runs []*Result) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Of %d runs, the median (lowest to highest):\n", len(runs))
	all := map[string][]float64{}
	for _, r := range runs {
		for _, f := range r.figures() {
			all[f.label] = append(all[f.label], f.value)
		}
	}
	for _, f := range runs[0].figures() {
		if values := all[f.label]; values != nil {
			fmt.Fprintf(&b, "  %-32s %s\n", f.label, spread.Text(values, f.decimals))
			delete(all, f.label) // a run may have several
		}
	}
	return b.String()
}

type figure struct {
	label    string
	decimals int
	value    float64
}

func (r *Result) figures() (figures []figure) {
	add := func(label string, decimals int, value float64) {
		figures = append(figures, figure{label, decimals, value})
	}
	percent := func(label string, part *float64) {
		if part != nil {
			add(label+", %", 2, 100**part)
		}
	}

	if p := r.Peak; p != nil {
		add("jobs/s", 0, p.PerSecond)
		add("jobs a message", 1, p.PerMessage)
		add("the bare pipeline's jobs/s", 0, p.Bare)
		percent("of the bare pipeline", new(p.PerSecond/p.Bare))
	}
	percent("utilisation", r.Utilisation)
	percent("with no latency", r.IdealUtilisation)
	percent("share error", r.ShareError)
	add("makespan, s", 1, r.Makespan)
	add("with no latency, s", 1, r.IdealMakespan)
	for _, k := range r.Recoveries {
		if k.Dispatching != nil {
			add("from a kill to dispatching, s", 1, *k.Dispatching)
		}
	}
	if f := r.Forecasts; f != nil {
		add("forecasts asked for", 0, float64(f.Asked))
		add("with a time", 0, float64(f.Timed))
		add(`with "later than"`, 0, float64(f.Later))
		add("with no time", 0, float64(f.Untimed))
	}
	r.eachLatency(func(label string, l Latency) {
		add(label+", median, ms", 1, l.Median)
		add(label+", 99%, ms", 0, l.P99)
	})
	add("peak RSS, MB", 0, float64(r.MasterPeakRSS)/1e6)
	add("peak RSS a job, bytes", 0, float64(r.MasterPeakRSS)/float64(r.Jobs))
	add("CPU a job, µs", 1, r.MasterCPUPerJob*1e6)
	add("disk, MB", 0, float64(r.DiskBytes)/1e6)
	percent("stolen CPU time", &r.Stolen)
	return figures
}
