package dashboard

import (
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
)

var reportPanels = []panel{workloadPanel, utilisationPanel, userSlotsPanel, waitPanel}

// Report is what a cluster did in a period.
type Report struct {
	Cluster string
	// Omission says which jobs are left out, if any are.
	Omission string
	api.Usage
	figures figures
}

// FetchReport asks a master for one. The times default as those of api.Client.Usage do.
func FetchReport(ctx context.Context, client *api.Client, since, until time.Time) (*Report, error) {
	cluster, err := client.Cluster(ctx)
	if err != nil {
		return nil, err
	}
	r := &Report{Cluster: cluster.Name}
	if cluster.JobsHidden {
		r.Omission = "This site hides some users' jobs from others, and the hours and waits leave those out."
	}
	if r.Usage, err = client.Usage(ctx, since, until); err != nil {
		return nil, err
	}
	series, err := client.Series(ctx, seriesQuery(reportPanels, r.Since, r.Until))
	r.figures = figures(series)
	return r, err
}

// Breakdown is the usage of users, or of one of the other kinds.
type Breakdown struct {
	Kind string
	Rows []api.Consumption
}

// Breakdowns returns all that have rows.
func (r *Report) Breakdowns() []Breakdown {
	return slices.DeleteFunc([]Breakdown{
		{"user", r.Users}, {"group", r.Groups}, {"project", r.Projects}, {"queue", r.Queues},
	}, func(b Breakdown) bool { return len(b.Rows) == 0 })
}

// Resources names the licences and the like that were used.
func (r *Report) Resources() []string { return slices.Sorted(maps.Keys(r.All.ResourceHours)) }

// Capacity is the slot hours that there were in the period. The spans of
// the series may reach past it at either end, or stop a sample short of it.
func (r *Report) Capacity() (hours float64) {
	slots := r.figures.sum("slots")
	for i, level := range slots {
		begin, end := r.figures.Edges[i], r.figures.Edges[i+1]
		if begin.Before(r.Since) {
			begin = r.Since
		}
		if end.After(r.Until) || i == len(slots)-1 {
			end = r.Until
		}
		hours += level * max(0, end.Sub(begin).Hours())
	}
	return hours
}

// Utilisation is the slot hours over the Capacity.
func (r *Report) Utilisation() float64 { return ratio(r.All.SlotHours, r.Capacity()) }

// ResourceTitle sets apart a resource that is called as what every report has. No name has a colon.
func (*Report) ResourceTitle(name string) string {
	if slices.Contains([]string{"slot", "cpu", "gpu"}, strings.ToLower(name)) {
		return "resource:" + name
	}
	return name
}

// WriteHTML writes a page that needs no other file.
func (r *Report) WriteHTML(w io.Writer) error {
	charts, err := r.figures.draw(reportPanels)
	if err != nil {
		return err
	}
	body, _ := files.ReadFile("templates/report.html") // it is there
	return Sheet{Title: "Usage of " + r.Cluster, Body: string(body), Data: r}.write(w, charts)
}

// Table returns titles, and a row for all and for each of the Breakdowns' rows. Waits are in seconds.
func (r *Report) Table(places int) (rows [][]string) {
	titles := strings.Fields("kind name jobs started slot_hours cpu_hours gpu_hours mean_wait_s max_wait_s")
	for _, name := range r.Resources() {
		titles = append(titles, r.ResourceTitle(name)+"_hours")
	}
	for _, b := range append([]Breakdown{{"all", []api.Consumption{r.All}}}, r.Breakdowns()...) {
		for _, c := range b.Rows {
			row := []string{
				b.Kind, Readable(cmp.Or(string(c.Name), "all")), strconv.Itoa(c.Jobs), strconv.Itoa(c.Started),
			}
			numbers := []float64{c.SlotHours, c.CPUHours, c.GPUHours, c.MeanWait.Seconds(), c.MaxWait.Seconds()}
			for _, name := range r.Resources() {
				numbers = append(numbers, c.ResourceHours[name])
			}
			for _, n := range numbers {
				row = append(row, strconv.FormatFloat(n, 'f', places, 64))
			}
			rows = append(rows, row)
		}
	}
	return append([][]string{titles}, rows...)
}

// WriteCSV writes the Table. A name that a spreadsheet would take for a formula gets an apostrophe before it.
func (r *Report) WriteCSV(w io.Writer) error {
	rows := r.Table(6)
	for _, row := range rows {
		// One that splits at semicolons sees a cell begin after each of those too.
		row[1] = formulaStart.ReplaceAllString(row[1], "$1'$2")
	}
	return csv.NewWriter(w).WriteAll(rows)
}

var formulaStart = regexp.MustCompile(`(^|;)([\s"]*[=+\-@＝＋－＠])`)
