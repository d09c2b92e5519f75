package ec2

import (
	"slices"
	"strings"
	"testing"

	"github.com/scoria-sched/scoria/internal/provider"
)

func TestLaunchesGoOnWhileAnotherZoneIsOut(t *testing.T) {
	s := newStandIn(t)
	s.addHost("c1", "z0", "z0", "running").disrupted = true
	request := newLaunch(s.url, "a", 3)
	first := ask(t, request)
	if again := ask(t, request); !slices.Equal(first, again) {
		t.Errorf("got %v, then %v", first, again)
	}
	s.change(func() {
		for _, m := range s.machines {
			if m.disrupted {
				m.disrupted = false
				m.state = "terminated"
			}
		}
	})
	s.wantLaunched(t, request, first, 3)
	if after := ask(t, request); !slices.Equal(first, after) {
		t.Errorf("got %v, and after the outage %v", first, after)
	}
}

func TestARefusalDuringAnOutageDoesNotDenyAnEarlierLaunch(t *testing.T) {
	s := newStandIn(t)
	request := newLaunch(s.url, "a", 1)
	s.machines[ask(t, request)[0].Instance].disrupted = true
	request.Settings[templateKey] = "another"
	wantNoAnswer(t, request, tokenReused)

	s.before = failing("CreateFleet", &failure{500, "InsufficientInstanceCapacity", "None."})
	wantErrors(t, ask(t, newLaunch(s.url, "b", 1)), "InsufficientInstanceCapacity", true)
}

func TestTerminationsGoOnWhileAnotherZoneIsOut(t *testing.T) {
	s := newStandIn(t)
	hosts := ask(t, newLaunch(s.url, "a", 20))
	cutOff := s.machines[hosts[0].Instance]
	cutOff.disrupted = true
	unnamed := s.machines[hosts[1].Instance]
	hosts[1].Instance = ""
	foreign := s.addHost("c2", "a0", "wrong", "running")
	hosts = append(hosts, provider.Host{ID: "gone", Instance: "i-0dead"})
	hosts = append(hosts, provider.Host{ID: "wrong", Instance: foreign.id})

	replies := ask(t, newRequest(s.url, provider.Terminate, hosts...))
	wantErrors(t, replies[:2], "Unavailable", false)
	wantEnded(t, replies[2:])
	s.wantRunning(t, cutOff, unnamed, foreign)
	wantNoAnswer(t, newRequest(s.url, provider.List), "Unavailable")
}

func TestThrottlingInsideAFleetIsNoFaultOfTheMarket(t *testing.T) {
	for _, test := range []struct {
		capacity  int
		codes     []string
		cause     string
		throttled bool
	}{
		{0, []string{"RequestLimitExceeded"}, "RequestLimitExceeded", true},
		{2, []string{"RequestLimitExceeded"}, "RequestLimitExceeded", true},
		{0, []string{"UnfulfillableCapacity", "RequestLimitExceeded", "Unsupported"}, "RequestLimitExceeded", true},
		{0, []string{"RequestLimitExceeded", "InvalidGroup.NotFound"}, "InvalidGroup.NotFound", false},
		{2, []string{"InvalidSubnetID.NotFound", "RequestLimitExceeded"}, "RequestLimitExceeded", true},
		{2, []string{"InternalError"}, "InternalError", false},
	} {
		s := newStandIn(t)
		s.capacity = test.capacity
		s.fleetErrors = test.codes
		request := newLaunch(s.url, "a", 3)
		replies := ask(t, request)
		s.wantLaunched(t, request, replies, test.capacity)
		for _, host := range replies[test.capacity:] {
			if !strings.Contains(host.Error, test.cause) || host.NoCapacity || host.Throttled != test.throttled {
				t.Errorf("%v after %d instances gives %+v", test.codes, test.capacity, host)
			}
		}
	}
}
