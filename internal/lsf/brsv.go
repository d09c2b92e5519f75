package lsf

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/lazy"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/lsf/internal/submit"
)

// reservationOptions are brsvadd's.
type reservationOptions struct {
	api.ReservationRequest
	hosts []string
}

func (r *reservationOptions) table() option.Table {
	setBegin, setEnd := submit.Period(&r.Begin, &r.End)
	return option.Table{
		option.Flag("s", "keep all new jobs off whole hosts, for maintenance; it need not end", &r.System),
		listOption("u", `"USER ..."`, "the users and groups who may use it", splitList, &r.For),
		listOption("g", "GROUP", "", splitList, &r.For),
		{Name: "n", Value: "SLOTS", Help: "how many to reserve for them", Set: func(text string) error {
			n, err := strconv.ParseUint(text, 10, 31)
			r.Slots = int32(n)
			if err != nil || n == 0 {
				return fmt.Errorf("%s: The number of slots must be a positive integer", text)
			}
			return nil
		}},
		listOption("m", `"HOST ..."`, "on these hosts, ranges and groups", strings.Fields, &r.hosts),
		option.Text("R", `"REQUIREMENT"`, "on hosts that this selects", &r.Select),
		{Name: "b", Value: "TIME", Help: "begin then, as in bsub -b, and not now", Set: setBegin},
		{Name: "e", Value: "TIME", Help: "end then", Set: setEnd},
		{Name: "t", Value: "WINDOW", Help: "recur daily or weekly: [day:]hour[:minute]-[day:]hour[:minute]",
			Set: func(text string) error {
				if text == "" || r.Window != "" {
					return errors.New("A reservation recurs in one window, such as 8:00-18:00")
				}
				r.Window = text
				return nil
			}},
		option.Text("N", "NAME", "its name", &r.Name),
		option.Text("d", "TEXT", "what it is for", &r.Description),
		option.Flag("o", "let its jobs run on after its end, as they always do", new(bool)),
	}
}

func (r *reservationOptions) request() api.ReservationRequest {
	request := r.ReservationRequest
	request.Hosts = api.Text(strings.Join(r.hosts, " "))
	return request
}

// ParseReservation reads the options of brsvadd from one line, in which quotes group words.
func ParseReservation(line string) (api.ReservationRequest, error) {
	var options reservationOptions
	uses, extra, err := withRefusals("brsvadd", options.table()).ScanLine(line)
	if err != nil {
		return api.ReservationRequest{}, err
	} else if len(extra) > 0 {
		return api.ReservationRequest{}, fmt.Errorf("%q is not an option of brsvadd", extra[0])
	}
	err = option.Apply(uses)
	return options.request(), err
}

func brsvadd(c *invocation) error {
	var options reservationOptions
	extra, err := c.parse(options.table())
	if err != nil {
		return err
	} else if len(extra) > 0 {
		return fmt.Errorf("Usage: %s", c.usage)
	}
	made, err := c.client.Reserve(c, options.request())
	if err == nil {
		c.printf("Reservation \"%s\" is created", made.Name)
	}
	return err
}

func brsvdel(c *invocation) error {
	names, err := c.parse(nil)
	if err != nil {
		return err
	} else if len(names) == 0 {
		return fmt.Errorf("Usage: %s", c.usage)
	}
	for _, name := range splitOperands(names) {
		if refusal := c.client.Unreserve(c, name); refusal != nil {
			c.warnf("%v", refusal)
			err = status(failure)
		} else {
			c.printf("Reservation %s is being deleted", name)
		}
	}
	return err
}

func brsvs(c *invocation) error {
	var long bool
	names, err := c.parseListing(option.Table{
		option.Flag("l", "also when each is active, who made it, and why", &long),
		alwaysWide(),
	})
	if err != nil {
		return err
	}
	reservations, err := c.client.Reservations(c, names...)
	if err != nil || c.asJSON {
		return printJSON(c, reservations, err)
	} else if len(reservations) == 0 {
		c.warnf("No reservation found")
		return nil
	}
	const format = "%-12s %-5s %-10s %9s  %-18s %s"
	c.printf(format, "RSVID", "TYPE", "USER", "NCPUS", "RSV_HOSTS", "TIME_WINDOW")
	for _, r := range reservations {
		kind, holders := "user", strings.Join(r.For, ",")
		if r.System {
			kind, holders = "sys", "system"
		}
		var used, slots int
		hosts := make([]string, len(r.Parts))
		for i, part := range r.Parts {
			used += int(part.Used)
			slots += int(part.Slots)
			hosts[i] = fmt.Sprintf("%s:%d/%d", part.Host, part.Used, part.Slots)
		}
		c.printf(format, r.Name, kind, holders, fmt.Sprintf("%d/%d", used, slots), hosts[0], timeWindow(r))
		for _, host := range hosts[1:] {
			c.printf("%41s%s", "", host)
		}
		if long {
			c.printSetting("Reservation Status", reservationStatus(r))
			c.printSetting("Next Active Period", activePeriod(r.Occurrence))
			c.printSetting("Creator", r.By)
			c.printSetting("Description", string(r.Description))
		}
	}
	return nil
}

// timeWindow has a star if the reservation recurs, and pads no minutes, as in LSF.
func timeWindow(r api.Reservation) string {
	moment := func(t time.Time) string { return t.Local().Format("1/2/15/4") }
	switch {
	case r.Window != "":
		return paddedMinute().ReplaceAllString(r.Window, ":$1") + " *"
	case r.End.IsZero():
		return moment(r.Begin) + "-forever"
	}
	return moment(r.Begin) + "-" + moment(r.End)
}

var paddedMinute = lazy.Regexp(`:0(\d)`)

func reservationStatus(r api.Reservation) string {
	if r.Active {
		return "Active"
	}
	return "Inactive"
}

func activePeriod(o api.Occurrence) string {
	if o.Begin.IsZero() {
		return ""
	}
	return o.Begin.Local().Format(time.ANSIC) + " - " + o.End.Local().Format(time.ANSIC)
}
