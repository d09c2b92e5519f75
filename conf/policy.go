package conf

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// withPolicy adds a queue's keys for which jobs it takes, and where and when they run.
func (p *parser) withPolicy(q *queueSection, honoured handlers) handlers {
	honoured["USERS"] = func(s syntax.Setting) { q.Users, q.UsersWritten = p.userSet(s) }
	honoured["HOSTS"] = func(s syntax.Setting) { q.Hosts = p.hostList(s) }
	honoured["RES_REQ"] = p.requirement(&q.Requirement)
	honoured["PROCLIMIT"] = p.slotRange(&q.JobSlots)
	honoured["TASKLIMIT"] = p.slotRange(&q.JobSlots)
	honoured["EXCLUSIVE"] = p.exclusive(&q.AllowExclusive)
	honoured["DISPATCH_WINDOW"] = p.windows(&q.DispatchWindow)
	honoured["RUN_WINDOW"] = p.windows(&q.RunWindow)
	honoured["SLOT_RESERVE"] = keep(&q.slotReserve)
	honoured["RESOURCE_RESERVE"] = keep(&q.resourceReserve)
	honoured["BACKFILL"] = func(s syntax.Setting) {
		p.flag(&q.Backfill)(s)
		q.NoBackfill = !q.Backfill
	}
	honoured["SLA_GUARANTEES_IGNORE"] = p.flag(&q.IgnoresGuarantees)
	honoured["PREEMPTION"] = keep(&q.preemption)
	honoured["TERMINATE_WHEN"] = p.terminateWhen(&q.Queue)
	p.addRequeueKeys(&q.requeue, honoured)
	for _, key := range [...]string{"QJOB_LIMIT", "UJOB_LIMIT", "HJOB_LIMIT", "PJOB_LIMIT"} {
		honoured[key] = func(s syntax.Setting) { q.slotLimits = append(q.slotLimits, s) }
	}
	return p.withThresholds(&q.Thresholds, p.withProtection(&q.Protection, honoured))
}

// exclusive also takes CU, with which LSF allows exclusive compute units as well as bsub -x.
func (p *parser) exclusive(into *bool) func(syntax.Setting) {
	return func(s syntax.Setting) {
		if kind, _, _ := strings.Cut(bare(s), "["); strings.EqualFold(strings.TrimSpace(kind), "CU") {
			*into = true
			p.Warnf(s.Pos, "this version has no compute units, so %s allows only bsub -x", s.Value)
			return
		}
		p.flag(into)(s)
	}
}

// userSet gives nil for all.
func (p *parser) userSet(s syntax.Setting) (set *model.UserSet, written string) {
	if !slices.ContainsFunc(words(s), func(word string) bool { return word[0] != '~' }) {
		s.Value = "all " + bare(s)
	}
	group := p.members(s)
	if !group.AllBut || len(group.Users) > 0 {
		set = &model.UserSet{Users: group.Users, AllBut: group.AllBut}
	}
	return set, strings.Join(group.Written, " ")
}

func (p *parser) hostList(s syntax.Setting) model.HostList {
	list := model.HostList(strings.Join(strings.Fields(strings.Trim(bare(s), "()")), " "))
	if _, err := resreq.ParseHosts(list, p.config.ShortName); err != nil {
		p.Errorf(s.Pos, "%s has %v; list hosts, ranges and host groups", s.Key, err)
	}
	return list
}

func (p *parser) windows(into *model.Windows) func(syntax.Setting) {
	return func(s syntax.Setting) {
		for _, word := range words(s) {
			w, err := model.ParseWindow(word)
			if err != nil {
				p.Errorf(s.Pos, "%s: %v; write one such as 20:00-8:30", s.Key, err)
			}
			*into = append(*into, w)
		}
	}
}

func (p *parser) slotRange(into *model.SlotRange) func(syntax.Setting) {
	return func(s syntax.Setting) {
		var n []int32
		for _, word := range words(s) {
			slots, _ := count(s, word) // zero is refused below
			n = append(n, slots)
		}
		switch {
		case len(n) == 0 || len(n) > 3 || n[0] == 0 || !slices.IsSorted(n):
			p.Errorf(s.Pos, "%s is %q; write [minimum [default]] maximum, in rising order", s.Key, s.Value)
		case len(n) == 1:
			*into = model.SlotRange{Max: n[0]}
		default:
			*into = model.SlotRange{Min: n[0], Default: n[len(n)-2], Max: n[len(n)-1]}
		}
	}
}

