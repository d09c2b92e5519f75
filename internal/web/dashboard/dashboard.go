// Package dashboard is the pages that show a cluster, and the report that shows a period of it.
//
// Pages are drawn on the master, from what the API tells their caller. A browser first asks as nobody. The script
// then fetches the page again and again, with a signed-in user's token, and sends that user's actions to the API.
//
// Every count leads to exactly the jobs, elements, hosts or events that it counts. So a template writes none but
// through links.go, and whatever the cluster counts by is a parameter in filter.go, hostfilter.go or events.go.
//
// A refresh looks at a bounded number of jobs, and shows a bounded number of rows. What costs more, a forecast or a
// job's output, is a fragment that the script fetches seldom.
package dashboard

import (
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"sync"

	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/web"
)

//go:embed templates static
var files embed.FS

// templates are read at first use, since every other command of the binary would pay for it.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(formats).ParseFS(files, "templates/*.html"))
})

// section is a page, and perhaps an entry of the menu.
type section struct {
	Path, Title string
	template    string
	// Timed says that it has charts over the range.
	Timed bool
	// fill returns what its template is to show. Without it, the page tells nothing of the cluster.
	fill func(*visit) (any, error)
	// isFragment leaves out the frame.
	isFragment bool
}

var menu = []section{
	{Path: "/", Title: "Overview", template: "overview", Timed: true, fill: overviewPage},
	{Path: "/jobs", Title: "Jobs", template: "jobs", fill: jobsPage},
	{Path: "/fairshare", Title: "Fairshare", template: "fairshare", Timed: true, fill: fairsharePage},
	{Path: "/queues", Title: "Queues and resources", template: "queues", Timed: true, fill: queuesPage},
	{Path: "/hosts", Title: "Hosts", template: "hosts", Timed: true, fill: hostsPage},
	{Path: "/capacity", Title: "Pools and capacity", template: "capacity", Timed: true, fill: capacityPage},
	{Path: "/scheduler", Title: "Scheduler", template: "scheduler", Timed: true, fill: schedulerPage},
}

// Pages returns the dashboard's pages.
func Pages(services web.Services) []web.Page {
	static, _ := fs.Sub(files, "static") // it is there
	page := func(pattern string, s section) web.Page {
		serve := func(w http.ResponseWriter, r *http.Request, caller service.Caller) {
			v := &visit{section: s, services: services, caller: caller, request: r, query: r.URL.Query()}
			if pattern == web.Nowhere {
				v.status = http.StatusNotFound
			}
			v.serve(w)
		}
		return web.Page{Pattern: pattern, Public: s.fill == nil, Serve: serve}
	}
	fragment := func(name string, fill func(*visit) (any, error)) web.Page {
		return page("/jobs/{job}/"+name, section{template: name, fill: fill, isFragment: true})
	}
	fileServer := http.StripPrefix("/static", http.FileServerFS(static))
	serveFile := func(w http.ResponseWriter, r *http.Request, _ service.Caller) { fileServer.ServeHTTP(w, r) }
	pages := []web.Page{
		{Pattern: "/static/{file}", Public: true, Serve: serveFile},
		page("/{$}", menu[0]),
		page("/login", section{Path: "/login", Title: "Sign in", template: "login"}),
		page(web.Nowhere, section{Title: "No such page", template: "nowhere"}),
		page("/jobs/{job}", section{Path: "/jobs", Title: "Job", template: "job", fill: jobPage}),
		page(eventsPath, section{Path: "/capacity", Title: "Comings and goings", template: "events", fill: eventsPage}),
		fragment("output", outputFragment), fragment("forecast", forecastFragment), fragment("choice", choiceFragment),
	}
	for _, s := range menu[1:] {
		pages = append(pages, page(s.Path, s))
	}
	return pages
}
