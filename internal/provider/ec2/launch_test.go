package ec2

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/scoria-sched/scoria/internal/provider"
	"github.com/scoria-sched/scoria/internal/provider/ec2/tag"
)

// wantLaunched checks that the first hosts have an instance each, tagged for them, and that no other runs.
func (s *standIn) wantLaunched(t *testing.T, request provider.Request, replies []provider.Host, count int) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, host := range request.Hosts[:count] {
		m := s.machines[replies[i].Instance]
		if m == nil || replies[i].Error != "" || m.state != "running" {
			t.Fatalf("%+v has the instance %+v", replies[i], m)
		}
		if m.tags[tag.Launch] != host.ID || m.tags[tag.Host] != host.Name || m.tags[tag.Name] != host.Name ||
			m.tags.Token() != host.Token {
			t.Errorf("%s has the tags %v", host.ID, m.tags)
		}
	}
	if len(s.running()) != count {
		t.Errorf("%d instances run; want %d", len(s.running()), count)
	}
}

func (s *standIn) running() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.machines)), func(id string) bool {
		return s.machines[id].state == "shutting-down" || s.machines[id].state == "terminated"
	})
}

func TestARepeatedLaunchOnlyLooks(t *testing.T) {
	s := newStandIn(t)
	s.pageSize = 2
	request := newLaunch(s.url, "a", 5)
	first := ask(t, request)
	s.wantLaunched(t, request, first, 5)
	if again := ask(t, request); !slices.Equal(first, again) || len(s.callsOf("CreateFleet")) != 1 ||
		len(s.callsOf("CreateTags")) != 5 {
		t.Errorf("got %v, then %v, by the calls %v", first, again, s.calls)
	}
}

func TestBatchesAndClustersHaveFleetsOfTheirOwn(t *testing.T) {
	s := newStandIn(t)
	other := newLaunch(s.url, "a", 1)
	other.Cluster = "c2"
	for _, request := range []provider.Request{newLaunch(s.url, "a", 1), newLaunch(s.url, "b", 1), other} {
		ask(t, request)
	}
	if len(s.fleets) != 3 || len(s.running()) != 3 {
		t.Errorf("%d fleets have launched %v", len(s.fleets), s.running())
	}
}

func TestALaunchMayBeCutOffAfterAnyCall(t *testing.T) {
	const hosts = 5
	lags := map[string]func(*machine){
		"all shows":           nil,
		"no instance shows":   func(m *machine) { m.hidden = true },
		"some instances show": func(m *machine) { m.hidden = m.id[len(m.id)-1]%2 == 0 },
		"no later tag shows":  func(m *machine) { m.staleTags = maps.Clone(m.tags) },
		"some later tags show": func(m *machine) {
			m.staleTags = map[bool]tag.Set{true: maps.Clone(m.tags)}[m.id[len(m.id)-1]%2 == 0]
		},
	}
	for name, lag := range lags {
		for _, capacity := range []int{3, hosts} {
			// The calls are a look, the fleet, and one for each instance. The last to be made
			// has its effect, and no answer.
			for last := 1; last <= 2+capacity; last++ {
				t.Run(fmt.Sprintf("%s, capacity %d, call %d", name, capacity, last), func(t *testing.T) {
					t.Parallel()
					s := newStandIn(t)
					s.newborn = lag
					s.capacity = capacity
					cutFrom := func(call int) func(string) *failure {
						return func(string) *failure { return map[bool]*failure{true: hangUp}[len(s.calls) >= call] }
					}
					s.after, s.before = cutFrom(last), cutFrom(last+1)
					request := newLaunch(s.url, "a", hosts)
					wantNoAnswer(t, request, "exceeded maximum number of attempts")

					assigned := map[string]string{}
					s.change(func() {
						s.before, s.after = nil, nil
						if len(s.fleets) > 0 {
							s.capacity = hosts // which a second launch would take
						}
						for id, m := range s.machines {
							assigned[m.tags[tag.Launch]] = id
						}
					})
					replies := ask(t, request)
					s.wantLaunched(t, request, replies, capacity)
					wantErrors(t, replies[capacity:], "InsufficientInstanceCapacity", true)
					for _, reply := range replies {
						if earlier := assigned[reply.ID]; earlier != "" && earlier != reply.Instance {
							t.Errorf("%s has moved from %s to %s", reply.ID, earlier, reply.Instance)
						}
					}
				})
			}
		}
	}
}

func TestARepeatUnderOtherSettingsTakesWhatWasLaunched(t *testing.T) {
	for _, template := range []string{"another", ""} {
		s := newStandIn(t)
		s.capacity = 2
		s.before = failing("CreateTags", broken)
		request := newLaunch(s.url, "a", 3)
		wantNoAnswer(t, request, "InternalError")

		s.change(func() {
			s.capacity = 3
			s.before = nil
			late := s.machines[s.running()[0]]
			late.hidden = true
			s.after = func(string) *failure { late.hidden = false; return nil }
		})
		request.Settings[templateKey] = template
		replies := ask(t, request)
		s.wantLaunched(t, request, replies, 2)
		wantErrors(t, replies[2:], map[string]string{"another": tokenReused, "": templateKey}[template], false)
	}
}

