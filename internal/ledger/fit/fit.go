// Package fit sets what a run reserved against what it used, and says which request would have sufficed.
//
// Of ours it imports only api, so that bjobs, the job report and the dashboard can share it.
package fit

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

const (
	// Shortest is how long a run must last for its few samples to say what it needs.
	Shortest = 10 * time.Second

	// marginPercent is added to the peak of memory.
	marginPercent = 20
	// A request is about right unless it is off by more than this factor and, for memory, by more than slack.
	tolerance = 1.5
	slack     = 128 * mb
	// noise is how far a job may be above a whole number of busy slots, as for its shell, without needing another.
	noise = 0.1

	mb = 1 << 20
	gb = 1 << 30
)

// Run is what one was given and what it has used, over all its hosts. Sizes are in bytes.
type Run struct {
	Hosts, Slots int
	Reserved     uint64
	// Exclusive says that it had its hosts to itself. Slots and Reserved are then all that those have.
	Exclusive bool

	// Ran leaves out the time that it was suspended. Peak is the sum of each host's.
	Ran, CPU time.Duration
	Peak     uint64
	End      End
}

// End says how much a run tells of what its job needs.
type End uint8

// The ends.
const (
	// Partial is of a run that goes on, has failed or was killed. Its job needs at least what it has used.
	Partial End = iota
	// Succeeded is of one that has done all its work.
	Succeeded
	// AtLimit is of one that was killed for wanting more than its job may have.
	AtLimit
)

// IsMeasured reports whether it has lasted long enough.
func (r Run) IsMeasured() bool { return r.Ran >= Shortest && r.Peak > 0 }

func (r Run) busySlots() float64 { return r.CPU.Seconds() / r.Ran.Seconds() }

// DescribeMemory gives it as in "4 GB reserved, 1 GB used at the peak (25%)".
func (r Run) DescribeMemory() string {
	if r.Reserved == 0 {
		return fmt.Sprintf("none reserved, %s used at the peak", describeSize(r.Peak))
	}
	return fmt.Sprintf("%s reserved, %s used at the peak (%.0f%%)", describeSize(r.Reserved), describeSize(r.Peak),
		100*float64(r.Peak)/float64(r.Reserved))
}

// DescribeSlots gives those of a run that IsMeasured, as in "4 reserved, 0.98 busy on average (25%)".
func (r Run) DescribeSlots() string {
	busy := r.busySlots()
	return fmt.Sprintf("%d reserved, %.2f busy on average (%.0f%%)", r.Slots, busy, 100*busy/float64(r.Slots))
}

func describeSize(bytes uint64) string {
	if bytes < gb {
		return fmt.Sprintf("%d MB", max(1, (bytes+mb/2)/mb))
	}
	return strconv.FormatFloat(math.Round(10*float64(bytes)/gb)/10, 'f', -1, 64) + " GB"
}

// Need is that of the hungriest of some runs, as of an array's elements. Its zero value has none.
type Need struct {
	// most has the greatest of what they were given, and the highest Peak.
	most      Run
	busySlots float64
	// succeeded counts those that IsMeasured too.
	succeeded int
	atLimit   bool
}

// Add takes in a run.
func (n *Need) Add(r Run) {
	n.most = Run{
		Hosts: max(n.most.Hosts, r.Hosts), Slots: max(n.most.Slots, r.Slots), Peak: max(n.most.Peak, r.Peak),
		Reserved: max(n.most.Reserved, r.Reserved), Exclusive: n.most.Exclusive || r.Exclusive,
	}
	n.atLimit = n.atLimit || r.End == AtLimit
	if !r.IsMeasured() {
		return
	}
	n.busySlots = max(n.busySlots, r.busySlots())
	if r.End == Succeeded {
		n.succeeded++
	}
}

// Advice returns options for bsub, and what they go by. It returns "" if the request was about right, or if the runs
// do not tell: one must have succeeded, and none have been killed at a limit.
func (n *Need) Advice() string {
	if n.succeeded == 0 || n.atLimit {
		return ""
	} else if n.most.Hosts > 1 {
		return n.adviceForSeveralHosts()
	}
	slots, memory := max(1, int(math.Ceil(n.busySlots-noise))), withMargin(n.most.Peak)
	given := float64(n.most.Slots)
	spareSlots, spareMemory := given > tolerance*float64(slots), isSpare(n.most.Reserved, memory)
	if n.most.Exclusive {
		// Others could use the rest of the host only if it had both to spare.
		if !spareSlots || !spareMemory {
			return ""
		}
		return request(slots, memory) + " in place of -x" + basis
	}
	if !spareSlots && n.busySlots <= tolerance*given {
		slots = n.most.Slots
	}
	shortOfMemory := n.most.Peak > n.most.Reserved+max(slack, n.most.Reserved/10)
	switch {
	case slots == n.most.Slots && !spareMemory && !shortOfMemory:
		return ""
	case n.most.Reserved == 0 && !shortOfMemory:
		return fmt.Sprintf("-n %d (the average of busy slots)", slots)
	}
	return request(slots, memory) + basis
}

var basis = fmt.Sprintf(" (the peak plus %d%%)", marginPercent)

// adviceForSeveralHosts lets each host have what all used together, since the share of each is not known. It keeps the
// slots, which decide how the job is spread.
func (n *Need) adviceForSeveralHosts() string {
	memory := withMargin(n.most.Peak)
	if n.most.Exclusive || !isSpare(n.most.Reserved/uint64(n.most.Hosts), memory) {
		return ""
	}
	return fmt.Sprintf(`-R "rusage[mem=%s/host]" (the peak of all hosts together plus %d%%)`, memory, marginPercent)
}

func isSpare(reserved uint64, enough size) bool {
	return float64(reserved) > max(tolerance*enough.bytes(), enough.bytes()+slack)
}

// request names the scope where it matters, and so is right whether or not the site reserves for each slot.
func request(slots int, memory size) string {
	scope := "/host"
	if slots == 1 {
		scope = ""
	}
	return fmt.Sprintf(`-n %d -R "rusage[mem=%s%s]"`, slots, memory, scope)
}

// size is an amount as a user would write it: in tenths of a unit, which is mb or gb.
type size struct{ tenths, unit uint64 }

// withMargin rounds up to two digits, and to a whole MB.
func withMargin(peak uint64) size {
	up := func(n, step uint64) uint64 { return (n + step - 1) / step }
	bytes := peak * (100 + marginPercent) / 100
	s, step := size{unit: mb}, uint64(10)
	if bytes > 990*mb {
		s, step = size{unit: gb}, 1
	}
	tenths := up(10*bytes, s.unit)
	for tenths > 100*step {
		step *= 10
	}
	s.tenths = up(tenths, step) * step
	return s
}

func (s size) bytes() float64 { return float64(s.tenths*s.unit) / 10 }

func (s size) String() string {
	number := strconv.FormatFloat(float64(s.tenths)/10, 'f', -1, 64)
	if s.unit == gb {
		return number + "GB"
	}
	return number + "MB"
}
