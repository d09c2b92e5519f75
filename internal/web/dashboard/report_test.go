package dashboard

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/api"
)

func TestAReportsUtilisationIsOfTheSamplesInItsPeriod(t *testing.T) {
	hour := func(n float64) time.Time { return time.Unix(1e9, 0).Add(time.Duration(n * float64(time.Hour))) }
	series := figures{Edges: []time.Time{hour(0), hour(2), hour(4)}, Lines: []api.Line{
		{Name: "slots", Values: []float64{10, 20}}, {Name: "slots_used", Values: []float64{10, 5}},
	}}
	for name, c := range map[string]struct {
		since, until float64
		want         string
	}{
		"just the spans":             {0, 4, "50%"},
		"inside the first":           {0.5, 1, "100%"},
		"across both":                {1, 4, "40%"},
		"from before the cluster":    {-100, 4, "50%"},
		"with no slots, so no claim": {-2, -1, ""},
	} {
		// Those hours were imported, and must not count against what this cluster had.
		usage := api.Usage{Since: hour(c.since), Until: hour(c.until), All: api.Consumption{SlotHours: 1000}}
		if got := (&Report{Usage: usage, figures: series}).Utilisation(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func written(t *testing.T, r *Report) (page, table string) {
	t.Helper()
	var html, csv strings.Builder
	if err := errors.Join(r.WriteHTML(&html), r.WriteCSV(&csv)); err != nil {
		t.Fatal(err)
	}
	return html.String(), csv.String()
}

func TestAResourceTakesNoOtherColumnsName(t *testing.T) {
	r := new(Report)
	r.All = api.Consumption{
		SlotHours: 9, ResourceHours: map[string]float64{"GPU": 1, "memory": 2, "resource_slot": 3, "slot": 4, "vcs": 5},
	}
	r.Users = []api.Consumption{r.All, r.All}
	page, table := written(t, r)
	const titles = "kind,name,jobs,started,slot_hours,cpu_hours,gpu_hours,mean_wait_s,max_wait_s," +
		"resource:GPU_hours,resource:memory_hours,resource_slot_hours,resource:slot_hours,vcs_hours,never_started,"
	const all = "\nall,all,0,0,9.000000,0.000000,0.000000,0.000000,0.000000," +
		"1.000000,2.000000,3.000000,4.000000,5.000000,0,"
	if !strings.HasPrefix(table, titles) || !strings.Contains(table, all) {
		t.Errorf("got\n%s", table)
	}
	if !strings.Contains(page, ">resource:GPU hours<") {
		t.Error("the page has two columns of GPU hours")
	}
}

func TestAReportByTwoThingsHasAColumnForEach(t *testing.T) {
	r := new(Report)
	r.By = []api.Dimension{api.PerUser, api.PerProject}
	r.Priced = true
	r.Rows = []api.Consumption{{Name: "ana", SecondName: "=1+1<b>", Jobs: 3, Cost: 1.5}}
	page, table := written(t, r)
	lines := strings.Split(strings.TrimSpace(table), "\n")
	if len(lines) != 2 || !strings.HasPrefix(lines[0], "user,project,jobs,") ||
		!strings.HasPrefix(lines[1], "ana,'=1+1<b>,3,") || !strings.Contains(lines[1], ",1.500000,") {
		t.Errorf("got\n%s", table)
	}
	if !strings.Contains(page, "<td>ana<td>=1&#43;1&lt;b&gt;<td class=\"number\">1.50") {
		t.Errorf("got\n%s", page)
	}
}

func TestManyLicencesGoInSeveralTablesOfThePage(t *testing.T) {
	r := new(Report)
	r.All.ResourceHours = map[string]float64{}
	for i := range 20 {
		r.All.ResourceHours[fmt.Sprint("tool", i)] = 1
	}
	r.Users = []api.Consumption{{Name: "ana"}}
	licences := 0
	for _, table := range r.pageTables() {
		licences += strings.Count(strings.Join(table.Headings, " "), "tool")
		if len(table.Headings) > 7 {
			t.Errorf("%s has %d columns", table.Title, len(table.Headings))
		}
	}
	if licences != 20 {
		t.Errorf("%d licences have a column", licences)
	}
}
