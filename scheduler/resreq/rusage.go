package resreq

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

var (
	scopes       = map[string]Scope{"job": PerJob, "host": PerHost, "task": PerSlot, "slot": PerSlot}
	scope        = regexp.MustCompile(`^/\s*(job|host|task|slot)\b`)
	duration     = regexp.MustCompile(`^(\d{1,6}(?:\.\d{1,6})?)([hms]?)\b`)
	durationUnit = map[string]time.Duration{"": time.Minute, "h": time.Hour, "m": time.Minute, "s": time.Second}
)

func (p *parser) rusage() {
	for more := true; more; more = p.take("||") {
		p.skip(":,")
		uses := p.usageGroup(nil)
		for p.nextItem(":,") {
			uses = p.usageGroup(uses)
		}
		p.Usage = append(p.Usage, uses)
	}
}

// usageGroup reads amounts with colons between, which share a duration.
func (p *parser) usageGroup(uses []Use) []Use {
	first := len(uses)
	var lasts time.Duration
	for more := true; more; more = p.nextItem(":") && p.rest[0] != ',' {
		before := p.peek()
		name := p.name()
		if reserves(uses, name) {
			p.rest = before
			p.fail(string(name) + " is given twice")
		}
		p.need("=")
		switch {
		case name == "duration":
			lasts = p.duration()
		case (name == "gmodel" || name == "gmem") && reserves(uses[first:], model.GPUs): // or it is the site's own
			p.readGPUFilter(&p.scanner, name, filterValue)
		case name == model.Pinned:
			p.rest = before
			p.fail("cores are asked for by affinity[]")
		case name == "decay":
			if !p.take("0") { // all of the amount is held until the duration ends
				p.need("1")
			}
		default:
			uses = append(uses, p.use(name))
		}
	}
	for i := range uses[first:] {
		uses[first+i].For = lasts
	}
	return uses
}

func (p *parser) duration() time.Duration {
	m := p.match(duration)
	if m == nil {
		p.fail("expected minutes, or a time such as 90s or 2h")
		return 0
	}
	n, _ := strconv.ParseFloat(m[1], 64) // the pattern has seen to it
	return time.Duration(n * float64(durationUnit[m[2]]))
}

func (s *scanner) use(name model.ResourceName) Use {
	m := quantity.FindStringSubmatch(s.peek())
	if m == nil {
		s.fail("expected an amount")
		return Use{}
	}
	units := s.units(name, m)
	use := Use{Resource: name, Amount: model.AmountOf(units)}
	if units > model.MaxAmount.Units() {
		s.fail("the amount is too large")
	} else if name == model.GPUs && use.Amount%model.One != 0 {
		s.fail("expected a whole number of GPUs")
	}
	s.match(quantity)
	if m := s.match(scope); m != nil {
		use.Per = scopes[m[1]]
	}
	return use
}

var gpuValue = regexp.MustCompile(`^[^:]+`)

// parseGPU reads the value of bsub -gpu. "-" and no num mean one on each host.
func parseGPU(text string, unit model.Bytes) (Requirement, error) {
	if len(text) > maxBytes {
		return Requirement{}, fmt.Errorf("it is over the limit of %d KB", maxBytes>>10)
	}
	var r Requirement
	use := Use{Resource: model.GPUs, Amount: model.One, Per: PerHost, Implied: true}
	s := scanner{text: unquote(text), rest: unquote(text), unit: unit}
	s.skip(":")
	for more := !s.take("-") && s.peek() != ""; more; more = s.nextItem(":") {
		before := s.peek()
		key := string(s.name())
		s.need("=")
		switch key {
		case "num":
			stated := s.use(model.GPUs)
			stated.Per = cmp.Or(stated.Per, PerHost)
			if !use.Implied && stated != use {
				r.contradict("-gpu has two numbers of GPUs")
			}
			use = stated
		case "mode", "j_exclusive": // each device is one job's alone
			s.match(gpuValue)
		case "gmodel", "gmem":
			r.readGPUFilter(&s, model.ResourceName(key), gpuValue)
		case "gvendor", "gtile", "gpack", "glink", "nvlink", "mps", "aff", "block", "mig":
			if m := s.match(gpuValue); m != nil && !strings.EqualFold(m[0], "no") {
				r.Ignored = append(r.Ignored, "-gpu "+key)
			}
		default:
			s.rest = before
			s.fail("expected num, mode, j_exclusive or another of -gpu's keys")
		}
	}
	if s.peek() != "" {
		s.fail(`expected ":"`)
	}
	r.Usage = [][]Use{{use}}
	return r, s.err
}

// ParseRequest reads the -R and -gpu of a job as one requirement.
func ParseRequest(request model.Request) (Requirement, error) {
	r, err := parse(request.Resources, request.Unit, cmp.Or(request.TempUnit, request.Unit))
	if err != nil || request.GPU == "" {
		return r, err
	}
	gpu, err := parseGPU(request.GPU, request.Unit)
	r.addGPUs(gpu)
	return r, err
}
