package model

import (
	"slices"
	"time"
)

// ReservationID tells a reservation from an earlier one of the same name.
type ReservationID uint64

// ReservationName is what users call a reservation.
type ReservationName string

// Reservation keeps slots for some users for a time. It is stored under its JSON names.
type Reservation struct {
	ID   ReservationID   `json:"id"`
	Name ReservationName `json:"name"`
	// A System reservation is of whole hosts, and only administrators may use it.
	System bool `json:"system,omitempty"`
	// For names the users and groups who may use any other.
	For   []string `json:"for,omitempty"`
	Parts []Part   `json:"parts"`
	Begin Time     `json:"begin"`
	// End is zero for never.
	End Time `json:"end,omitempty"`
	// Window is set if it recurs. It then began when it was made, and has no End.
	Window *Window  `json:"window,omitempty"`
	By     UserName `json:"by"`
	// MadeAt is zero if format 1 stored it.
	MadeAt      Time   `json:"made_at,omitempty"`
	Description string `json:"description,omitempty"`
}

// IsFor reports whether For names a user, or a group of theirs.
func (r *Reservation) IsFor(user UserName, config *Config) bool {
	return slices.ContainsFunc(r.For, func(name string) bool {
		group := config.Group(GroupName(name))
		return name == string(user) || group != nil && group.Has(user)
	})
}

// Period is the time from Begin up to End, which is zero for never.
type Period struct{ Begin, End Time }

// Covers reports whether a time is in it.
func (p Period) Covers(t Time) bool { return p.Begin <= t && (p.End == 0 || t < p.End) }

// Occurrence returns the period in which the reservation is active at t, or else next will be, by t's own zone.
// One that does not recur has only one.
func (r *Reservation) Occurrence(t time.Time) Period {
	if r.Window == nil {
		return Period{r.Begin, r.End}
	}
	// until returns the first time from a given one at which the window is open, or closed.
	until := func(open bool, from Time) Time {
		for {
			isOpen, next := Windows{*r.Window}.At(from.Std().In(t.Location()))
			if isOpen == open {
				return from
			}
			from = next
		}
	}
	const longerThanAny = 8 * 24 * time.Hour
	p := Period{End: max(r.Begin, TimeOf(t.Add(-longerThanAny)))}
	for p.Begin == 0 || p.End <= TimeOf(t) {
		p.Begin = until(true, p.End)
		p.End = until(false, p.Begin)
	}
	return p
}