var reserveTime = regexp.MustCompile(`(?i)^MAX_RESERVE_TIME\s*\[\s*(\S+?)\s*\]$`)

// readReserve takes either key, since a reservation here always has all that its job needs.
func (p *parser) readReserve(q *queueSection) {
	if q.resourceReserve.Value != "" && q.slotReserve.Value != "" {
		p.Warnf(q.slotReserve.Pos, "RESOURCE_RESERVE takes the place of SLOT_RESERVE, which has no effect; keep one")
	}
	s := cmp.Or(q.resourceReserve, q.slotReserve)
	switch m := reserveTime.FindStringSubmatch(bare(s)); {
	case m != nil:
		q.Reserve.On = true
		turns := syntax.Setting{Pos: s.Pos, Key: "MAX_RESERVE_TIME", Value: m[1]}
		p.duration(&q.Reserve.For, p.config.SleepTime, "dispatch turns")(turns)
	case strings.ContainsAny(s.Value, "[_"):
		p.Errorf(s.Pos, "%s is %q; give Y, or MAX_RESERVE_TIME[turns]", s.Key, s.Value)
	case s.Value != "":
		p.flag(&q.Reserve.On)(s)
		q.Reserve.Off = !q.Reserve.On
	}
}

func (p *parser) terminateWhen(q *model.Queue) func(syntax.Setting) {
	return func(s syntax.Setting) {
		for _, word := range words(s) {
			switch strings.ToUpper(word) {
			case "WINDOW":
				q.WindowFate = model.FateKill
			case "PREEMPT":
				q.PreemptedFate = model.FateKill
			case "LOAD":
				p.Warnf(s.Pos, "this version stops no job for load, so LOAD has no effect")
			default:
				p.Errorf(s.Pos, "%s has %q; give WINDOW, PREEMPT or both", s.Key, word)
			}
		}
	}
}

var preemptionWord = regexp.MustCompile(`(?i)^(PREEMPTIVE|PREEMPTABLE|REQUEUE)\s*(?:\[([^\[\]]*)\])?\s*`)

// resolvePreemption lists for each queue those that it may preempt, the lowest first.
func (p *parser) resolvePreemption(queues []*queueSection, byName map[model.QueueName]*queueSection) {
	for _, q := range queues {
		for text := bare(q.preemption); text != ""; {
			m := preemptionWord.FindStringSubmatch(text)
			if m == nil {
				p.Errorf(q.preemption.Pos,
					"PREEMPTION cannot be read from %q on; write PREEMPTIVE[queues], PREEMPTABLE[queues] or REQUEUE",
					text)
				break
			}
			text = text[len(m[0]):]
			if strings.EqualFold(m[1], "REQUEUE") {
				q.PreemptedFate = model.FateRequeue
			} else {
				p.pairQueues(q, strings.EqualFold(m[1], "PREEMPTIVE"), m[2], queues, byName)
			}
		}
	}
	for _, q := range queues {
		slices.SortFunc(q.Preempts, func(a, b model.QueueName) int {
			return cmp.Or(cmp.Compare(byName[a].Priority, byName[b].Priority), cmp.Compare(a, b))
		})
		q.Preempts = slices.Compact(q.Preempts)
	}
}

func (p *parser) pairQueues(
	q *queueSection, preemptive bool, list string, queues []*queueSection, byName map[model.QueueName]*queueSection,
) {
	pair := func(other *queueSection) (paired bool) {
		high, low := q, other
		if !preemptive {
			high, low = other, q
		}
		paired = high.Priority > low.Priority
		if paired {
			high.Preempts = append(high.Preempts, low.Name)
		}
		return paired
	}
	names := words(syntax.Setting{Value: list})
	for i := 0; len(names) == 0 && i < len(queues); i++ {
		pair(queues[i])
	}
	for _, word := range names {
		name, _, _ := strings.Cut(word, "+") // the lowest priority goes first, whatever the preference
		if other := byName[model.QueueName(name)]; other == nil {
			p.Errorf(q.preemption.Pos, "PREEMPTION names unknown queue %q; define it or remove it from the list", name)
		} else if !pair(other) {
			p.Warnf(q.preemption.Pos, "only a queue of higher PRIORITY preempts, so naming %q here has no effect", name)
		}
	}
}
