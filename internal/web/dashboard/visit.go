package dashboard

import (
	"bytes"
	"cmp"
	"context"
	"html/template"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
	"github.com/scoria-sched/scoria/internal/text"
	"github.com/scoria-sched/scoria/internal/web"
)

// policy allows styles in attributes, which the charts have, and no script but ours.
const policy = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self'; " +
	"connect-src 'self'; " +
	"form-action 'self'; frame-ancestors 'none'; base-uri 'none'"

var ranges = []string{"5m", "15m", "1h", "6h", "24h", "7d", "30d", "365d"}

const usualRange = "15m"

// visit is one request for a page, and what the frame around it shows.
type visit struct {
	section
	services web.Services
	caller   service.Caller
	request  *http.Request
	query    url.Values
	span     time.Duration
	// redirect, if a page sets it, is shown in its place. So is misread, the fault of a parameter that it has read.
	redirect string
	misread  error
	status   int

	Cluster api.Cluster
	Content template.HTML
}

func (v *visit) serve(w http.ResponseWriter) {
	data, err := v.gather()
	if err != nil {
		v.status = web.StatusOf(err)
		v.template = "refusal"
		data = err.Error()
	} else if v.redirect != "" {
		http.Redirect(w, v.request, v.redirect, http.StatusSeeOther)
		return
	}
	page, err := v.render(data)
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
	_, _ = io.WriteString(w, text.PrintableLines(page)) // it fails only if the browser has gone
}

func (v *visit) gather() (data any, err error) {
	if v.span, err = ParseSpan(v.Range()); err != nil {
		return nil, api.Errorf(api.BadRequest, "The range %v", err)
	} else if v.fill == nil {
		return nil, nil
	}
	data, err = v.fill(v)
	return data, cmp.Or(v.misread, err)
}

// bound is what a template is given that needs the visit for its links.
type bound struct {
	Page *visit
	It   any
}

// Bind is for a template that passes something on to another.
func (v *visit) Bind(it any) bound { return bound{v, it} }

func (v *visit) render(data any) (string, error) {
	var content, whole bytes.Buffer
	if err := templates().ExecuteTemplate(&content, v.template, v.Bind(data)); err != nil || v.isFragment {
		return content.String(), err
	}
	v.Content = template.HTML(content.String())
	err := templates().ExecuteTemplate(&whole, "frame", v)
	return whole.String(), err
}

// question fills in a part of a page.
type question = func(context.Context) error

// ask puts a page's questions, and the frame's, all at once: each waits for a round of the master's.
func (v *visit) ask(questions ...question) error {
	if v.Cluster.Name == "" && !v.isFragment {
		questions = append(questions, into(&v.Cluster, v.services.Cluster.Cluster))
	}
	return throttle.Together(v.request.Context(), questions...)
}

func into[T any](answer *T, ask func(context.Context) (T, error)) question {
	return func(ctx context.Context) (err error) {
		*answer, err = ask(ctx)
		return err
	}
}

func (v *visit) queues(answer *[]api.Queue) question {
	return into(answer, func(ctx context.Context) ([]api.Queue, error) {
		return v.services.Cluster.Queues(ctx, nil, false)
	})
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

// untrimmed is Get for a name that may begin or end with a blank.
func (v *visit) untrimmed(key string) api.Text { return api.Text(v.query.Get(key)) }

// refuse has the page not shown, since one of its parameters is not what it should be.
func (v *visit) refuse(key, should string) {
	if v.misread == nil {
		v.misread = api.Errorf(api.BadRequest, "%s is %.40q, which is not %s", key, v.Get(key), should)
	}
}

// number is zero for a parameter that is missing, as instant is.
func (v *visit) number(key string) int {
	n, err := strconv.ParseUint(cmp.Or(v.Get(key), "0"), 10, strconv.IntSize-1)
	if err != nil {
		v.refuse(key, "a whole number")
		return 0
	}
	return int(n)
}

func (v *visit) instant(key string) time.Time {
	t, err := time.Parse(time.RFC3339, v.Get(key))
	if v.Get(key) != "" && (err != nil || t.Year() < 1971 || t.Year() > 2200) {
		v.refuse(key, "a time such as 2030-01-31T09:00:00Z")
		return time.Time{}
	}
	return t
}
