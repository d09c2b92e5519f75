package place

import (
	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Most jobs go to the host with the most free slots, whatever else they ask. One ranking serves all of those, where
// the matcher of each kind would rank every host anew that has changed.

// roomiest has the hosts with free slots, in the order of an offer that has no tier and no keys.
type roomiest struct {
	ranked   *btree.BTreeG[rankedHost]
	syncedAt uint64
}

type rankedHost struct {
	free int32
	host *Host
}

func (a rankedHost) before(b rankedHost) bool {
	return a.free > b.free || a.free == b.free && a.host != b.host && a.host.Name < b.host.Name
}

func newRoomiest() roomiest {
	return roomiest{ranked: btree.NewBTreeGOptions(rankedHost.before, btree.Options{NoLocks: true, Degree: 8})}
}

// sync looks again at the hosts that have changed, and still have room.
func (r *roomiest) sync(roomy *roomyHosts) {
	for h := roomy.newest; h != nil && h.changedAt > r.syncedAt; h = h.older {
		if free := h.Free(); free != h.rankedFree {
			r.remove(h)
			h.rankedFree = free
			r.ranked.Set(rankedHost{free, h})
		}
	}
	r.syncedAt = roomy.clock
}

// remove is for a host that has no room left.
func (r *roomiest) remove(h *Host) {
	if h.rankedFree != 0 {
		r.ranked.Delete(rankedHost{h.rankedFree, h})
		h.rankedFree = 0
	}
}

// tryRoomiest finds the plan that the matcher's own ranking would, if that has only a few of the roomiest hosts.
func (m *Matcher) tryRoomiest(job *model.Job) (Plan, bool) {
	const mostLooks = 4
	req := m.Request
	if len(req.Order) > 0 || len(req.Same) > 0 {
		return Plan{}, false
	}
	t := m.begin(job, forOne, present)
	t.uses = req.Usage[0]
	if t.isOthersGuarantee() || t.shortage().Counter != nil || t.poolIsKept() {
		return Plan{}, false
	}
	r := &m.cache.roomiest
	r.sync(&m.cache.roomy)
	looks := 0
	r.ranked.Scan(func(next rankedHost) bool {
		// No host comes before one of the best tier.
		if m.tierOf(next.host) == (tier{}) {
			offered, _ := t.offerOn(next.host)
			if slots := t.piece(next.host, offered); slots > 0 {
				t.put(next.host, slots)
			}
		}
		looks++
		return !t.isComplete() && looks < mostLooks
	})
	if !t.isComplete() {
		t.reset()
		return Plan{}, false
	}
	return t.plan(), true
}
