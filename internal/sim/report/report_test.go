package report_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/internal/sim"
	"github.com/scoria-sched/scoria/internal/sim/report"
)

func TestNamesStayText(t *testing.T) {
	const name = "<script>\x1b[2J\t"
	figures := []sim.Figures{{Name: name}}
	causes := []sim.Cause{{Text: name, Jobs: 1, Examples: []string{"job 1"}}}
	result := &sim.Result{
		Conf: name, Since: time.Unix(0, 0), Until: time.Unix(100, 0), Queues: figures, Users: figures,
		WhyNotRun: causes,
	}
	r := &report.Report{Workload: name, Result: result, Against: result, Changes: []sim.Change{{Name: name}}}
	var page, text strings.Builder
	if err := errors.Join(r.WriteHTML(&page), r.WriteText(&text)); err != nil {
		t.Fatal(err)
	}
	if got := page.String(); strings.Contains(got, "<script") || strings.Contains(got, "\x1b") ||
		!strings.Contains(got, "&lt;script&gt;") {
		t.Error(got)
	}
	if got := text.String(); strings.ContainsAny(got, "\x1b\t") || !strings.Contains(got, "<script>?[2J ") {
		t.Error(got)
	}
}

func TestTheRarestCausesAreStillCounted(t *testing.T) {
	w := new(sim.Workload)
	for jobs := 1; jobs <= 12; jobs++ {
		w.LeftOut.Add(fmt.Sprint("cause ", jobs), "line 1", jobs)
	}
	remarks := report.New(w, new(sim.Result), nil).Remarks()
	if len(remarks) != 1 || remarks[0].Jobs != 78 || remarks[0].Causes[0].Text != "cause 12" ||
		remarks[0].Others != 1+2 {
		t.Errorf("%+v", remarks)
	}
}

func TestForecastsWithoutATimeHaveNoError(t *testing.T) {
	result := &sim.Result{Conf: "conf", Forecasts: []sim.ForecastErrors{{From: "limits", Jobs: 3, Untimed: 3}}}
	var text strings.Builder
	if err := report.New(new(sim.Workload), result, nil).WriteText(&text); err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(strings.Fields(text.String()), " "); !strings.Contains(got, "conf limits 3 3 - - ") {
		t.Error(got)
	}
}
