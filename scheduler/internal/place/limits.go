package place

import (
	"cmp"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// rule is one cap of one limit.
type rule struct {
	*model.Limit
	model.Cap
	position         int
	hosts            *resreq.Hosts
	queues, projects nameList
	// jobGroup is set if it is the limit of that, and none of the configuration.
	jobGroup model.JobGroupPath
}

// wide reports whether it is all one to the rule where a job runs.
func (r *rule) wide() bool { return r.hosts.IsAll() && !r.Hosts.Each }

// nameList is words such as "a b" or "all ~c". Without any to include, it has all.
type nameList struct{ include, exclude []string }

func parseNames(written string) (list nameList) {
	for word := range strings.FieldsSeq(written) {
		if name, excluded := strings.CutPrefix(word, "~"); excluded {
			list.exclude = append(list.exclude, name)
		} else {
			list.include = append(list.include, word)
		}
	}
	if slices.Contains(list.include, "all") {
		list.include = nil
	}
	return list
}

func (l nameList) has(name string) bool {
	return (l.include == nil || slices.Contains(l.include, name)) && !slices.Contains(l.exclude, name)
}

// consumer is whom a run is counted against.
type consumer struct {
	user    model.UserName
	queue   model.QueueName
	project string
}

func consumerOf(j *model.Job) consumer { return consumer{j.User, j.Queue, j.Project} }

// limitKey names a rule's counter. Of the rest it has only what the rule counts apart.
type limitKey struct {
	rule *rule
	consumer
	on *Host
}

// Cohort is the same for all jobs of a queue on which limits bear alike, but for
// the limits that each user has alone.
type Cohort struct {
	*ruleSet
	project string
}

type ruleSet struct {
	rules    []*rule
	personal bool
}

// limitCounters has the counters of limits. It keeps none that nothing uses or waits for.
type limitCounters struct {
	rules    []*rule
	counters map[limitKey]*Counter
	// idle are those that may have become such.
	idle     []*Counter
	cohorts  map[consumer]Cohort
	ruleSets map[string]*ruleSet // by which rules they have
}

var noRules ruleSet

func newLimitCounters(config *model.Config) limitCounters {
	l := limitCounters{
		counters: map[limitKey]*Counter{}, cohorts: map[consumer]Cohort{}, ruleSets: map[string]*ruleSet{},
	}
	for i := range config.Limits {
		limit := &config.Limits[i]
		// The configuration has been checked.
		hosts, _ := resreq.ParseHosts(model.HostList(limit.Hosts.Written), config.ShortName)
		for _, bound := range limit.Caps {
			l.rules = append(l.rules, &rule{
				Limit: limit, Cap: bound, position: len(l.rules), hosts: hosts,
				queues: parseNames(limit.Queues.Written), projects: parseNames(limit.Projects.Written),
			})
		}
	}
	return l
}

// CohortOf returns a job's.
func (hc *HostCache) CohortOf(j *model.Job) Cohort {
	cohort := hc.cohortOf(consumerOf(j))
	if j.Extras != nil {
		cohort.ruleSet = hc.groupLimits.addTo(cohort.ruleSet, j.JobGroup())
	}
	return cohort
}

func (hc *HostCache) cohortOf(who consumer) Cohort {
	l := &hc.limits
	if len(l.rules) == 0 {
		return Cohort{ruleSet: &noRules}
	}
	cohort, known := l.cohorts[who]
	if known {
		return cohort
	}
	set := &ruleSet{}
	key := make([]byte, len(l.rules))
	for i, r := range l.rules {
		if r.Members.Has(who.user) && r.queues.has(string(who.queue)) && r.projects.has(who.project) {
			set.rules = append(set.rules, r)
			key[i] = 1
			set.personal = set.personal || r.Users.Each
			if r.Projects.Each {
				cohort.project = who.project
			}
		}
	}
	cohort.ruleSet = cmp.Or(l.ruleSets[string(key)], set)
	const mostCohorts = 1 << 17 // projects are whatever users type
	if len(l.cohorts) >= mostCohorts {
		clear(l.cohorts)
	}
	l.ruleSets[string(key)] = cohort.ruleSet
	l.cohorts[who] = cohort
	return cohort
}

// Personal reports whether each user in the cohort has a limit of their own.
func (c Cohort) Personal() bool { return c.personal }

// limitCounter returns the counter that binds a consumer on a host, which may be nil for a wide rule.
func (hc *HostCache) limitCounter(r *rule, who consumer, h *Host) *Counter {
	key := limitKey{rule: r}
	if r.Users.Each {
		key.user = who.user
	}
	if r.Queues.Each {
		key.queue = who.queue
	}
	if r.Projects.Each {
		key.project = who.project
	}
	if r.Hosts.Each {
		key.on = h
	}
	l := &hc.limits
	c := l.counters[key]
	if c == nil {
		c = &Counter{limitKey: key, host: key.on, wide: r.wide()}
		l.counters[key] = c
		l.idle = append(l.idle, c)
	}
	c.Total = r.Amount
	switch {
	case r.PerCPU:
		c.Total = (times(r.Amount, h.NCPUs) + model.One - 1) / model.One * model.One
	case r.Percent:
		c.Total = model.AmountOf(hc.ownTotal(h, hc.resources[r.Resource]).Units() * r.Amount.Units() / 100)
	}
	return c
}

// Watch asks for the counter's changes to be told.
func (c *Counter) Watch() { c.watched = true }

// Unwatch undoes Watch.
func (hc *HostCache) Unwatch(c *Counter) {
	c.watched = false
	hc.limits.mayBeIdle(c)
}

func (l *limitCounters) mayBeIdle(c *Counter) {
	if c.isLimit() && c.Used == 0 {
		l.idle = append(l.idle, c)
	}
}

// sweep may be called only when nobody has a counter in hand that they mean to keep.
func (l *limitCounters) sweep() {
	const spare = 4096 // one that has just been emptied is often needed again at once
	if len(l.idle) < spare {
		return
	}
	for _, c := range l.idle {
		if c.Used == 0 && c.owed == 0 && c.claimed == 0 && !c.watched && len(c.keeps) == 0 &&
			l.counters[c.limitKey] == c {
			delete(l.counters, c.limitKey)
		}
	}
	l.idle = nil
}

// times saturates.
func times(amount model.Amount, n int32) model.Amount {
	if n > 1 && amount > unbounded/model.Amount(n) {
		return unbounded
	}
	return amount * model.Amount(n)
}

// LimitUsage describes one consumer's use of one cap of a limit. Of the
// consumer it has only what the limit counts apart.
type LimitUsage struct {
	Limit       *model.Limit
	Resource    model.ResourceName
	User        model.UserName
	Queue       model.QueueName
	Project     string
	Host        model.HostName
	Used, Total model.Amount
}

// LimitUsages describes those in use, in the order of the configuration.
func (hc *HostCache) LimitUsages() (all []LimitUsage) {
	var used []*Counter
	for _, c := range hc.limits.counters {
		if c.Used > 0 && c.limitKey.rule.jobGroup == "" {
			used = append(used, c)
		}
	}
	slices.SortFunc(used, func(a, b *Counter) int {
		x, y := a.describe(), b.describe()
		return cmp.Or(cmp.Compare(a.limitKey.rule.position, b.limitKey.rule.position),
			cmp.Compare(x.User, y.User), cmp.Compare(x.Queue, y.Queue), cmp.Compare(x.Project, y.Project),
			cmp.Compare(x.Host, y.Host))
	})
	for _, c := range used {
		all = append(all, c.describe())
	}
	return all
}

func (c *Counter) describe() LimitUsage {
	key := c.limitKey
	a := LimitUsage{
		Limit: key.rule.Limit, Resource: key.rule.Resource, User: key.user, Queue: key.queue, Project: key.project,
		Used: c.Used, Total: c.Total,
	}
	if key.on != nil {
		a.Host = key.on.Name
	}
	return a
}

// LimitOn returns what a key such as JL/U allows on a host, if it applies there.
func (hc *HostCache) LimitOn(h *Host, key string) (model.Amount, bool) {
	for _, r := range hc.limits.rules {
		if r.Key == key && h.In(r.hosts) {
			return r.Amount, true
		}
	}
	return 0, false
}
