package place

// A job of WholeHosts counts hosts where others count slots: in its MatchKey, in what hosts offer it, and in what a
// trial has taken. So it is placed, collected for and preempted for as a job of span[ptile=1] is. Only leastOn and put
// know what a host is worth in slots.

// wholeOf returns the slots that a job of WholeHosts takes of a host: all, or its part of the queue's PROCLIMIT.
func (t *trial) wholeOf(h *Host) int32 {
	allowed := t.Request.queue.JobSlots
	slots := h.Capacity
	if allowed.Max > 0 {
		slots = min(slots, allowed.Max/t.Slots)
	}
	// A host that is too small for its part of the queue's minimum is unfit.
	return max(1, slots, (allowed.Min+t.Slots-1)/t.Slots)
}

// wholeOffer turns the slots that a host has for a job of WholeHosts into hosts.
func (t *trial) wholeOffer(h *Host, slots int32) int32 {
	if h.planned > 0 || slots < t.wholeOf(h) {
		return 0
	}
	return 1
}

// plannedSlots returns those that the trial has taken.
func (t *trial) plannedSlots() (slots int32) {
	for _, h := range t.parts {
		slots += h.planned
	}
	return slots
}
