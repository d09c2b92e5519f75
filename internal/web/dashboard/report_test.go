package dashboard

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/api"
)

func TestUtilisationIsSlotHoursOverCapacity(t *testing.T) {
	hour := func(n float64) time.Time { return time.Unix(1e9, 0).Add(time.Duration(n * float64(time.Hour))) }
	// The gauge has missed every job, as it does those that end between two samples.
	series := figures{Edges: []time.Time{hour(0), hour(2), hour(4)}, Lines: []api.Line{
		{Name: "slots", Values: []float64{10, 20}}, {Name: "slots_used", Values: []float64{0, 0}},
	}}
	for name, c := range map[string]struct {
		since, until float64
		want         string
	}{
		"just the spans":             {0, 4, "<small>25% of the 60 that"},
		"inside the spans":           {1, 3, "<small>50% of the 30 that"},
		"from before the cluster":    {-100, 4, "<small>25% of the 60 that"},
		"past the last sample":       {0, 4.75, "<small>20% of the 75 that"},
		"with no slots, so no claim": {-2, -1, "<b>15</b></div>"},
	} {
		r := &Report{
			Usage: api.Usage{
				Since: hour(c.since), Until: hour(c.until), All: api.Consumption{SlotHours: 15},
			}, figures: series,
		}
		var page strings.Builder
		if err := r.WriteHTML(&page); err != nil {
			t.Fatal(err)
		}
		_, tile, _ := strings.Cut(page.String(), "<span>Slot hours</span>")
		tile, _, _ = strings.Cut(tile, "\n")
		if !strings.Contains(tile, c.want) {
			t.Errorf("%s: got %s, want %s", name, tile, c.want)
		}
	}
}

func TestAResourceTakesNoOtherColumnsName(t *testing.T) {
	r := new(Report)
	r.All = api.Consumption{
		SlotHours: 9, ResourceHours: map[string]float64{"GPU": 1, "cpu": 2, "resource_slot": 3, "slot": 4, "vcs": 5},
	}
	r.Users = []api.Consumption{r.All}
	var page, table strings.Builder
	if err := errors.Join(r.WriteHTML(&page), r.WriteCSV(&table)); err != nil {
		t.Fatal(err)
	}
	const want = "kind,name,jobs,started,slot_hours,cpu_hours,gpu_hours,mean_wait_s,max_wait_s," +
		"resource:GPU_hours,resource:cpu_hours,resource_slot_hours,resource:slot_hours,vcs_hours\n" +
		"all,all,0,0,9.000000,0.000000,0.000000,0.000000,0.000000,1.000000,2.000000,3.000000,4.000000,5.000000\n"
	if !strings.HasPrefix(table.String(), want) {
		t.Errorf("got\n%s", &table)
	}
	if !strings.Contains(page.String(), ">resource:GPU hours<") {
		t.Error("the page has two columns of GPU hours")
	}
}
