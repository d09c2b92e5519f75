package conf

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/internal/text/spelling"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// mostGuaranteed bounds a number of a pool's units, so that no sum of them overflows.
const mostGuaranteed = 100_000_000

// readGuaranteePool reads a GuaranteedResourcePool of lsb.resources.
func (p *parser) readGuaranteePool(section syntax.Section) {
	var pool model.GuaranteePool
	settings := syntax.Settings(section.Lines, &p.Problems)
	p.apply(keys{
		honoured: handlers{
			"NAME": name(p, &pool.Name), "DESCRIPTION": description(&pool.Description),
			"TYPE":          func(s syntax.Setting) { p.readGuaranteeType(&pool, s) },
			"HOSTS":         func(s syntax.Setting) { pool.Hosts = p.hostList(s) },
			"RES_SELECT":    p.hostSelection(&pool.Select),
			"DISTRIBUTION":  func(s syntax.Setting) { pool.Guarantees = p.distribution(s) },
			"LOAN_POLICIES": func(s syntax.Setting) { pool.Loans = p.loanPolicy(s) },
		},
		lsf: lsfSection("lsb.resources", "GuaranteedResourcePool"),
	}, settings)
	p.require(section, settings, "NAME", "TYPE", "DISTRIBUTION")
	if pool.Kind == model.OfResource && (pool.Hosts != "" || pool.Select != "") {
		p.Warnf(section.Pos, "a resource is guaranteed on all hosts, so HOSTS and RES_SELECT have no effect here")
		pool.Hosts = ""
		pool.Select = ""
	}
	isNamesake := func(other model.GuaranteePool) bool { return other.Name == pool.Name }
	if pool.Name != "" && slices.ContainsFunc(p.config.GuaranteePools, isNamesake) {
		p.Errorf(section.Pos, "there is a guaranteed resource pool called %q already; rename one", pool.Name)
	}
	p.config.GuaranteePools = append(p.config.GuaranteePools, pool)
}

var guaranteeType = regexp.MustCompile(`(?i)^(?:(slots|hosts)|(package|resource)\s*\[([^\[\]]*)\])$`)

func (p *parser) readGuaranteeType(pool *model.GuaranteePool, s syntax.Setting) {
	m := guaranteeType.FindStringSubmatch(oneLine(s))
	if m == nil {
		p.Errorf(s.Pos, "TYPE is %q; write slots, hosts, package[slots=N:mem=SIZE] or resource[NAME]", s.Value)
		return
	}
	pool.Kind = model.GuaranteeKind(strings.ToLower(m[1] + m[2]))
	s.Value = strings.TrimSpace(m[3])
	switch pool.Kind {
	case model.OfPackages:
		pool.Package = p.packageOf(s)
	case model.OfResource:
		pool.Resource = p.guaranteedResource(s)
	default:
	}
}

func (p *parser) packageOf(s syntax.Setting) (unit model.Package) {
	problems := len(p.Problems)
	seen := map[string]bool{}
	for part := range strings.FieldsFuncSeq(s.Value, func(r rune) bool { return r == ':' || r == ',' }) {
		key, value, _ := strings.Cut(part, "=")
		key = strings.ToLower(strings.TrimSpace(key))
		amount := syntax.Setting{Pos: s.Pos, Key: key + " of the package", Value: strings.TrimSpace(value)}
		switch {
		case seen[key] || key != "slots" && key != "mem":
			p.Errorf(s.Pos, "the package has %q; write slots=N, mem=SIZE or both, each once, with a colon between",
				part)
		case key == "slots":
			integer(p, &unit.Slots, 0, model.MaxHostSlots)(amount)
		case amount.Value != "0":
			unit.Memory = p.packageMemory(amount)
		}
		seen[key] = true
	}
	if unit == (model.Package{}) && len(p.Problems) == problems {
		p.Errorf(s.Pos, "the package has nothing in it; give it slots, mem or both")
	}
	return unit
}

func (p *parser) packageMemory(s syntax.Setting) model.Bytes {
	const most = model.MB << 30
	size, err := model.ParseSize(s.Value, p.config.UnitOf(model.Memory))
	if err != nil || size < model.MB || size > most {
		p.Errorf(s.Pos, "%s is %q; give a size from 1MB to 1PB", s.Key, s.Value)
	}
	return size
}

func (p *parser) guaranteedResource(s syntax.Setting) model.ResourceName {
	name := model.ResourceName(s.Value)
	_, builtin := resreq.Builtin(name)
	switch declared := p.resource(name); {
	case !p.checkName(s, s.Value):
	case builtin || name == model.Slots || !name.IsShared():
		p.Errorf(s.Pos, "resource[] is for a licence or another shared resource, and not for %s; "+
			"guarantee slots, hosts or a package", name)
	case declared == nil:
		p.warnOfLive(s, name)
	case !declared.Consumable:
		p.Errorf(s.Pos, "%s is not consumable, so no job reserves any; guarantee a numeric resource", name)
	case len(declared.Pools) == 0:
		p.Warnf(s.Pos, "hosts share no %s, so none is guaranteed; give it a LOCATION in the ResourceMap", name)
	}
	return name
}

