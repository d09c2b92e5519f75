package api

import (
	"context"
	"net/url"
	"time"
)

// Reservation keeps slots for some users for a time.
type Reservation struct {
	ReservationTerms
	By    string         `json:"by"`
	Parts []ReservedPart `json:"parts"`
	// MadeAt is not known of one that release 0.1.0 made.
	MadeAt time.Time `json:"made_at,omitzero"`
	// Active says that its jobs may start now.
	Active bool `json:"active,omitempty"`
	// Occurrence is the one under way, or else the next, of a reservation that recurs.
	Occurrence Occurrence `json:"occurrence,omitzero"`
}

// Occurrence is one of the times for which a recurring reservation is active.
type Occurrence struct {
	Begin time.Time `json:"begin"`
	End   time.Time `json:"end"`
}

// ReservationTerms say for whom a reservation is, and when.
type ReservationTerms struct {
	// Name is made up if none is asked for.
	Name string `json:"name,omitempty"`
	// A System reservation is of whole hosts, and only administrators may use it.
	System bool `json:"system,omitempty"`
	// For names the users and groups who may use any other.
	For []string `json:"for,omitempty"`
	// Begin defaults to now. A reservation for users needs an End or a Window.
	Begin time.Time `json:"begin,omitzero"`
	End   time.Time `json:"end,omitzero"`
	// Window makes it recur, by the master's clock, and is asked for without Begin and End. It is
	// [day:]hour[:minute]-[day:]hour[:minute], and Sunday is day 0.
	Window      string `json:"window,omitempty"`
	Description Text   `json:"description,omitempty"`
}

// ReservedPart is a reservation's slots on one host, and how many of them its jobs use.
type ReservedPart struct {
	Host  string `json:"host"`
	Slots int32  `json:"slots"`
	Used  int32  `json:"used"`
}

// ReservationRequest asks for a reservation.
type ReservationRequest struct {
	ReservationTerms
	Slots int32 `json:"slots,omitempty"`
	// Hosts is as in a Placement, and Select is the select section of a requirement.
	Hosts  Text `json:"hosts,omitempty"`
	Select Text `json:"select,omitempty"`
}

// ReservationRef names a reservation.
type ReservationRef struct {
	Name string `json:"name"`
}

// Reservations returns the named ones, or all that have not ended.
func (c *Client) Reservations(ctx context.Context, names ...string) ([]Reservation, error) {
	return call[[]Reservation](ctx, c, "reservations", url.Values{"name": names}, nil)
}

// Reserve is for administrators.
func (c *Client) Reserve(ctx context.Context, request ReservationRequest) (ReservationRef, error) {
	return call[ReservationRef](ctx, c, "reservations", nil, request)
}

// Unreserve is for administrators. The reservation's jobs go on as ordinary ones.
func (c *Client) Unreserve(ctx context.Context, name string) error {
	_, err := call[ReservationRef](ctx, c, "reservations/delete", nil, ReservationRef{name})
	return err
}
