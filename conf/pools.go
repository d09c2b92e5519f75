package conf

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/internal/text/spelling"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// poolSection is a pool, with the settings from which its size follows.
type poolSection struct {
	model.HostPool
	pos                syntax.Pos
	settings           []syntax.Setting
	minCount, maxCount int
}

// readPools reads lsb.pools.
func (p *parser) readPools() {
	sections := p.sections("lsb.pools", "InstanceType Pool")
	var types []model.InstanceType
	for _, section := range sections {
		if section.Is("InstanceType") {
			for _, row := range syntax.Table(section, "NAME", &p.Problems) {
				types = p.readInstanceType(types, row)
			}
		}
	}
	hosts := 0
	lines := map[model.HostName]int{}
	for _, section := range sections {
		if !section.Is("Pool") {
			continue
		}
		s := p.readPool(section, types)
		if !p.checkPool(s) || !p.sizePool(s) {
			continue
		}
		first := s.HostAt(model.HostIndex{Number: 1})
		hosts += s.Static + s.Dynamic
		if hosts > model.MaxPoolHosts {
			p.Errorf(s.pos, "with pool %q there is room for %d hosts; the limit for all pools together is %d", s.Name,
				hosts, model.MaxPoolHosts)
		} else if lines[first] != 0 {
			p.Errorf(s.pos, "queue %q has a pool %q on line %d already; remove one or rename it", s.Queue, s.Name,
				lines[first])
		}
		lines[first] = s.pos.Line
		p.attachPool(s)
	}
}

func (p *parser) readPool(section syntax.Section, types []model.InstanceType) *poolSection {
	s := &poolSection{pos: section.Pos, settings: syntax.Settings(section.Lines, &p.Problems), HostPool: model.HostPool{
		Strategy: model.BestFitProgressive, IdleTime: 10 * time.Minute, BootTimeout: 15 * time.Minute,
		ReclaimSignal: "USR2",
	}}
	const mostSlots = math.MaxInt32
	honoured := handlers{
		"NAME": name(p, &s.Name), "QUEUE": name(p, &s.Queue), "PRIORITY": integer(p, &s.Priority, 0, math.MaxInt32),
		"PROVIDER":       func(setting syntax.Setting) { s.Provider.Program = p.providerProgram(setting) },
		"INSTANCE_TYPES": func(setting syntax.Setting) { s.Types = p.chooseTypes(types, setting) },
		"ZONES":          func(setting syntax.Setting) { s.Zones = p.zones(setting) },
		"LABEL":          func(setting syntax.Setting) { p.readPoolLabel(s, setting) },
		"RECLAIM_SIGNAL": p.signal(&s.ReclaimSignal),

		"MIN_COUNT": integer(p, &s.minCount, 0, model.MaxPoolHosts),
		"MAX_COUNT": integer(p, &s.maxCount, 0, model.MaxPoolHosts),
		"MIN_SLOTS": integer(p, &s.MinSlots, 0, mostSlots), "MAX_SLOTS": integer(p, &s.MaxSlots, 0, mostSlots),
		"ONDEMAND_SLOTS": integer(p, &s.OnDemandSlots, 0, mostSlots),

		"IDLE_TIME":         p.duration(&s.IdleTime, time.Minute, "minutes"),
		"BOOT_TIMEOUT":      p.duration(&s.BootTimeout, time.Minute, "minutes"),
		"PROVISION_TIMEOUT": p.duration(&s.ProvisionTimeout, time.Minute, "minutes"),
		"POLL_INTERVAL":     p.duration(&s.Provider.PollEvery, time.Second, "seconds"),

		"MARKET": oneOf(p, &s.Spot, map[string]bool{"ONDEMAND": false, "SPOT": true}),
		"ON_TIMEOUT": oneOf(p, &s.FallBack, map[string]bool{
			"ONDEMAND": true, "SWITCH_TO_ON_DEMAND": true, "GIVE_UP": false,
		}),
		"UPDATE_STRATEGY": oneOf(p, &s.Terminate, map[string]bool{"DRAIN": false, "TERMINATE": true}),
		"ALLOCATION": oneOf(p, &s.Strategy, map[string]model.Strategy{
			string(model.BestFit): model.BestFit, string(model.BestFitProgressive): model.BestFitProgressive,
			string(model.SpotCapacityOptimized): model.SpotCapacityOptimized,
		}),
	}
	var ours, rest []syntax.Setting
	for _, setting := range s.settings {
		if honoured[setting.Key] != nil {
			ours = append(ours, setting)
		} else {
			rest = append(rest, setting)
		}
	}
	p.apply(keys{honoured: honoured}, ours)
	p.completeProvider(s, honoured, rest)
	return s
}

func (p *parser) zones(s syntax.Setting) (zones []model.Zone) {
	for _, word := range words(s) {
		if p.checkName(s, word) && !slices.Contains(zones, model.Zone(word)) {
			zones = append(zones, model.Zone(word))
		}
	}
	return zones
}

func (p *parser) signal(into *model.Signal) func(syntax.Setting) {
	return func(s syntax.Setting) {
		var known bool
		*into, known = model.ParseSignal(bare(s))
		if !known {
			p.Errorf(s.Pos, "%s is %q; give a signal such as SIGUSR2", s.Key, s.Value)
		}
	}
}