// hostSelection reads a requirement that only selects.
func (p *parser) hostSelection(into *string) func(syntax.Setting) {
	return func(s syntax.Setting) {
		p.requirement(into)(s)
		r, err := resreq.ParseRequest(p.config.RequestFor(*into))
		if err == nil && (len(r.Usage)+len(r.Order)+len(r.Same) > 0 || r.Span != resreq.Span{}) {
			p.Errorf(s.Pos, "%s is %q; it only selects hosts, so keep only what select[] would have", s.Key, s.Value)
		}
	}
}

// enclosed is a list of entries within parentheses, or within brackets of its own.
var enclosed = regexp.MustCompile(`^\((.*)\)$|^\[\s*(\[.*\])\s*\]$`)

var distributionEntry = regexp.MustCompile(`^[\s,]*\[\s*([^\s,\[\]]+)\s*[,\s]\s*([^,\[\]]+?)\s*\]`)

func (p *parser) distribution(s syntax.Setting) (guarantees []model.Guarantee) {
	text := strings.TrimSpace(enclosed.ReplaceAllString(oneLine(s), "$1$2"))
	percent := 0
	for more := true; more; more = text != "" {
		m := distributionEntry.FindStringSubmatch(text)
		if m == nil {
			p.Errorf(s.Pos, "%s cannot be read from %.80q on; write ([class,number] [class,percent%%] ...)", s.Key,
				text)
			return nil
		}
		text = text[len(m[0]):]
		g := model.Guarantee{Owner: model.ServiceClassName(m[1]), Portion: p.portion(s, m[2])}
		p.checkOwner(s, g.Owner)
		if slices.ContainsFunc(guarantees, func(other model.Guarantee) bool { return other.Owner == g.Owner }) {
			p.Errorf(s.Pos, "%s has %s twice; keep one entry", s.Key, g.Owner)
			return nil
		}
		if g.Percent {
			percent += g.Count
		}
		guarantees = append(guarantees, g)
	}
	if percent > 100 {
		p.Errorf(s.Pos, "the percentages of %s come to %d; make them add up to 100 at most", s.Key, percent)
	}
	return guarantees
}

func (p *parser) checkOwner(s syntax.Setting, owner model.ServiceClassName) {
	switch class := p.config.ServiceClass(owner); {
	case class == nil:
		var known []string
		for _, other := range p.config.ServiceClasses {
			known = append(known, string(other.Name))
		}
		p.Errorf(s.Pos, "%s names unknown service class %q; define it in lsb.serviceclasses%s", s.Key, owner,
			spelling.Hint(string(owner), slices.Values(known)))
	case class.OtherGoals != "":
		p.Errorf(s.Pos, "%s names %s, which has other goals; give that class GOALS = [GUARANTEE]", s.Key, owner)
	}
}

func (p *parser) portion(s syntax.Setting, text string) model.Portion {
	number, percent := strings.CutSuffix(text, "%")
	count, err := strconv.Atoi(strings.TrimSpace(number))
	if err != nil || count < 0 || count > mostGuaranteed || percent && count > 100 {
		p.Errorf(s.Pos, "%s has %q; give a whole number from 0 to %d, or a whole percentage up to 100%%", s.Key, text,
			mostGuaranteed)
		return model.Portion{}
	}
	return model.Portion{Count: count, Percent: percent}
}

func (p *parser) loanPolicy(s syntax.Setting) *model.LoanPolicy {
	const form = "QUEUES[...] DURATION[minutes] CLOSE_ON_DEMAND IDLE_BUFFER[amount]"
	policy := &model.LoanPolicy{Written: oneLine(s)}
	parts := p.clauses(s, form)
	for _, part := range parts {
		switch {
		case part.Key == "QUEUES" && len(words(part)) > 0:
			policy.Queues = p.borrowers(part)
		case part.Key == "DURATION":
			p.duration(&policy.Duration, time.Minute, "minutes")(part)
		case part.Key == "CLOSE_ON_DEMAND" && part.Value == "":
			policy.CloseOnDemand = true
		case part.Key == "IDLE_BUFFER" || part.Key == "RETAIN":
			policy.Retain = p.portion(part, part.Value)
		default:
			p.Errorf(s.Pos, "%s has %s[%s]; write some of %s", s.Key, part.Key, part.Value, form)
		}
	}
	if has(parts, "IDLE_BUFFER") && has(parts, "RETAIN") {
		p.Errorf(s.Pos, "IDLE_BUFFER is the newer name of RETAIN; keep one")
	}
	return policy
}

func (p *parser) borrowers(s syntax.Setting) string {
	names := words(s)
	for i, word := range names {
		if queue, exempt := strings.CutPrefix(word, "!"); exempt {
			p.Warnf(s.Pos, "this version does not act on the ! of %s; that queue borrows as any other does", word)
			names[i] = queue
		}
	}
	s.Value = strings.Join(names, " ")
	p.nameSet(s, "queue in lsb.queues", p.isQueue)
	return s.Value
}
