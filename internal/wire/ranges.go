package wire

import (
	"errors"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// An array's elements go to a host by the dozen. In the log and in a dispatch, those with consecutive indices that are
// alike in all else are one item: the first, and a count of those that follow.

// mostFollowing bounds what a few bytes can stand for.
const mostFollowing = 127

// following counts the items after the first of a list that each continue the one before.
func following[T any](list []T, continues func(earlier, later *T) bool) uint32 {
	count := 0
	for count < min(mostFollowing, len(list)-1) && continues(&list[count], &list[count+1]) {
		count++
	}
	return uint32(count)
}

func nextElement(run model.RunID) model.RunID {
	run.Index++
	return run
}

func continuesAssignment(earlier, later *model.Record) bool {
	assigned, isAssignment := earlier.Event.(model.RunAssigned)
	if !isAssignment {
		return false
	}
	assigned.Run = nextElement(assigned.Run)
	next, _ := later.Event.(model.RunAssigned)
	return later.At == earlier.At && next == assigned
}

func continuesStart(earlier, later *model.Order) bool {
	return later.Run == nextElement(earlier.Run) && isPlainStart(earlier) && isPlainStart(later) &&
		later.Slots == earlier.Slots && later.SlotLimit == earlier.SlotLimit && later.HasGPUs == earlier.HasGPUs &&
		later.Pinning == earlier.Pinning && later.Requirement == earlier.Requirement &&
		later.Failures == earlier.Failures
}

func isPlainStart(o *model.Order) bool {
	return o.Kind == model.OrderStart && o.Parts == nil && o.Holdings == nil && !o.IsTaskHost
}

var errBadRange = errors.New("a range of elements is damaged")

// appendAssignments adds those that follow the last record.
func (d *decoder) appendAssignments(records []model.Record, count uint32) []model.Record {
	last := records[len(records)-1]
	assigned, isAssignment := last.Event.(model.RunAssigned)
	if !isAssignment || count > mostFollowing {
		d.fail(errBadRange)
		return records
	}
	for range count {
		assigned.Run = nextElement(assigned.Run)
		records = append(records, model.Record{At: last.At, Event: assigned})
	}
	return records
}

// appendStarts adds an order and those that follow it.
func (d *decoder) appendStarts(orders []model.Order, first model.Order, count uint32) []model.Order {
	if count > mostFollowing {
		d.fail(errBadRange)
		return orders
	}
	for range 1 + count {
		orders = append(orders, first)
		first.Run = nextElement(first.Run)
	}
	return orders
}
