package scheduler_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// policyVerbs are those of scenarios about resources.
var policyVerbs = map[string]func(*story, args){
	"create": (*story).createResource,
	"set":    func(s *story, a args) { s.say(s.core.Resources().SetConsumable(a.resource(), a.amount("total"))) },
	"delete": func(s *story, a args) { s.say(s.core.Resources().RemoveConsumable(a.resource())) },
	"polled": func(s *story, a args) {
		s.core.Resources().Polled(model.PollResult{
			Resource: a.resource(), Poll: somePoll, Began: s.now, Free: a.amount("free"), Failure: a.text("failure"),
		})
	},
	"pools": func(s *story, _ args) {
		for _, p := range must(s.core.Query().SharedResources()) {
			s.printf("%s",
				strings.TrimSpace(fmt.Sprintf("%s@%s total=%v in_use=%v available=%v waiting=%d %s", p.Resource,
					p.Hosts, p.Total, p.InUse, p.Available, p.WaitingAnywhere, p.Failure)))
		}
	},
	"label": func(s *story, a args) {
		s.say(s.core.Resources().AddLabel(a.resource(), slices.Contains(a, "exclusive")))
		s.say(s.core.Resources().LabelHosts(a.resource(), []model.HostName{model.HostName(a.text("on"))}, true))
	},
	"unlabel": func(s *story, a args) {
		s.say(s.core.Resources().LabelHosts(a.resource(), []model.HostName{model.HostName(a.text("on"))}, false))
	},
	"unmet": func(s *story, _ args) {
		for _, view := range s.jobs() {
			if !view.Unmet.Empty() {
				s.printf("%d: %d unmet, %d never to be", view.Job.ID, view.Unmet.Len(), view.NeverMet.Len())
			}
		}
	},
	"rerun": func(s *story, a args) {
		s.say(s.rerunAll(a.actor(), s.rerunOf(target(a[0]))))
	},
	"resize": func(s *story, a args) {
		s.say(s.core.Modify(a.actor(), scheduler.Modification{
			Target: target(a[0]), Amend: func(j, from *model.Job) { j.Request = from.Request },
			Edit: func(j *model.Job) error {
				j.Request = &model.Request{Resources: a.text("R"), Unit: model.MB}
				return nil
			},
		}))
	},
	"add-group": func(s *story, a args) {
		g := model.JobGroup{
			Path: model.JobGroupPath(a[0]), Limit: int32(a.number("limit", 0)), IsLimited: a.text("limit") != "",
		}
		s.say(s.core.JobGroups().Add(a.actor(), g))
	},
	"delete-group": func(s *story, a args) { s.say(s.core.JobGroups().Delete(a.actor(), model.JobGroupPath(a[0]))) },
	"classes":      (*story).showClasses,
	"guarantees":   (*story).showGuarantees,
	"load":         (*story).reportLoad,
	"uses":         (*story).reportUsage,
	"hosts": func(s *story, _ args) {
		for _, h := range s.core.Query().Hosts() {
			s.printf("%s ncpus=%d slots=%d", h.Name, h.NCPUs, h.Capacity)
		}
	},
	"reserve":   (*story).reserve,
	"unreserve": func(s *story, a args) { s.say(s.core.Resources().Unreserve(model.ReservationName(a[0]))) },
	"until": func(s *story, a args) {
		clock := must(time.Parse("15:04", a[0])).Sub(must(time.Parse("15:04", "00:00")))
		s.advance((clock - time.Duration(s.now)%(24*time.Hour) + 24*time.Hour) % (24 * time.Hour))
	},
}

var somePoll = model.Poll{Command: "count", Every: time.Second}

func (a args) resource() model.ResourceName { return model.ResourceName(a[0]) }

func (a args) amount(key string) model.Amount { return model.Amount(a.number(key, 0)) * model.One }

// moment reads a time from now.
func (s *story) moment(a args, key string) model.Time {
	if a.text(key) == "" {
		return 0
	}
	return s.now.Add(a.duration(key))
}

