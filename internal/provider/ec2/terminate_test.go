package ec2

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/internal/provider"
	"github.com/scoria-sched/scoria/internal/provider/ec2/tag"
)

func (s *standIn) addHost(cluster, batch, launch, state string) *machine {
	m := s.add(tag.Set{tag.Cluster: cluster, tag.Batch: batch})
	m.state = state
	if launch != "" {
		m.tags[tag.Launch] = launch
	}
	return m
}

func (s *standIn) wantRunning(t *testing.T, machines ...*machine) {
	t.Helper()
	var want []string
	for _, m := range machines {
		want = append(want, m.id)
	}
	slices.Sort(want)
	if !slices.Equal(s.running(), want) {
		t.Errorf("%v run; want %v", s.running(), want)
	}
}

func wantEnded(t *testing.T, replies []provider.Host) {
	t.Helper()
	for _, reply := range replies {
		if reply.Error != "" {
			t.Errorf("got %+v", reply)
		}
	}
}

func TestListTellsOfTheClustersLiveInstances(t *testing.T) {
	s := newStandIn(t)
	s.pageSize = 2
	request := newRequest(s.url, provider.List)
	delete(request.Settings, templateKey)
	if _, stdout, _ := invoke(request, testPace); stdout != `{"hosts":[]}`+"\n" {
		t.Errorf("with none: %q", stdout)
	}
	want := map[string]string{s.addHost("c1", "a0", "", "pending").id: "a0"}
	for _, state := range []string{"pending", "running", "stopping", "stopped"} {
		want[s.addHost("c1", "a0", state, state).id] = state
	}
	s.addHost("c1", "a0", "a1", "shutting-down")
	s.addHost("c1", "a0", "a2", "terminated")
	s.addHost("c2", "a0", "a3", "running")
	s.add(tag.Set{tag.Cluster: "c1"})
	got := map[string]string{}
	for _, host := range ask(t, request) {
		got[host.Instance] = host.ID
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	request.Cluster = "c*"
	if hosts := ask(t, request); len(hosts) > 0 {
		t.Errorf("a cluster's name is no pattern, but matched %v", hosts)
	}
}

func TestAListIsWholeOrNothing(t *testing.T) {
	for _, how := range []*failure{throttled, unauthorised} {
		s := newStandIn(t)
		s.pageSize = 1
		s.addHost("c1", "a0", "a0", "running")
		s.addHost("c1", "a0", "a1", "running")
		s.before = func(string) *failure { return map[bool]*failure{true: how}[len(s.calls) > 1] }
		wantNoAnswer(t, newRequest(s.url, provider.List), how.code)
	}
}

func TestTerminateEndsItsHostsAndNoOthers(t *testing.T) {
	s := newStandIn(t)
	s.addHost("c1", "a0", "a0", "running")
	s.addHost("c1", "a0", "", "pending")
	s.addHost("c1", "a0", "a1", "stopped")
	unshown := s.addHost("c1", "b0", "b1", "pending")
	tagUnshown := s.addHost("c1", "b0", "", "pending")
	unshown.hidden = true
	sibling := s.addHost("c1", "a0", "a2", "running")
	foreign := s.addHost("c2", "a0", "a0", "running")
	unassigned := s.addHost("c1", "b0", "", "pending")

	request := newRequest(s.url, provider.Terminate, []provider.Host{
		{ID: "a0"}, {ID: "a1"}, {ID: "b1", Instance: unshown.id}, {ID: "b2", Instance: tagUnshown.id},
		{ID: "never"}, {ID: "gone", Instance: "i-0dead"}, {ID: "malformed", Instance: "pid 7"},
		{ID: "wrong1", Instance: foreign.id}, {ID: "wrong2", Instance: sibling.id},
	}...)
	request.Settings[tagsKey] = "a mistake that matters only to a launch"
	for range 2 {
		wantEnded(t, ask(t, request))
		s.wantRunning(t, sibling, foreign, unassigned)
	}
}

func TestThousandsEndInFewCalls(t *testing.T) {
	s := newStandIn(t)
	request := newRequest(s.url, provider.Terminate)
	for i := range 1500 {
		id := fmt.Sprint("a", i)
		s.addHost("c1", "a0", id, "running")
		request.Hosts = append(request.Hosts, provider.Host{ID: id})
	}
	for i := range 200 {
		request.Hosts = append(request.Hosts, provider.Host{
			ID: fmt.Sprint("gone", i), Instance: fmt.Sprintf("i-dead%x", i),
		})
	}
	wantEnded(t, ask(t, request))
	s.wantRunning(t)
	if calls := len(s.callsOf("TerminateInstances")); calls != 17 {
		t.Errorf("%d calls", calls)
	}
}

func TestAProtectedInstanceSavesNoOther(t *testing.T) {
	s := newStandIn(t)
	launched := ask(t, newLaunch(s.url, "a", 9))
	protected := s.machines[launched[0].Instance]
	protected.protected = true
	replies := ask(t, newRequest(s.url, provider.Terminate, launched...))
	wantErrors(t, replies[:1], "cannot terminate "+protected.id+": OperationNotPermitted", false)
	wantEnded(t, replies[1:])
	s.wantRunning(t, protected)
}

func TestTerminateNeverClaimsWhatItHasNotDone(t *testing.T) {
	s := newStandIn(t)
	request := newRequest(s.url, provider.Terminate, ask(t, newLaunch(s.url, "a", 3))...)
	for _, action := range []string{"DescribeInstances", "TerminateInstances"} {
		s.before = failing(action, unauthorised)
		wantErrors(t, ask(t, request), "UnauthorizedOperation", false)
		s.before = failing(action, throttled)
		wantNoAnswer(t, request, "RequestLimitExceeded")
	}
}
