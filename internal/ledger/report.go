package ledger

import (
	"cmp"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Report answers an api.UsageQuery. Its memory grows with its rows, and not with the outcomes.
type Report struct {
	query  api.UsageQuery
	period Period
	prices []model.Price
	only   map[api.Dimension]map[string]bool

	all    Tally
	tables []table
	// Outcomes come in long rows of one job. Those that are like last go to the same tallies, at the same tariff.
	last    labels
	tallies []*Tally
	tariff  int
	entry   entry
}

// labels are an outcome's names in all dimensions.
type labels struct {
	model.Account
	user        model.UserName
	application model.ApplicationName
	pool        string
}

func labelsOf(o *model.Outcome) labels {
	return labels{o.Charge.Account, o.Job.User, o.Job.More().Application, o.Charge.Pool}
}

func (l *labels) in(d api.Dimension) string {
	switch d {
	case api.PerUser:
		return string(l.user)
	case api.PerGroup:
		return string(l.Group)
	case api.PerAccount:
		return l.Share
	case api.PerProject:
		return l.Project
	case api.PerQueue:
		return string(l.Queue)
	case api.PerApplication:
		return string(l.application)
	case api.PerPool:
		return l.pool
	}
	return ""
}

// table has a row for each name in a dimension, or each pair of names in two.
type table struct {
	by   [2]api.Dimension
	rows map[[2]string]*Tally
	// opened has the size of the rows that each user's outcomes have begun, so that nobody crowds out the others.
	opened map[model.UserName]int
}

// A row counts as the length of its names, or as rowBytes if that is more.
const rowBytes = 64

func (t *table) rowFor(l *labels) *Tally {
	names := [2]string{l.in(t.by[0]), l.in(t.by[1])}
	if row := t.rows[names]; row != nil {
		return row
	}
	if len(t.rows) >= api.MaxUsageRows || t.opened[l.user] >= api.MaxUsageRowsOfUser*rowBytes {
		names = [2]string{api.OtherRows}
	}
	if t.rows[names] == nil {
		t.rows[names] = new(Tally)
		t.opened[l.user] += max(rowBytes, len(names[0])+len(names[1]))
	}
	return t.rows[names]
}

// NewReport takes a query that has been checked, and has its times.
func NewReport(q api.UsageQuery, prices []model.Price) *Report {
	r := &Report{
		query: q, period: Period{model.TimeOf(q.Since), model.TimeOf(q.Until)}, prices: prices,
		only: map[api.Dimension]map[string]bool{},
	}
	for dimension, names := range q.Only {
		r.only[dimension] = map[string]bool{}
		for _, name := range names {
			r.only[dimension][string(name)] = true
		}
	}
	groupings := [][]api.Dimension{{api.PerUser}, {api.PerGroup}, {api.PerProject}, {api.PerQueue}}
	if len(q.By) > 0 {
		groupings = [][]api.Dimension{q.By}
	}
	for _, by := range groupings {
		t := table{rows: map[[2]string]*Tally{}, opened: map[model.UserName]int{}}
		copy(t.by[:], by)
		r.tables = append(r.tables, t)
	}
	return r
}

// Period returns that of its query.
func (r *Report) Period() Period { return r.period }

// Add takes in an outcome, which may lie outside the period.
func (r *Report) Add(o *model.Outcome) {
	if !r.entry.read(o, r.period) {
		return
	}
	if l := labelsOf(o); l != r.last {
		r.turnTo(l)
	}
	r.entry.tariff = r.tariff
	for _, t := range r.tallies {
		t.add(&r.entry)
	}
}

func (r *Report) turnTo(l labels) {
	r.last = l
	r.tallies = r.tallies[:0]
	for dimension, names := range r.only {
		if !names[l.in(dimension)] {
			return
		}
	}
	r.tallies = append(r.tallies, &r.all)
	for i := range r.tables {
		r.tallies = append(r.tallies, r.tables[i].rowFor(&l))
	}
	r.tariff = 1 + slices.IndexFunc(r.prices, func(p model.Price) bool { return p.Covers(l.Queue, l.pool) })
}

// Usage returns the answer.
func (r *Report) Usage() api.Usage {
	u := api.Usage{Since: r.query.Since, Until: r.query.Until, Priced: len(r.prices) > 0, By: r.query.By}
	u.All = r.describe(&r.all)
	if len(u.By) > 0 {
		none := []api.Consumption{}
		u.Users, u.Groups, u.Projects, u.Queues = none, none, none, none
		u.Rows = r.rank(r.tables[0])
		return u
	}
	for i, list := range [...]*[]api.Consumption{&u.Users, &u.Groups, &u.Projects, &u.Queues} {
		*list = r.rank(r.tables[i])
	}
	return u
}

func (r *Report) describe(t *Tally) api.Consumption {
	c := t.Consumption()
	c.Cost = t.cost(r.prices)
	return c
}

func (r *Report) rank(t table) []api.Consumption {
	ranked := make([]api.Consumption, 0, len(t.rows))
	for names, tally := range t.rows {
		c := r.describe(tally)
		c.Name, c.SecondName = api.Text(names[0]), api.Text(names[1])
		ranked = append(ranked, c)
	}
	slices.SortFunc(ranked, func(a, b api.Consumption) int {
		return cmp.Or(cmp.Compare(b.SlotHours, a.SlotHours), cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.SecondName, b.SecondName))
	})
	return ranked
}
