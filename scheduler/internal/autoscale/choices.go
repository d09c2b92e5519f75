package autoscale

import (
	"cmp"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// choice is the machines that one pool would launch for a job.
type choice struct {
	pool      *poolPlan
	offer     offer
	templates []*place.Host
}

func (c choice) compare(other choice) int {
	return cmp.Or(cmp.Compare(other.pool.Priority, c.pool.Priority), cmp.Compare(c.offer.Price(), other.offer.Price()))
}

func (c choice) slots() (slots int) {
	for _, template := range c.templates {
		slots += int(template.Capacity)
	}
	return slots
}

func templatesOf(choices []choice) (templates []*place.Host) {
	for _, c := range choices {
		templates = append(templates, c.templates...)
	}
	return templates
}

// choose returns the best pool's machines for one more job or, if no pool can do it alone, the largest that each has.
// They are from open markets, or else they would do if some that are not were.
func (f *forecast) choose(d *demand, open bool) []choice {
	var whole, parts []choice
	for _, pp := range f.byPool {
		if pp.Queue != d.queue.Name {
			continue
		}
		best, largest := f.bestFor(d, pp, pp.vacant, pp.room())
		if best.pool != nil && best.offer.Open == open {
			whole = append(whole, best)
		} else if best.pool == nil && largest.pool != nil && (largest.offer.Open || !open) {
			parts = append(parts, largest)
		}
	}
	if len(whole) > 0 {
		return []choice{slices.MinFunc(whole, choice.compare)}
	}
	if len(parts) < 2 || !open && !slices.ContainsFunc(parts, func(c choice) bool { return !c.offer.Open }) {
		return nil
	}
	slices.SortStableFunc(parts, choice.compare)
	return parts
}

// bestFor returns a pool's first offer that will do and is open, or else the first that would do.
// Largest is among those that would not.
func (f *forecast) bestFor(d *demand, pp *poolPlan, vacant []*hosts.Host, room int) (best, largest choice) {
	names := func(yield func(*place.Host) bool) {
		for _, h := range vacant {
			if !yield(h.Host) {
				return
			}
		}
	}
	failed := map[*model.InstanceType]bool{}
	for _, o := range pp.rules.offers(pp.onDemandSlots) {
		o.Open = o.Open && !pp.stalled
		if failed[o.Type] || best.pool != nil && !o.Open {
			continue
		}
		c := choice{pp, o, d.Templates(names, o.Type, room)}
		if len(c.templates) > 0 && f.hasProvedUnfit(d, pp, o.Type) {
			c.templates = nil
		}
		if len(c.templates) > 0 && d.Fits(c.templates) {
			best = c
			if o.Open || pp.Strategy == model.BestFit {
				break
			}
			continue
		}
		failed[o.Type] = true
		if c.slots() > largest.slots() && (o.Open || !largest.offer.Open) {
			largest = c
		}
	}
	return best, largest
}

// hasProvedUnfit reports whether a type that should do for a demand has been seen not to.
func (f *forecast) hasProvedUnfit(d *demand, pp *poolPlan, kind *model.InstanceType) bool {
	if d.shard == nil {
		return false
	}
	unfit := f.typeBackoffs[classOnType{d.shard.Class, kind}] != 0
	for _, h := range pp.idle {
		if h.Kind == kind && d.IsUnfitType(h.Host) {
			unfit = true
			pp.failing[h] = append(pp.failing[h], d.shard.Class)
		}
	}
	if unfit {
		d.unfitPool = pp
	}
	return unfit
}

// displaceFor has an idle host of a full pool make way for one that a demand could use.
func (f *forecast) displaceFor(d *demand) {
	for _, pp := range f.byPool {
		at := slices.IndexFunc(pp.idle, func(h *hosts.Host) bool { return !h.Static && h.Closure() == nil })
		if pp.Queue != d.queue.Name || at < 0 || !pp.isFull() || f.simulation.Effort() > forecastEffort ||
			d.LacksShared() {
			continue
		}
		h := pp.idle[at]
		best, _ := f.bestFor(d, pp, []*hosts.Host{h}, pp.room()+int(h.Capacity))
		if best.offer.Open && best.offer.Type != h.Kind && d.FitsWithout(h.Host, best.templates) {
			pp.idle = slices.Delete(pp.idle, at, at+1)
			pp.displaced = append(pp.displaced, h)
			return
		}
	}
}
