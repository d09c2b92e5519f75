package stream

import "time"

// Beat is the interval at which machines send what is in no hurry. Waking a master costs it far more than one more
// packet does, so all go by the wall clock and their packets arrive together. A wrong clock forgoes only that saving.
const Beat = 250 * time.Millisecond

// OnBeat returns the last beat that is not after t. Unlike Truncate, it keeps the monotonic reading.
func OnBeat(t time.Time) time.Time { return t.Add(-time.Duration(t.UnixNano()) % Beat) }