func (p *parser) readPoolLabel(pool *poolSection, s syntax.Setting) {
	text, exclusive := strings.CutPrefix(bare(s), "!")
	pool.Label = model.ResourceName(text)
	pool.LabelExclusive = exclusive
	if r := p.resource(pool.Label); !resreq.ValidName(pool.Label) || r != nil && r.Kind != model.Boolean {
		p.Errorf(s.Pos,
			"LABEL is %q; give one name that no counted or built-in resource has, with ! before it to make "+
				"it exclusive", s.Value)
	}
}

// poolWord keeps the names of hosts legal, and within 63 characters for each part.
var poolWord = regexp.MustCompile(`^\w[\w.-]{0,62}$`)

// checkPool reports whether there is enough of it to go on with.
func (p *parser) checkPool(s *poolSection) (whole bool) {
	whole = len(s.Types) > 0 && s.Name != "" && s.Queue != ""
	for _, key := range [...]string{"NAME", "QUEUE", "PROVIDER", "INSTANCE_TYPES"} {
		if !has(s.settings, key) {
			p.Errorf(s.pos, "this pool has no %s; add it", key)
		}
	}
	if whole && (!poolWord.MatchString(s.Name) || !poolWord.MatchString(string(s.Queue))) {
		p.Errorf(s.pos,
			`hosts would be called %s; give the pool and its queue names of up to 63 letters, digits, "-", "_" and "."`,
			s.HostAt(model.HostIndex{Number: 1}))
	}
	for _, setting := range s.settings {
		spotOnly := slices.Contains([]string{"ONDEMAND_SLOTS", "PROVISION_TIMEOUT", "ON_TIMEOUT"}, setting.Key) ||
			setting.Key == "ALLOCATION" && s.Strategy == model.SpotCapacityOptimized
		if spotOnly && !s.Spot {
			p.Warnf(setting.Pos, "%s = %s is for spot capacity; add MARKET = spot, or remove it", setting.Key,
				setting.Value)
		} else if setting.Key == "ON_TIMEOUT" && s.ProvisionTimeout == 0 {
			p.Warnf(setting.Pos, "ON_TIMEOUT has no effect without a PROVISION_TIMEOUT; add one")
		}
	}
	return whole
}

// sizePool works out how many names of each kind the pool needs, and reports whether it could.
func (p *parser) sizePool(s *poolSection) bool {
	smallest := int(slices.MinFunc(s.Types, func(a, b model.InstanceType) int {
		return cmp.Compare(a.Slots, b.Slots)
	}).Slots)
	boundsCount := has(s.settings, "MAX_COUNT")
	boundsSlots := has(s.settings, "MAX_SLOTS")
	s.Static = max(s.minCount, (s.MinSlots+smallest-1)/smallest)
	s.Dynamic = s.maxCount - s.Static
	if bySlots := (s.MaxSlots - max(s.MinSlots, s.minCount*smallest)) / smallest; boundsSlots &&
		(!boundsCount || bySlots < s.Dynamic) {
		s.Dynamic = bySlots
	}
	switch {
	case !boundsCount && !boundsSlots:
		p.Errorf(s.pos, "pool %q could grow without end; add MAX_COUNT or MAX_SLOTS", s.Name)
	case s.minCount > 0 && s.MinSlots > 0:
		p.Errorf(s.pos, "pool %q has both MIN_COUNT and MIN_SLOTS; keep one", s.Name)
	case boundsCount && s.maxCount < s.Static:
		p.Errorf(s.pos, "pool %q may need %d static hosts, and has a MAX_COUNT of %d; raise that", s.Name, s.Static,
			s.maxCount)
	case boundsSlots && s.MaxSlots < max(s.MinSlots, s.minCount*smallest):
		p.Errorf(s.pos, "the static hosts of pool %q have more than its MAX_SLOTS of %d; raise that", s.Name,
			s.MaxSlots)
	case boundsSlots && s.MaxSlots < smallest && (s.MaxSlots > 0 || s.maxCount > 0),
		boundsSlots && s.MaxSlots < s.leastStaticSlots():
		p.Errorf(s.pos, "no hosts of the types of pool %q stay within its MAX_SLOTS of %d; raise that", s.Name,
			s.MaxSlots)
	default:
		return true
	}
	return false
}

// leastStaticSlots returns the fewest with which hosts of one type make MinSlots.
func (s *poolSection) leastStaticSlots() int {
	least := math.MaxInt
	for _, t := range s.Types {
		slots := int(t.Slots)
		least = min(least, (s.MinSlots+slots-1)/slots*slots)
	}
	return least
}

// attachPool only warns of a queue that is not there, since removing a queue is a way to remove its pools.
func (p *parser) attachPool(s *poolSection) {
	var names []model.QueueName
	for i := range p.config.Queues {
		q := &p.config.Queues[i]
		names = append(names, q.Name)
		if q.Name == s.Queue {
			q.Rerunnable = q.Rerunnable || !p.saysRerunnable[q.Name]
			p.config.HostPools = append(p.config.HostPools, s.HostPool)
			return
		}
	}
	p.Warnf(s.pos, "lsb.queues has no queue %q, so pool %q has no hosts%s", s.Queue, s.Name,
		spelling.Hint(s.Queue, slices.Values(names)))
}
