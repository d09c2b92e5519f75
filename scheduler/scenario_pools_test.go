package scheduler_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// poolVerbs are those of scenarios about pools of hosts.
var poolVerbs = map[string]func(*story, args){
	"awake":  func(s *story, _ args) { s.core.ExpectHosts() },
	"rejoin": func(s *story, _ args) { s.cloud.rejoin() },
	"retry":  func(s *story, _ args) { s.core.Pools().Retry() },
	"settle": func(s *story, _ args) { s.cloud.settle() },
	"cloud": func(s *story, a args) {
		s.cloud.failing = a.duration("failing")
		s.cloud.mute = slices.Contains(a, "mute")
		s.cloud.slow = slices.Contains(a,
			"slow")
		s.cloud.freeMemory = model.Bytes(a.number("free", 0)) * model.MB
	},
	"stock": func(s *story, a args) {
		s.cloud.stock[model.Market{
			Type: a[0], Zone: model.Zone(a.text("zone")), Spot: slices.Contains(a, "spot"),
		}] = a.number("most", 0)
	},
	"reclaim": func(s *story, a args) {
		_, err := s.core.Pools().Reclaim(model.HostName(a[0]), a.duration("in"))
		s.say(err)
	},
	"vanish": func(s *story, a args) {
		s.cloud.destroy(s.core.Query().Host(model.HostName(a[0])).Member.Instance.ID)
	},
	"forget-host": func(s *story, a args) { s.say(s.core.RemoveHost(model.HostName(a[0]))) },
	"fleet":       (*story).showFleet,
	"reservations": func(s *story, _ args) {
		for _, r := range s.core.Query().Reservations() {
			s.printf("%s on %d host(s)", r.Name, len(r.Parts))
		}
	},
}

func (s *story) showFleet(args) {
	for _, p := range s.core.Query().HostPools() {
		s.printf("%s",
			strings.TrimSpace(fmt.Sprintf("%s: desired=%v launching=%v in_service=%v draining=%v cost=%.2f %s",
				p.Name, p.Desired, p.Launching, p.InService, p.Draining, p.CostPerHour, p.State.Error)))
	}
	for _, i := range s.core.Pools().Instances() {
		words := []string{
			string(i.Host()), i.Type.Name, string(i.Zone), map[bool]string{true: "spot"}[i.Spot], string(i.State),
			string(i.Cause),
		}
		if i.Joined {
			words = append(words, fmt.Sprint("used=", s.core.Query().Host(i.Host()).InUse.Running))
		}
		s.printf("  %s", strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
}
