package dashboard

import (
	"fmt"
	"html/template"
	"maps"
	"net/url"
	"strconv"
	"time"
)

// Parameters are given to these as keys and values in turn. An empty value removes one.

// Link returns the address of a page with the same range, and with some parameters.
func (v *visit) Link(path string, pairs ...string) string {
	return address(path, url.Values{"range": v.query["range"]}, pairs)
}

// With returns this page's address with some parameters changed, at the beginning of its list.
func (v *visit) With(pairs ...string) string {
	query := maps.Clone(v.query)
	if len(pairs) > 0 && pairs[0] != "range" {
		query.Del("from")
		query.Del("before")
	}
	return address(v.request.URL.Path, query, pairs)
}

func address(path string, query url.Values, pairs []string) string {
	for ; len(pairs) > 1; pairs = pairs[2:] {
		query.Set(pairs[0], pairs[1])
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return len(values) == 0 || values[0] == "" })
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}

// counted says what a count is of, and so what adds up to it on the page that it leads to.
type counted string

const (
	ofJobs  counted = "jobs"
	ofSlots counted = "slots"
	// ofHeld is of a resource that jobs hold, or of the hosts or packages that a service class does.
	ofHeld  counted = "held"
	ofHosts counted = "hosts"
	// ofCapacity is of hosts' slots, and ofUsed of those of them that are in use.
	ofCapacity counted = "capacity"
	ofUsed     counted = "used"
	ofEvents   counted = "events"
)

// countLink is written by hand, since a page may have hundreds. A count of nothing leads nowhere.
func countLink(of counted, amount float64, href string) template.HTML {
	if amount == 0 {
		return `<span class="faint">0</span>`
	}
	return template.HTML(fmt.Sprintf(`<a class="count" data-of="%s" href="%s">%s</a>`, of,
		template.HTMLEscapeString(href), exact(amount)))
}

// Count writes a count of something, which leads to an address.
func (*visit) Count(of counted, count int, href string) template.HTML {
	return countLink(of, float64(count), href)
}

// Jobs, Slots, Held and Hosts each write such a count, which leads to the list that some parameters select.
func (v *visit) Jobs(count int, pairs ...string) template.HTML {
	return v.Count(ofJobs, count, v.Link("/jobs", pairs...))
}

func (v *visit) Slots(count int, pairs ...string) template.HTML {
	return v.Count(ofSlots, count, v.Link("/jobs", pairs...))
}

func (v *visit) Held(amount float64, pairs ...string) template.HTML {
	return countLink(ofHeld, amount, v.Link("/jobs", pairs...))
}

func (v *visit) Hosts(count int, pairs ...string) template.HTML {
	return v.Count(ofHosts, count, v.Link("/hosts", pairs...))
}

// timeParameter is what visit.instant reads.
func timeParameter(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// paging leads to the rows of a table that come before and after those which are shown.
type paging struct {
	Earlier, Later     string
	First, Last, Total int
}

// paged is the part of a table's rows that is shown.
type paged[Row any] struct {
	Rows   []Row
	Paging paging
}

// pageOf takes size rows, from the place that a parameter has.
func pageOf[Row any](v *visit, key string, rows []Row, size int) paged[Row] {
	p := v.paging(key, len(rows), size)
	return paged[Row]{rows[p.First-1 : p.Last], p}
}

func (v *visit) paging(key string, total, size int) paging {
	from := min(v.number(key), total)
	p := paging{First: from + 1, Last: min(from+size, total), Total: total}
	at := func(place int) string {
		query := maps.Clone(v.query)
		query.Del(key)
		if place > 0 {
			query.Set(key, strconv.Itoa(place))
		}
		return address(v.request.URL.Path, query, nil)
	}
	if from > 0 {
		p.Earlier = at(from - size)
	}
	if p.Last < total {
		p.Later = at(p.Last)
	}
	return p
}

// chip shows a parameter that narrows a list and has no field in its form.
type chip struct{ Key, Value, Text string }
