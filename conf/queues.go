package conf

import (
	"math"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// queueSection is a queue, with the settings that refer to other queues.
type queueSection struct {
	model.Queue
	pos                          syntax.Pos
	sharedWith, preemption       syntax.Setting
	slotReserve, resourceReserve syntax.Setting
	slotLimits                   []syntax.Setting
	requeue                      model.RequeuePolicy
}

func (p *parser) readQueues() {
	var queues []*queueSection
	p.saysRerunnable = map[model.QueueName]bool{}
	byName := map[model.QueueName]*queueSection{}
	for _, section := range p.sections("lsb.queues", "Queue") {
		switch q := p.readQueue(section); {
		case q.Name == "":
		case byName[q.Name] != nil:
			p.Errorf(q.pos, "queue %q is defined on line %d already; remove one or rename it", q.Name,
				byName[q.Name].pos.Line)
		default:
			queues = append(queues, q)
			byName[q.Name] = q
		}
	}
	p.shareTrees(queues, byName)
	p.checkSlotPools(queues)
	p.resolvePreemption(queues, byName)
	for _, q := range queues {
		p.addQueueLimits(q)
		p.config.Queues = append(p.config.Queues, q.Queue)
	}
	if len(queues) == 0 {
		p.config.Queues = []model.Queue{{
			Name: "default", Priority: 1, Factors: p.factors,
			Requeue: queuePolicy(model.RequeuePolicy{Most: p.mostRequeues}),
		}}
	}
}

func (p *parser) readQueue(section syntax.Section) *queueSection {
	q := &queueSection{
		pos: section.Pos, Queue: model.Queue{Priority: 1, Factors: p.factors},
		requeue: model.RequeuePolicy{Most: p.mostRequeues},
	}
	settings := syntax.Settings(section.Lines, &p.Problems)
	p.apply(keys{
		honoured: p.withPolicy(q,
			p.withHooks(&q.Hooks, p.withLimits(&q.DefaultLimits, &q.MaxLimits,
				p.withFactors(&q.Factors, handlers{
					"QUEUE_NAME":       name(p, &q.Name),
					"PRIORITY":         integer(p, &q.Priority, 1, math.MaxInt32),
					"DESCRIPTION":      description(&q.Description),
					"FAIRSHARE":        func(s syntax.Setting) { q.Shares = p.queueShares(s) },
					"FAIRSHARE_QUEUES": keep(&q.sharedWith),
					"SLOT_POOL":        name(p, &q.SlotPool),
					"SLOT_SHARE":       integer(p, &q.SlotShare, 1, 100),
					"RERUNNABLE":       p.flag(&q.Rerunnable),
					"ADMINISTRATORS":   p.admins(&q.Admins),
					"INTERACTIVE": func(s syntax.Setting) {
						allowed := true
						q.OnlyInteractive = strings.EqualFold(bare(s), "ONLY")
						if !q.OnlyInteractive {
							p.flag(&allowed)(s)
						}
						q.NoInteractive = !allowed
					},
					"DISPATCH_ORDER": func(s syntax.Setting) {
						q.QueueOrder = strings.EqualFold(bare(s), "QUEUE")
						if !q.QueueOrder {
							p.Errorf(s.Pos, "DISPATCH_ORDER is %q; write QUEUE, or remove the line", s.Value)
						}
					},
				})))),
		lsf: lsfSection("lsb.queues", "Queue"),
	}, settings)
	p.readReserve(q)
	q.Requeue = queuePolicy(q.requeue)

	switch {
	case !has(settings, "QUEUE_NAME"):
		p.Errorf(q.pos, "this queue has no name; add QUEUE_NAME")
	case q.Name == "default" || q.Name == "all":
		p.Errorf(q.pos, "a queue cannot be called %q; choose another name", q.Name)
	}
	p.saysRerunnable[q.Name] = has(settings, "RERUNNABLE")
	if has(settings, "SLOT_POOL") != has(settings, "SLOT_SHARE") {
		p.Errorf(q.pos, "queue %q has only one of SLOT_POOL and SLOT_SHARE; give both or neither", q.Name)
	}
	if has(settings, "FAIRSHARE_QUEUES") && !has(settings, "FAIRSHARE") {
		p.Errorf(q.sharedWith.Pos, "queue %q has FAIRSHARE_QUEUES but no shares to share; add FAIRSHARE", q.Name)
	}
	return q
}

func (p *parser) shareTrees(queues []*queueSection, byName map[model.QueueName]*queueSection) {
	owners := map[*queueSection]*queueSection{}
	for _, q := range queues {
		pos := q.sharedWith.Pos
		for _, word := range words(q.sharedWith) {
			switch other := byName[model.QueueName(word)]; {
			case other == q || other != nil && owners[other] == q:
			case other == nil:
				p.Errorf(pos, "FAIRSHARE_QUEUES names unknown queue %q; define it or remove it from the list", word)
			case len(other.Shares) > 0:
				p.Errorf(pos, "queue %q has a FAIRSHARE of its own; remove that, or remove the queue from this list",
					word)
			case owners[other] != nil:
				p.Errorf(pos, "queue %q shares the tree of %q already; list it in one FAIRSHARE_QUEUES only", word,
					owners[other].Name)
			default:
				owners[other] = q
				q.SharedWith = append(q.SharedWith, other.Name)
			}
		}
	}
}

func (p *parser) checkSlotPools(queues []*queueSection) {
	totals := map[string]int32{}
	for _, q := range queues {
		totals[q.SlotPool] += q.SlotShare
		if q.SlotPool != "" && totals[q.SlotPool] > 100 {
			p.Errorf(q.pos, "with queue %q the SLOT_SHAREs of pool %q come to %d; make them add up to 100 at most",
				q.Name, q.SlotPool, totals[q.SlotPool])
		}
	}
}

// chooseDefaultQueues takes DEFAULT_QUEUE, else "normal", else the first queue.
func (p *parser) chooseDefaultQueues() {
	var names []string
	for _, q := range p.config.Queues {
		names = append(names, string(q.Name))
	}
	chosen := words(p.defaultQueue)
	if len(chosen) == 0 {
		chosen = []string{names[max(0, slices.Index(names, "normal"))]}
	}
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			p.Errorf(p.defaultQueue.Pos,
				"DEFAULT_QUEUE names unknown queue %q; define it in lsb.queues or use one of: %s", name,
				strings.Join(names, ", "))
		}
		p.config.DefaultQueues = append(p.config.DefaultQueues, model.QueueName(name))
	}
}
