package dashboard

import (
	"context"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
)

var reportPanels = []panel{workloadPanel, utilisationPanel, userSlotsPanel, waitPanel}

// Report is what a cluster did in a period.
type Report struct {
	Cluster string
	// Omission says which jobs are left out, if any are. Selection says which have been asked for, unless all have.
	Omission, Selection string
	api.Usage
	figures figures
}

// FetchReport asks a master for one.
func FetchReport(ctx context.Context, client *api.Client, q api.UsageQuery) (*Report, error) {
	cluster, err := client.Cluster(ctx)
	if err != nil {
		return nil, err
	}
	r := &Report{Cluster: cluster.Name, Selection: describeSelection(q.Only)}
	if cluster.JobsHidden {
		r.Omission = "This site hides some users' jobs from others, and the hours and waits leave those out."
	}
	r.Usage, err = client.Report(ctx, q)
	if err != nil || r.Selection != "" { // the series are of the whole cluster
		return r, err
	}
	series, err := client.Series(ctx, seriesQuery(reportPanels, r.Since, r.Until))
	r.figures = figures(series)
	return r, err
}

func describeSelection(only map[api.Dimension][]api.Text) string {
	var terms []string
	for _, d := range api.Dimensions() {
		var names []string
		for _, name := range only[d] {
			names = append(names, rowName(name))
		}
		if names != nil {
			terms = append(terms, string(d)+" "+strings.Join(names, " or "))
		}
	}
	return strings.Join(terms, ", and ")
}

func rowName(name api.Text) string {
	if name == "" {
		return "(none)"
	}
	return Readable(string(name))
}

// breakdown is the usage by one dimension, or by two.
type breakdown struct {
	by   []api.Dimension
	rows []api.Consumption
}

// breakdowns leaves out that by group if nobody is in one.
func (r *Report) breakdowns() []breakdown {
	if len(r.By) > 0 {
		return []breakdown{{r.By, r.Rows}}
	}
	all := []breakdown{
		{[]api.Dimension{api.PerUser}, r.Users}, {[]api.Dimension{api.PerGroup}, r.Groups},
		{[]api.Dimension{api.PerProject}, r.Projects}, {[]api.Dimension{api.PerQueue}, r.Queues},
	}
	return slices.DeleteFunc(all, func(b breakdown) bool { return len(b.rows) == 1 && b.rows[0].Name == "" })
}

func (b breakdown) titles() (titles []string) {
	for _, d := range b.by {
		titles = append(titles, string(d))
	}
	return titles
}

func (b breakdown) namesOf(c *api.Consumption) []api.Text {
	return []api.Text{c.Name, c.SecondName}[:len(b.by)]
}

// Utilisation is that of the dashboard, over the part of the period for which there are samples. It is empty if there
// are none.
func (r *Report) Utilisation() string {
	var used, capacity float64
	usedIn := r.figures.sum("slots_used")
	for i, slots := range r.figures.sum("slots") {
		begin := slices.MaxFunc([]time.Time{r.figures.Edges[i], r.Since}, time.Time.Compare)
		end := slices.MinFunc([]time.Time{r.figures.Edges[i+1], r.Until}, time.Time.Compare)
		inside := max(0, end.Sub(begin).Hours())
		used += usedIn[i] * inside
		capacity += slots * inside
	}
	if capacity == 0 {
		return ""
	}
	return percent(used / capacity)
}

// pageTable is one on the report's page. None has more columns than fit across a sheet of paper.
type pageTable struct {
	Title            string
	Labels, Headings []string
	Rows             []pageRow
}

type pageRow struct{ Names, Figures []string }

func (r *Report) pageTables() (tables []pageTable) {
	const mostColumns = 7
	for _, b := range r.breakdowns() {
		subject := "by " + strings.Join(b.titles(), " and ")
		for columns := range slices.Chunk(r.hourColumns(), mostColumns) {
			tables = append(tables, b.onPage("Hours "+subject, columns))
		}
		tables = append(tables, b.onPage("Jobs and waits "+subject, jobColumns))
		if len(r.By) > 0 || b.by[0] == api.PerUser {
			tables = append(tables, b.onPage("Reserved against used, "+subject, wasteColumns))
		}
	}
	return slices.DeleteFunc(tables, func(t pageTable) bool { return len(t.Rows) == 0 })
}

func (b breakdown) onPage(title string, columns []column) pageTable {
	t := pageTable{Title: title}
	for _, label := range b.titles() {
		t.Labels = append(t.Labels, strings.ToUpper(label[:1])+label[1:])
	}
	for _, c := range columns {
		t.Headings = append(t.Headings, c.heading)
	}
	for i := range b.rows {
		var row pageRow
		for _, name := range b.namesOf(&b.rows[i]) {
			row.Names = append(row.Names, rowName(name))
		}
		for _, c := range columns {
			row.Figures = append(row.Figures, c.unit.onPage(c.value(&b.rows[i])))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// WriteHTML writes a page that needs no other file.
func (r *Report) WriteHTML(w io.Writer) (err error) {
	var charts []drawing
	if r.Selection == "" {
		if charts, err = r.figures.draw(reportPanels); err != nil {
			return err
		}
	}
	body, _ := files.ReadFile("templates/report.html") // they are there
	style, _ := files.ReadFile("static/report.css")
	page := struct {
		*Report
		Tables []pageTable
		Style  template.CSS
	}{r, r.pageTables(), template.CSS(style)}
	return Sheet{Title: "Usage of " + r.Cluster, Body: string(body), Data: page}.write(w, charts)
}
