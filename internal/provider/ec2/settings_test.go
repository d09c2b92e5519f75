package ec2

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/internal/provider/ec2/tag"
)

func TestSettingsShapeTheFleet(t *testing.T) {
	const (
		template = "LaunchTemplateConfigs.1.LaunchTemplateSpecification."
		place    = "LaunchTemplateConfigs.1.Overrides."
		market   = "TargetCapacitySpecification.DefaultTargetCapacityType"
		subnets  = "za:subnet-a zb:subnet-b"
	)
	type values = map[string]string
	for name, test := range map[string]struct {
		settings, want values
		zone           string
		spot           bool
	}{
		"defaults": {want: values{
			"Type": "instant", market: "on-demand", "TagSpecification.1.ResourceType": "instance",
			template + "LaunchTemplateName": "workers", template + "Version": "$Default",
			place + "1.InstanceType": "c5.xlarge", place + "1.SubnetId": "", place + "1.AvailabilityZone": "",
		}},
		"spot": {spot: true, want: values{market: "spot"}},
		"a template's id": {
			settings: values{templateKey: "lt-0123456789abcdef0", versionKey: "3"},
			want: values{
				template + "LaunchTemplateId": "lt-0123456789abcdef0", template + "LaunchTemplateName": "",
				template + "Version": "3",
			},
		},
		"a name like an id": {
			settings: values{templateKey: "lt-workers"}, want: values{template + "LaunchTemplateName": "lt-workers"},
		},
		"a zone alone": {zone: "zb", want: values{place + "1.AvailabilityZone": "zb", place + "1.SubnetId": ""}},
		"a zone's subnet": {
			zone: "zb", settings: values{subnetsKey: subnets}, want: values{
				place + "1.SubnetId": "subnet-b", place + "2.SubnetId": "",
			},
		},
		"any subnet": {
			settings: values{subnetsKey: subnets}, want: values{
				place + "1.SubnetId": "subnet-a", place + "2.SubnetId": "subnet-b",
			},
		},
		"a bare subnet": {
			zone: "zb", settings: values{subnetsKey: "subnet-c"}, want: values{place + "1.SubnetId": "subnet-c"},
		},
	} {
		s := newStandIn(t)
		request := newLaunch(s.url, "a", 1)
		request.Batch.Zone = test.zone
		request.Batch.Spot = test.spot
		maps.Copy(request.Settings, test.settings)
		ask(t, request)
		for parameter, want := range test.want {
			if got := s.callsOf("CreateFleet")[0].Get(parameter); got != want {
				t.Errorf("%s: %s is %q; want %q", name, parameter, got, want)
			}
		}
	}
}

func TestInstancesAreTaggedFromTheirCreation(t *testing.T) {
	s := newStandIn(t)
	request := newLaunch(s.url, "a", 1)
	request.Settings[tagsKey] = "team=eda  sum=1=1 empty="
	ask(t, request)
	want := tag.Set{
		"scoria:cluster": "c1", "scoria:batch": "a0", "scoria:pool": "p", "scoria:queue": "q",
		"scoria:master": "10.0.0.1:7869",
		"team":          "eda", "sum": "1=1", "empty": "",
	}
	if diff := cmp.Diff(want, tagsIn(s.callsOf("CreateFleet")[0], "TagSpecification.1.Tag")); diff != "" {
		t.Error(diff)
	}
}

func TestBadSettingsAreRefusedByName(t *testing.T) {
	var crowd strings.Builder
	for i := range tag.MaxForSite + 1 {
		fmt.Fprintf(&crowd, "k%d=v ", i)
	}
	s := newStandIn(t)
	for _, test := range []struct{ key, value, cause string }{
		{regionKey, "", "REGION is not set"},
		{endpointKey, strings.TrimPrefix(s.url, "http://"), "is not an http or https URL"},
		{templateKey, "", "LAUNCH_TEMPLATE is not set"},
		{"SUBNET", "subnet-a", "SUBNET is not a setting"},
		{subnetsKey, "subnet-a subnet-b", `SUBNETS: cannot understand "subnet-a"`},
		{subnetsKey, "za:sg-1", `SUBNETS: cannot understand "za:sg-1"`},
		{subnetsKey, "zb:subnet-b", "no subnet in zone za"},
		{tagsKey, "team", "write KEY=VALUE"},
		{tagsKey, "a/b=c", `cannot hold the key "a/b"`},
		{tagsKey, "scoria:cluster=c2", "is reserved"},
		{tagsKey, "a=1 a=2", `"a" twice`},
		{tagsKey, "a=" + strings.Repeat("x", 257), "too long"},
		{tagsKey, crowd.String(), "room for 37"},
	} {
		request := newLaunch(s.url, "a", 2)
		request.Batch.Zone, request.Settings[test.key] = "za", test.value
		wantErrors(t, ask(t, request), test.cause, false)
	}
	if len(s.fleets) > 0 {
		t.Errorf("launched %v", s.fleets)
	}
}
