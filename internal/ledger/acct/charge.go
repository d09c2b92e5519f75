package acct

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// infer gives a record of LSF's its charge, as that of its element's first run.
func (f *finish) infer(r *Record, config *model.Config) error {
	if r.Job.SubmittedAt > r.Exit.At.Add(resubmission) {
		return errors.New("the job ends before it is submitted")
	} else if f.startTime == 0 {
		return nil
	}
	// With -x or affinity[] a job is given more slots than it has tasks.
	_, allocated, err := partsOf(f.allocSlots)
	if err != nil {
		return err
	}
	if r.Exit.Reason.Requeues() {
		r.Sequel = model.Requeued
	}
	c := &r.Charge
	c.Begin = r.Run.AssignedAt
	c.CPU = r.Run.Usage.CPU
	c.HasRun = true
	c.IsFirst = true
	c.Wait = max(0, c.Begin.Sub(r.Job.SubmittedAt))

	var uses []resreq.Use
	uses, r.Doubt = usesIn(cmp.Or(f.effectiveResReq, f.resReq), config)
	slots := max(r.Run.Slots, allocated)
	ran, suspended := f.times()
	for _, until := range lapses(uses, ran) {
		stretch := model.Stretch{Length: c.Begin.Add(until).Sub(c.End()), Slots: slots}
		for _, use := range uses {
			if use.For == 0 || use.For >= until {
				stretch.Hold(use.Resource, amountOf(use, &r.Run, config))
			}
		}
		c.Extend(stretch)
	}
	// The record does not tell when that was.
	c.Extend(model.Stretch{Length: suspended, Suspended: true, Slots: slots})
	return nil
}

// times parts the time from the start to the end.
func (f *finish) times() (ran, suspended time.Duration) {
	whole := duration(f.eventTime - f.startTime)
	if f.runTime < 0 || f.runTime == 0 && f.cpuTime > 0 {
		return whole, 0
	}
	ran = min(whole, duration(f.runTime))
	return ran, whole - ran
}

// lapses returns, rising, the times into a run at which what it holds changes. The last is its end.
func lapses(uses []resreq.Use, ran time.Duration) []time.Duration {
	times := []time.Duration{ran}
	for _, use := range uses {
		if use.For != 0 && use.For < ran {
			times = append(times, use.For)
		}
	}
	slices.Sort(times)
	return slices.Compact(times)
}

var rusageSection = regexp.MustCompile(`\brusage\s*\[\s*[^\]\s][^\]]*\]`)

// usesIn looks at rusage[] alone, since the other sections may have what only LSF knows.
func usesIn(requirement string, config *model.Config) ([]resreq.Use, error) {
	sections := rusageSection.FindAllString(requirement, -1)
	if len(sections) == 0 {
		return nil, nil
	} else if strings.Contains(requirement, "{") {
		return nil, errors.New("its requirement is compound, or has alternatives")
	}
	parsed, err := resreq.ParseRequest(config.RequestFor(strings.Join(sections, "\n")))
	switch {
	case err != nil:
		return nil, fmt.Errorf("its rusage[] cannot be read: %w", err)
	case len(parsed.Usage) != 1:
		return nil, errors.New("its rusage[] has alternatives")
	}
	return parsed.Usage[0], nil
}

// amountOf is over all of a run's hosts.
func amountOf(use resreq.Use, r *model.Run, config *model.Config) model.Amount {
	times := 1
	switch {
	case use.Per == resreq.PerSlot || use.Per == resreq.Unscoped && config.ReservePerSlot:
		times = int(r.Slots)
	case use.Per == resreq.PerHost || !use.Resource.IsShared():
		times = max(1, len(Parts(r)))
	}
	return model.AmountOf(use.Amount.Units() * float64(times))
}