func TestAssignmentsStandAndSpareInstancesEnd(t *testing.T) {
	s := newStandIn(t)
	request := newLaunch(s.url, "a", 2)
	for range 4 {
		s.add(tag.Set{tag.Cluster: "c1", tag.Batch: "a0"})
	}
	ids := s.running()
	host := request.Hosts[0]
	for _, id := range ids[2:] {
		maps.Copy(s.machines[id].tags, tag.ForHost(host.ID, host.Name, host.Token))
	}
	replies := ask(t, request)
	s.wantLaunched(t, request, replies, 2)
	if replies[0].Instance != ids[2] || len(s.fleets) > 0 {
		t.Errorf("got %v from %v, and %d fleets", replies, ids, len(s.fleets))
	}
}

func TestAnInstanceThatHasEndedIsNotReplaced(t *testing.T) {
	s := newStandIn(t)
	request := newLaunch(s.url, "a", 2)
	lost := s.machines[ask(t, request)[1].Instance]
	lost.state, lost.stateReason = "terminated", "Server.SpotInstanceTermination"
	replies := ask(t, request)
	s.wantLaunched(t, request, replies, 1)
	wantErrors(t, replies[1:], lost.id+" has ended already: Server.SpotInstanceTermination", true)
}

func TestAFullBatchOutlastsThrottlingAndDenials(t *testing.T) {
	s := newStandIn(t)
	s.newborn = func(m *machine) { m.denials = 1 }
	throttles := map[string]int{}
	s.before = func(action string) *failure {
		call := action + s.calls[len(s.calls)-1].Get("ResourceId.1")
		throttles[call]++
		return map[bool]*failure{true: throttled}[throttles[call] == 1]
	}
	request := newLaunch(s.url, "a", 500)
	s.wantLaunched(t, request, ask(t, request), 500)
}

func TestAnInstanceThatStaysUnknownIsTaggedByTheRepeat(t *testing.T) {
	s := newStandIn(t)
	s.newborn = func(m *machine) {
		m.hidden = true
		m.denials = attemptsPerCall
	}
	request := newLaunch(s.url, "a", 1)
	wantNoAnswer(t, request, noSuchInstance)
	s.wantLaunched(t, request, ask(t, request), 1)
}

func TestAnInstanceThatCannotBeTaggedEnds(t *testing.T) {
	s := newStandIn(t)
	request := newLaunch(s.url, "a", 2)
	s.before = func(action string) *failure {
		return map[string]*failure{"CreateTags": unauthorised, "TerminateInstances": unauthorised}[action]
	}
	wantNoAnswer(t, request, "cannot end 2 instances")

	s.before = failing("CreateTags", unauthorised)
	replies := ask(t, request)
	wantErrors(t, replies, "UnauthorizedOperation", false)
	s.wantLaunched(t, request, replies, 0)
}

func TestAFleetThatFallsShortSaysWhy(t *testing.T) {
	for _, test := range []struct {
		capacity   int
		codes      []string
		cause      string
		noCapacity bool
	}{
		{0, []string{"SpotMaxPriceTooLow"}, "SpotMaxPriceTooLow: Not now.", true},
		{0, []string{"Unsupported"}, "Unsupported", true},
		{0, []string{"InvalidSubnetID.NotFound"}, "InvalidSubnetID.NotFound", false},
		{0, []string{"UnfulfillableCapacity", "InvalidGroup.NotFound", "Unsupported"}, "InvalidGroup.NotFound", false},
		{2, []string{"VolumeLimitExceeded"}, "VolumeLimitExceeded", true},
		{2, nil, "gave no reason", true},
	} {
		s := newStandIn(t)
		s.capacity = test.capacity
		s.fleetErrors = test.codes
		request := newLaunch(s.url, "a", 3)
		replies := ask(t, request)
		s.wantLaunched(t, request, replies, test.capacity)
		wantErrors(t, replies[test.capacity:], test.cause, test.noCapacity)
	}
}

func TestRefusalsAreAnsweredAtOnce(t *testing.T) {
	for how, noCapacity := range map[*failure]bool{
		unauthorised: false,
		{400, "InvalidLaunchTemplateName.NotFoundException", "No such template."}: false,
		{400, "VcpuLimitExceeded", "Over the limit."}:                             true,
		{500, "InsufficientInstanceCapacity", "None."}:                            true,
	} {
		s := newStandIn(t)
		s.before = failing("CreateFleet", how)
		wantErrors(t, ask(t, newLaunch(s.url, "a", 2)), how.code+": "+how.message, noCapacity)
		if calls := len(s.callsOf("CreateFleet")); calls != 1 {
			t.Errorf("%s: %d calls", how.code, calls)
		}
	}
}

func TestDoubtIsNeverAnswered(t *testing.T) {
	for _, how := range []*failure{
		throttled, broken, {400, "Throttling", ""}, {400, "RequestExpired", ""}, {404, "", ""},
	} {
		for _, action := range []string{"DescribeInstances", "CreateFleet", "CreateTags"} {
			s := newStandIn(t)
			s.before = failing(action, how)
			if action == "DescribeInstances" && !isThrottling(how.code) {
				// It may be one zone's outage, so the fleet is asked for all the same.
				s.before = func(string) *failure { return how }
			}
			wantNoAnswer(t, newLaunch(s.url, "a", 1), how.code)
		}
	}
}
