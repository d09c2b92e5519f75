// Package base has what every part of the core is given: the time, the configuration, and the way to make an event
// happen.
package base

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Context is one for a whole cluster. Only the Cluster sets its fields.
type Context struct {
	Now    model.Time
	Config *model.Config
	// Record applies an event, by way of whichever part owns what it changes, and adds it to the round.
	// Code that applies an event never calls it.
	Record func(model.Event)
	// Recorded counts its calls, for a part that must notice when anything has happened.
	Recorded uint64
	// CalendarAt is when the Cluster next has each part follow the calendar, or zero for never.
	CalendarAt model.Time
}

// WakeAt asks for the calendar to be followed no later than a time. Zero asks for nothing.
func (c *Context) WakeAt(t model.Time) { c.CalendarAt = c.CalendarAt.OrSooner(t) }

// WakeNow is WakeAt for a time that has always passed.
func (c *Context) WakeNow() { c.WakeAt(1) }

// SortedKeys lets a part walk a map in an order that replay does not change.
func SortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

// Drain returns a copy, and keeps the room: growing anew in each round would make several times the garbage.
func Drain[T any](items *[]T) []T {
	const mostKept = 1 << 14
	taken := *items
	if len(taken) == 0 {
		return nil
	}
	if cap(taken) > mostKept {
		*items = nil
		return taken
	}
	taken = slices.Clone(taken)
	clear(*items)
	*items = (*items)[:0]
	return taken
}

// Exchange is Drain that makes no copy if it is given an empty list to go on with.
func Exchange[T any](items *[]T, empty []T) []T {
	if cap(empty) == 0 {
		return Drain(items)
	}
	taken := *items
	*items = empty
	return taken
}

// AsRefusal returns an *api.Error as it is, and gives any other error the code and the heading.
func AsRefusal(err error, code api.Code, heading string) *api.Error {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal
	}
	return api.Errorf(code, "%s: %v", heading, err)
}
