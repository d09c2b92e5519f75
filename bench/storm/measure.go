package storm

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/web/dashboard"
)

// span is a job's nominal time on a host, counted from the storm's origin.
type span struct {
	job        api.JobID
	index      api.Index
	batch      *batch
	host       string
	start, run time.Duration
}

// within returns how much of the span lies in [from, to].
func (s span) within(from, to time.Duration) time.Duration {
	return max(0, min(s.start+s.run, to)-max(s.start, from))
}

func (s *storm) measure(ctx context.Context, cpu time.Duration, probed probeResult) (*Result, error) {
	audit := newAudit(s.submitter.accepted, !s.Single)
	spans := s.spans(audit)
	if err := audit.readHistory(ctx, s.masters.admin); err != nil {
		return nil, err
	}
	r := &Result{
		Jobs: s.Jobs, Hosts: s.Hosts, Masters: len(s.masters.all), Slots: s.totalSlots(), Speedup: s.Speedup,
		Seed: s.Seed, Jitter: s.Jitter, Single: s.Single, Regress: s.Regress,
		Mixed: s.Mixed, SyncDelay: s.SyncDelay.Seconds(), Stolen: s.stolen,
		Started: len(spans), MasterCPUPerJob: cpu.Seconds() / float64(s.Jobs),
		Submit: s.latencies.submit.summary(), Bjobs: probed.Bjobs,
		Bqueues: probed.Bqueues, Refill: s.latencies.refill.summary(),
		Recoveries: s.recoveries(spans), FloodEntries: s.flooded, Breaches: s.breaches(spans),
	}
	if s.Watch {
		r.Pages = map[string]Latency{}
		for i, path := range watched {
			page := s.latencies.pages[i]
			r.Pages[path] = page.summary()
			if size := page.largest.Load(); size > r.LargestRefresh.Bytes && path != metricsPath {
				r.LargestRefresh = Refresh{path, size}
			}
		}
	}
	if s.Forecast {
		r.Forecasts = s.forecasts.summary()
	}
	r.Lost, r.Repeated = audit.faults(s.Jobs)

	for _, span := range spans {
		r.Makespan = max(r.Makespan, (span.start + span.run - s.opened).Seconds())
	}
	if full, ever := s.fullAt(); ever && !s.Peak {
		r.Utilisation = utilisation(spans, r.Slots, s.opened+full)
	}
	if s.Shares {
		r.Shares, r.ShareError = shares(spans, r.Slots, s.opened+s.scale(sharesWarm))
	}

	var idealErr, sizeErr, traceErr, reportErr error
	idealErr = s.setAgainstIdeal(s.masters.all[0].Dir, r)
	r.MasterPeakRSS, r.DiskBytes, sizeErr = s.masters.largest()
	if s.Trace != nil {
		traceErr = writeTrace(s.Trace, spans)
	}
	if s.Report != nil {
		reportErr = s.writeReport(ctx)
	}
	return r, errors.Join(idealErr, sizeErr, traceErr, reportErr)
}

func (s *storm) writeReport(ctx context.Context) error {
	report, err := dashboard.FetchReport(ctx, s.masters.admin, api.UsageQuery{Since: s.origin, Until: s.ended})
	if err != nil {
		return err
	}
	return report.WriteHTML(s.Report)
}

// spans gathers the hosts' records, and enters them in the audit.
func (s *storm) spans(audit *audit) []span {
	spans := make([]span, 0, s.Jobs)
	for _, h := range s.fleet.hosts {
		h.journal.Lock()
		for _, st := range h.starts {
			job := api.JobID(st.job)
			index := api.Index(st.index)
			audit.element(job, index).started++
			if audit.jobs[job] != nil {
				spans = append(spans, span{
					job, index, audit.jobs[job].batch, h.name, time.Duration(st.at - s.origin.UnixNano()), st.run,
				})
			}
		}
		h.journal.Unlock()
	}
	return spans
}

// utilisation is busy over available slot time, from the given moment until the
// last job starts. It is nil if there is no such time.
func utilisation(spans []span, slots int, from time.Duration) *float64 {
	var to time.Duration
	for _, s := range spans {
		to = max(to, s.start)
	}
	if to <= from {
		return nil
	}
	var busy float64
	for _, s := range spans {
		busy += s.within(from, to).Seconds() * float64(s.batch.width())
	}
	return new(busy / (float64(slots) * (to - from).Seconds()))
}

// shares compares each user's mean slots with their entitlement, from the given
// moment until the first user runs out of jobs. It returns nil if there is no such time.
func shares(spans []span, slots int, from time.Duration) (held []Share, worst *float64) {
	var lastStarts [users]time.Duration
	for _, s := range spans {
		lastStarts[s.batch.user] = max(lastStarts[s.batch.user], s.start)
	}
	to := slices.Min(lastStarts[:])
	if to <= from {
		return nil, nil
	}
	held = make([]Share, users)
	worst = new(0.0)
	for _, s := range spans {
		held[s.batch.user].MeanSlots += float64(s.within(from, to)) / float64(to-from)
	}
	for i := range held {
		held[i].User = userName(i)
		held[i].Entitled = entitlements[i] * float64(slots)
		*worst = max(*worst, math.Abs(held[i].MeanSlots/held[i].Entitled-1))
	}
	return held, worst
}

// writeTrace needs no quoting: every name in it is the storm's own.
func writeTrace(w io.Writer, spans []span) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "job,index,user,queue,host,start_ns,run_ns,slots")
	for _, s := range spans {
		fmt.Fprintf(out, "%d,%d,%s,%s,%s,%d,%d,%d\n", s.job, s.index, userName(s.batch.user), s.batch.queue, s.host,
			s.start, s.run, s.batch.width())
	}
	return out.Flush()
}
