package storm

import (
	"cmp"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// breaches counts the starts that overfilled a host's slots or memory, took a licence too
// many, or came before the end of what they depend on. Any of these would flatter utilisation.
func (w *workload) breaches(spans []span) (count int) {
	byHost := map[string][]*span{}
	byLicence := map[model.ResourceName][]*span{}
	lastEnd := map[int]time.Duration{}
	for i := range spans {
		s := &spans[i]
		byHost[s.host] = append(byHost[s.host], s)
		if s.batch.licence != "" {
			byLicence[s.batch.licence] = append(byLicence[s.batch.licence], s)
		}
		lastEnd[s.batch.number] = max(lastEnd[s.batch.number], s.start+s.run)
	}
	for i := range w.slots {
		h := w.machine(i)
		count += overdrafts(byHost[string(h.Name)], int64(h.Slots), func(b *batch) int64 { return int64(b.width()) })
		count += overdrafts(byHost[string(h.Name)], int64(h.Memory), func(b *batch) int64 { return int64(b.memory) })
	}
	for _, holders := range byLicence {
		count += overdrafts(holders, int64(w.licenceCount()), func(*batch) int64 { return 1 })
	}
	for _, s := range spans {
		if s.batch.after != nil && s.start < lastEnd[s.batch.after.number] {
			count++
		}
	}
	return count
}

// overdrafts counts the starts after which more is held than there is.
func overdrafts(spans []*span, total int64, need func(*batch) int64) (count int) {
	type change struct {
		at time.Duration
		by int64
	}
	changes := make([]change, 0, 2*len(spans))
	for _, s := range spans {
		if amount := need(s.batch); amount > 0 {
			changes = append(changes, change{s.start, amount}, change{s.start + s.run, -amount})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.by, b.by)) })
	var held int64
	for _, c := range changes {
		held += c.by
		if c.by > 0 && held > total {
			count++
		}
	}
	return count
}
