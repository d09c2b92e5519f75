package model

// SlotCounts counts the slots of elements by their state. Held and staged ones are Pending.
// Suspended are so by a user, and Paused by the cluster. Reserved stand idle for pending ones.
type SlotCounts struct{ Pending, Running, Suspended, Paused, Reserved int }

// Add counts slots under the state of a run. A negative number takes them out.
func (c *SlotCounts) Add(r *Run, slots int) {
	switch {
	case r.Suspended:
		c.Suspended += slots
	case r.Stopped():
		c.Paused += slots
	case r.Staged:
		c.Pending += slots
	default:
		c.Running += slots
	}
}
