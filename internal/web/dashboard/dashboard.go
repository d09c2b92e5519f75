// Package dashboard is the pages that show a cluster, and the report that shows a period of it.
//
// Pages are drawn on the master, from what the API tells their caller. A browser first asks as nobody. The script
// then fetches the page again and again, with a signed-in user's token, and sends that user's actions to the API.
package dashboard

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"html/template"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
	"github.com/scoria-sched/scoria/internal/text"
	"github.com/scoria-sched/scoria/internal/web"
)

//go:embed templates static
var files embed.FS

// templates are read at first use, since every other command of the binary would pay for it.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(formats).ParseFS(files, "templates/*.html"))
})

// policy allows styles in attributes, which the charts have, and no script but ours.
const policy = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self'; " +
	"connect-src 'self'; " +
	"form-action 'self'; frame-ancestors 'none'; base-uri 'none'"

// section is a page, and perhaps an entry of the menu.
type section struct {
	Path, Title string
	template    string
	// Timed says that it has charts over the range.
	Timed bool
	// fill returns what its template is to show.
	fill func(*visit) (any, error)
}

var menu = []section{
	{"/", "Overview", "overview", true, overviewPage},
	{"/jobs", "Jobs", "jobs", false, jobsPage},
	{"/fairshare", "Fairshare", "fairshare", true, fairsharePage},
	{"/queues", "Queues and resources", "queues", true, queuesPage},
	{"/hosts", "Hosts and pools", "hosts", true, hostsPage},
	{"/scheduler", "Scheduler", "scheduler", true, schedulerPage},
}

var ranges = []string{"5m", "15m", "1h", "6h", "24h", "7d", "30d", "365d"}

const usualRange = "15m"

// Pages returns the dashboard's pages.
func Pages(services web.Services) []web.Page {
	static, _ := fs.Sub(files, "static") // it is there
	page := func(pattern string, s section) web.Page {
		serve := func(w http.ResponseWriter, r *http.Request, caller service.Caller) {
			(&visit{section: s, services: services, caller: caller, request: r, query: r.URL.Query()}).serve(w)
		}
		return web.Page{Pattern: pattern, Public: s.fill == nil, Serve: serve}
	}
	fileServer := http.StripPrefix("/static", http.FileServerFS(static))
	serveFile := func(w http.ResponseWriter, r *http.Request, _ service.Caller) { fileServer.ServeHTTP(w, r) }
	pages := []web.Page{
		{Pattern: "/static/{file}", Public: true, Serve: serveFile},
		page("/{$}", menu[0]),
		page("/login", section{Path: "/login", Title: "Sign in", template: "login"}),
		page("/jobs/{job}", section{Path: "/jobs", Title: "Job", template: "job", fill: jobPage}),
	}
	for _, s := range menu[1:] {
		pages = append(pages, page(s.Path, s))
	}
	return pages
}

// visit is one request for a page, and what the frame around it shows.
type visit struct {
	section
	services web.Services
	caller   service.Caller
	request  *http.Request
	query    url.Values
	span     time.Duration
	// redirect, if a page sets it, is shown in its place.
	redirect string
	status   int

	Cluster api.Cluster
	Content template.HTML
}

func (v *visit) serve(w http.ResponseWriter) {
	name := v.template
	data, err := v.gather()
	if err != nil {
		v.status = web.StatusOf(err)
		name = "refusal"
		data = err.Error()
	} else if v.redirect != "" {
		http.Redirect(w, v.request, v.redirect, http.StatusSeeOther)
		return
	}
	var content, whole bytes.Buffer
	if err = templates().ExecuteTemplate(&content, name, struct {
		Page *visit
		It   any
	}{v, data}); err == nil {
		v.Content = template.HTML(content.String())
		err = templates().ExecuteTemplate(&whole, "frame", v)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	maps.Copy(w.Header(), http.Header{
		"Content-Type": {"text/html; charset=utf-8"}, "Content-Security-Policy": {policy},
		"Cache-Control": {"no-store"},
	})
	w.WriteHeader(cmp.Or(v.status, http.StatusOK))
	// Any value in the page could otherwise reverse the text around it.
	_, _ = io.WriteString(w, text.PrintableLines(whole.String())) // it fails only if the browser has gone
}

func (v *visit) gather() (data any, err error) {
	if v.span, err = ParseSpan(v.Range()); err != nil {
		return nil, api.Errorf(api.BadRequest, "The range %v", err)
	} else if v.fill == nil {
		return nil, nil
	}
	return v.fill(v)
}

// ask puts a page's questions, and the frame's, all at once: each waits for a round of the master's.
func (v *visit) ask(questions ...func(context.Context) error) error {
	if v.Cluster.Name == "" {
		questions = append(questions, into(&v.Cluster, v.services.Cluster.Cluster))
	}
	return throttle.Together(v.request.Context(), questions...)
}

func into[T any](answer *T, ask func(context.Context) (T, error)) func(context.Context) error {
	return func(ctx context.Context) (err error) {
		*answer, err = ask(ctx)
		return err
	}
}

// Here is where signing in leads back to.
func (v *visit) Here() string {
	if v.fill == nil {
		return v.Get("next")
	}
	return v.With()
}

// Live says that the page is to refresh itself. A job that is not found may be once the script has sent a token.
func (v *visit) Live() bool {
	maybeHidden := v.status == http.StatusNotFound && v.JobsHidden()
	return v.fill != nil && (v.status == 0 || v.status >= http.StatusTooManyRequests || maybeHidden)
}

// JobsHidden says that the visitor does not see every job.
func (v *visit) JobsHidden() bool { return v.services.Listing.HidesJobs(v.caller) }

// Menu, Ranges, Range and Get are for templates.
func (*visit) Menu() []section         { return menu }
func (*visit) Ranges() []string        { return ranges }
func (v *visit) Range() string         { return cmp.Or(v.query.Get("range"), usualRange) }
func (v *visit) Get(key string) string { return strings.TrimSpace(v.query.Get(key)) }

// Link returns the address of a page with the same range, and with some parameters, given as keys and values.
func (v *visit) Link(path string, pairs ...string) string {
	return address(path, url.Values{"range": v.query["range"]}, pairs)
}

// With returns this page's address, with some parameters changed or, by an empty value, removed.
func (v *visit) With(pairs ...string) string {
	return address(v.request.URL.Path, maps.Clone(v.query), pairs)
}

func address(path string, query url.Values, pairs []string) string {
	for ; len(pairs) > 1; pairs = pairs[2:] {
		query.Set(pairs[0], pairs[1])
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return len(values) == 0 || values[0] == "" })
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}

// neighbours has the places at which the pages beside one begin. Either may be empty.
type neighbours struct{ Earlier, Later string }

func neighboursOf(from, size uint64, total int) (n neighbours) {
	if from > 0 {
		n.Earlier = strconv.FormatUint(from-min(from, size), 10)
	}
	if from+size < uint64(total) {
		n.Later = strconv.FormatUint(from+size, 10)
	}
	return n
}

// number is zero for a parameter that is missing.
func (v *visit) number(key string) (uint64, error) {
	n, err := strconv.ParseUint(cmp.Or(v.Get(key), "0"), 10, 63)
	if err != nil {
		return 0, api.Errorf(api.BadRequest, "%s is %.40q, which is not a whole number", key, v.Get(key))
	}
	return n, nil
}