func (s *story) addPolicy(n *scheduler.NewJob, a args) {
	request := model.Request{
		Resources: a.text("R"), GPU: a.text("gpu"), Hosts: model.HostList(a.text("m")),
		Exclusive: slices.Contains(a, "exclusive"), Reservation: model.ReservationName(a.text("U")),
		ServiceClass: model.ServiceClassName(a.text("sla")), WholeHosts: slices.Contains(a, "whole"),
	}
	if request != (model.Request{}) {
		request.Unit = model.MB
		n.Job.Request = &request
	}
	n.Job.Name = a.text("name")
	n.Job.Project = a.text("project")
	n.Job.BeginAt = s.moment(a,
		"begin")
	n.Job.EndBy = s.moment(a, "deadline")
	if app := a.text("app"); app != "" {
		n.Job.Extras = &model.Extras{Application: model.ApplicationName(app), Estimate: a.duration("estimate")}
	}
	if group := a.text("g"); group != "" {
		n.Job.Extras = &model.Extras{JobGroup: group}
	}
	if a.text("after") != "" {
		n.After = must(depend.Parse(a.text("after")))
	}
}

func (s *story) createResource(a args) {
	live := model.Consumable{
		Name: a.resource(), Total: a.amount("total"), NonReplenishable: slices.Contains(a, "spent"),
	}
	if a.text("reset") != "" {
		live.ResetAt = new(a.duration("reset"))
	}
	if slices.Contains(a, "polled") {
		live.Poll = somePoll
	}
	s.say(s.core.Resources().CreateConsumable(live))
}

// reportUsage says how many MB a job's runs have at present on a host.
func (s *story) reportUsage(a args) {
	host := model.HostName(a.text("on"))
	for _, report := range s.hosts[host].journal {
		if report.Run.Job == target(a[0]).Job {
			report.Usage.Memory = model.Bytes(a.number("mem", 0)) * model.MB
			s.core.Report(host, []model.Report{report})
		}
	}
}

// reportLoad takes r1m and the free mem, and any other key for what an elim has said.
func (s *story) reportLoad(a args) {
	load := &model.Load{Queue1m: float64(a.number("r1m", 0)), FreeMemory: s.hosts[model.HostName(a[0])].info.Memory}
	load.FreeMemory = model.Bytes(a.number("mem", int(load.FreeMemory/model.MB))) * model.MB
	for _, word := range a[1:] {
		name, value, _ := strings.Cut(word, "=")
		load.External = append(load.External, model.Reading{
			Resource: model.ResourceName(name), Value: value, At: s.now,
		})
	}
	s.core.Observe(model.HostName(a[0]), load, nil)
}

func (s *story) reserve(a args) {
	var window *model.Window
	if text := a.text("t"); text != "" {
		window = new(must(model.ParseRecurrence(text)))
	}
	_, err := s.core.Resources().Reserve(model.NewReservation{
		Slots: int32(a.number("slots", 0)), Request: model.Request{Hosts: model.HostList(a.text("m"))},
		Reservation: model.Reservation{
			Name: model.ReservationName(a[0]), System: a.text("for") == "", For: strings.Fields(a.text("for")),
			Begin: s.moment(a, "begin"), End: s.moment(a, "end"), Window: window,
		},
	})
	s.say(err)
}

func (s *story) showClasses(args) {
	for _, view := range s.jobs() {
		j := view.Job
		s.printf("%d (%s, %s) asks %q, and is in %q", j.ID, j.User, j.Queue, j.OwnServiceClass(), j.ServiceClass())
	}
}

func (s *story) showGuarantees(args) {
	for _, u := range s.core.Query().GuaranteeUsages() {
		for i, owner := range u.Owners {
			s.printf("%s: total=%d free=%d lent=%d; %s has %d of %d on %v", u.Pool.Name, u.Total, u.Free, u.Lent,
				u.Pool.Guarantees[i].Owner, owner.Used, owner.Guaranteed, owner.Hosts)
		}
	}
}
