package dashboard

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func submitAsking(t *testing.T, c *scheduler.Cluster, resources string) {
	job := &model.Job{Command: "work", Request: &model.Request{Resources: resources, Unit: model.MB}}
	_, err := c.Submit(scheduler.Submission{
		User: "ana", Jobs: []scheduler.NewJob{{Job: job, Elements: model.Indices(0)}},
	})
	succeed(t, err)
	c.Schedule(1 << 30)
}

func TestNoReasonForWaitingIsLeftOut(t *testing.T) {
	const licences = 60
	config := licensedConfig()
	for i := range licences {
		config.Resources = append(config.Resources, model.Resource{
			Name: model.ResourceName(fmt.Sprint("tool", i)), Consumable: true,
			Pools: []model.ResourcePool{{Hosts: "all", Value: "1"}},
		})
	}
	get := newSite(t, config, func(t *testing.T, c *scheduler.Cluster) {
		succeed(t, c.Join(1, model.Host{Name: "h", Slots: 2 * licences, CPUs: 4}, nil))
		for i := range 2 * licences {
			submitAsking(t, c, fmt.Sprintf("rusage[tool%d=1]", i/2))
		}
	})
	pages := get("/").Body.String() + get("/?from=50").Body.String()
	shown := map[string]bool{}
	for _, row := range regexp.MustCompile(`<tr data-key="([^"]*tool\d+)"`).FindAllStringSubmatch(pages, -1) {
		shown[row[1]] = true
	}
	if len(shown) != licences {
		t.Errorf("two pages have %d reasons of %d", len(shown), licences)
	}
}

func TestALaunchingHostIsNowhereUnavailable(t *testing.T) {
	config := licensedConfig()
	config.HostPools = []model.HostPool{{
		PoolID: model.PoolID{Queue: "q", Name: "p"}, Static: 1, BootTimeout: time.Hour,
		Types: []model.InstanceType{{Name: "small", Slots: 4, Memory: 1 << 33}},
	}}
	get := newSite(t, config, func(_ *testing.T, c *scheduler.Cluster) {
		c.ExpectHosts()
		c.Schedule(1 << 30)
	})
	tags := regexp.MustCompile(`<[^>]*>`)
	text := tags.ReplaceAllString(get("/").Body.String(), "")
	if !strings.Contains(text, "0 unavailable, 1 launching") {
		t.Errorf("the overview is\n%s", text)
	}
	for state, want := range map[string]bool{"launching": true, "away": false} {
		if strings.Contains(get("/hosts?state="+state).Body.String(), `<tr data-key="q-st-p-1">`) != want {
			t.Errorf("whether it is listed as %s is not %t", state, want)
		}
	}
}
