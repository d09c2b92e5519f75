package cluster

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// Reservations returns the named advance reservations, or all.
func (s *Service) Reservations(ctx context.Context, names []string) ([]api.Reservation, error) {
	views, err := service.Ask(ctx, s.core, func(c *scheduler.Cluster) ([]query.ReservationView, error) {
		return c.Query().Reservations(), nil
	})
	if err != nil {
		return nil, err
	}
	nameOf := func(v query.ReservationView) string { return string(v.Name) }
	return pick(views, names, nameOf, describeReservation, api.Error{
		Code: api.NoSuchReservation, Message: "No such reservation",
	})
}

func describeReservation(v query.ReservationView) api.Reservation {
	r := api.Reservation{By: string(v.By), Active: v.Active, ReservationTerms: api.ReservationTerms{
		Name: string(v.Name), System: v.System, For: v.For, Begin: v.Begin.Std(), End: v.End.Std(),
		Description: api.Text(v.Description),
	}}
	r.MadeAt = v.MadeAt.Std()
	if v.Window != nil {
		r.Window = model.Windows{*v.Window}.String()
		r.Occurrence = api.Occurrence{Begin: v.Current.Begin.Std(), End: v.Current.End.Std()}
	}
	for i, part := range v.Parts {
		r.Parts = append(r.Parts, api.ReservedPart{Host: string(part.Host), Slots: part.Slots, Used: v.Used[i]})
	}
	return r
}

var (
	reservationName = regexp.MustCompile(`^(?:[A-Za-z][\w.-]{0,63})?$`)
	holderName      = regexp.MustCompile(`^[^\s\pC]+$`)
)

// Reserve makes an advance reservation.
func (s *Service) Reserve(
	ctx context.Context, caller service.Caller, in api.ReservationRequest,
) (api.ReservationRef, error) {
	n, err := ReadReservation(in, s.core.Config())
	if err != nil {
		return api.ReservationRef{}, err
	}
	n.By = model.UserName(caller.User)
	name, err := service.Ask(ctx, s.core, func(c *scheduler.Cluster) (model.ReservationName, error) {
		return c.Resources().Reserve(n)
	})
	return api.ReservationRef{Name: string(name)}, err
}

// ReadReservation checks a request, and returns it as the core takes it.
func ReadReservation(in api.ReservationRequest, config *model.Config) (model.NewReservation, error) {
	n := model.NewReservation{Slots: in.Slots, Reservation: model.Reservation{
		Name: model.ReservationName(in.Name), System: in.System, For: in.For, Description: string(in.Description),
	}}
	requests := convert.RequestReader{Config: config}
	request, badRequest := requests.Read(api.Placement{Resources: []api.Text{in.Select}, Hosts: in.Hosts})
	begin, badBegin := convert.Time(in.Begin)
	end, badEnd := convert.Time(in.End)
	window, badWindow := readWindow(in.Window)
	if refusal := cmp.Or(checkReservation(in), badRequest, badBegin, badEnd, badWindow); refusal != nil {
		return n, refusal
	}
	n.Begin, n.End = begin, end
	n.Window = window
	if request != nil {
		n.Request = *request
	}
	return n, nil
}

func readWindow(text string) (*model.Window, *api.Error) {
	if text == "" {
		return nil, nil
	}
	if refusal := convert.CheckText("window", api.Text(text), api.MaxNameBytes); refusal != nil {
		return nil, refusal
	}
	window, err := model.ParseRecurrence(strings.TrimSpace(text))
	if err != nil {
		return nil, api.Errorf(api.BadRequest, "Bad time window: %v", err)
	}
	return &window, nil
}

func checkReservation(in api.ReservationRequest) *api.Error {
	const maxHolders, maxHolderName = 1000, 256
	switch {
	case !reservationName.MatchString(in.Name):
		return api.Errorf(api.BadRequest,
			`%.80q: A name has up to 64 letters, digits, "_", "-" and ".", and begins with a letter`, in.Name)
	case in.System == (len(in.For) > 0):
		return api.Errorf(api.BadRequest, "A reservation is either for the system or for some users")
	case len(in.For) > maxHolders || slices.ContainsFunc(in.For, func(name string) bool {
		return utf8.RuneCountInString(name) > maxHolderName || !holderName.MatchString(name)
	}):
		return api.Errorf(api.BadRequest, "A reservation is for up to %d users and groups, each named by one word",
			maxHolders)
	case in.System && in.Hosts == "" && in.Select == "":
		return api.Errorf(api.BadRequest, `A system reservation must name its hosts, or "all"`)
	case !in.System && in.Slots < 1:
		return api.Errorf(api.BadRequest, "A reservation for users needs a number of slots")
	case !in.System && in.End.IsZero() && in.Window == "":
		return api.Errorf(api.BadRequest, "A reservation for users needs an end time, or a window in which it recurs")
	}
	return convert.CheckText("description", in.Description, api.MaxNameBytes)
}

// Unreserve deletes an advance reservation.
func (s *Service) Unreserve(ctx context.Context, _ service.Caller, in api.ReservationRef) (api.ReservationRef, error) {
	return service.Ask(ctx, s.core, func(c *scheduler.Cluster) (api.ReservationRef, error) {
		return in, c.Resources().Unreserve(model.ReservationName(in.Name))
	})
}
