package resreq

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Parse reads a string, or several with a line each. A size without a suffix is
// in the given unit. An error in the syntax is a *SyntaxError.
func Parse(text string, unit model.Bytes) (Requirement, error) { return parse(text, unit, unit) }

func parse(text string, unit, tempUnit model.Bytes) (Requirement, error) {
	if text == "" {
		return Requirement{}, nil
	} else if len(text) > maxBytes {
		return Requirement{}, fmt.Errorf("it is over the limit of %d KB", maxBytes>>10)
	}
	var all Requirement
	for line := range strings.SplitSeq(text, "\n") {
		line = unquote(line)
		p := parser{scanner: scanner{text: line, rest: line, unit: unit, tempUnit: tempUnit}}
		p.sections()
		if p.err != nil {
			return Requirement{}, p.err
		}
		all.add(p.Requirement)
		if len(all.Usage) > maxAlternatives {
			return Requirement{}, fmt.Errorf("it has over %d alternatives, which is the limit", maxAlternatives)
		}
	}
	return all, nil
}

// unquote drops the quotes that some clients leave around a string.
func unquote(text string) string {
	text = strings.TrimSpace(text)
	if last := len(text) - 1; last > 0 && (text[0] == '"' || text[0] == '\'') && text[last] == text[0] {
		return text[1:last]
	}
	return text
}

type parser struct {
	scanner
	Requirement
}

var (
	sections = map[string]func(*parser){
		"select": (*parser).selection, "order": (*parser).order, "rusage": (*parser).rusage,
		"span": (*parser).span, "same": (*parser).same, "affinity": (*parser).affinity,
	}
	sectionStart = regexp.MustCompile(`^(\w+)[\s\pZ]*\[`)
	compound     = regexp.MustCompile(`^(\d+\s*\*\s*)?\{`)
)

func (p *parser) sections() {
	if compound.MatchString(p.peek()) {
		p.fail("compound and alternative requirements are not supported")
	} else if p.rest != "" && !sectionStart.MatchString(p.rest) {
		p.selection()
	}
	var seen []string
	for p.peek() != "" {
		m := sectionStart.FindStringSubmatch(p.rest)
		if m == nil || sections[m[1]] == nil {
			p.fail("expected select[, order[, rusage[, span[, same[ or affinity[")
			return
		}
		if slices.Contains(seen, m[1]) {
			p.fail(fmt.Sprintf("Error near %q : duplicate section", m[1]))
		}
		p.match(sectionStart)
		seen = append(seen, m[1])
		p.section = m[1]
		if !p.take("]") {
			sections[m[1]](p)
			p.need("]")
		}
		p.section = ""
		p.skip(",")
	}
}

// selection keeps the terms of a conjunction apart, so that the one that fails can be named.
func (p *parser) selection() {
	if t := p.either(0); t.Connective == model.All {
		p.Select = append(p.Select, t.Operands...)
	} else {
		p.Select = append(p.Select, t)
	}
}

func (p *parser) either(depth int) Test {
	return p.list(model.Any, "||", func() Test {
		return p.list(model.All, "&&", func() Test { return p.term(depth) })
	})
}

func (p *parser) list(connective model.Connective, separator string, operand func() Test) Test {
	t := Test{Connective: connective, Operands: []Test{operand()}}
	for p.take(separator) {
		t.Operands = append(t.Operands, operand())
	}
	if len(t.Operands) == 1 {
		return t.Operands[0]
	}
	return t
}

var (
	relation = regexp.MustCompile(`^(?:==|!=|<=|>=|<|>|=)`)
	quoted   = regexp.MustCompile(`^(?:"([^"]*)"|'([^']*)')`)
)

func (p *parser) term(depth int) Test {
	switch {
	case depth > maxDepth:
		p.fail(fmt.Sprintf("the nesting is deeper than the limit of %d", maxDepth))
		return Test{}
	case p.take("!"):
		return Test{Connective: model.Not, Operands: []Test{p.term(depth + 1)}}
	case p.isAtFormula():
		return p.formula(depth)
	case p.take("("):
		defer p.need(")")
		return p.either(depth + 1)
	}
	start := p.rest
	t, isPlain := p.plainTest()
	if isPlain || p.err != nil {
		return t
	}
	p.rest = start
	return p.formula(depth)
}

// plainTest reads a test of one resource. It reports false on finding that to be the start of a formula.
func (p *parser) plainTest() (_ Test, isPlain bool) {
	t := Test{Resource: p.name()}
	if t.Resource == "defined" && p.take("(") {
		defer p.need(")")
		return Test{Resource: p.name(), Relation: defined}, true
	}
	t.Relation = p.relation()
	if t.Relation != "" {
		if strings.HasPrefix(p.peek(), "(") {
			return t, false
		}
		isQuoted := quoted.MatchString(p.rest)
		t.Against = p.literal(t.Resource)
		if !isQuoted && t.Against.Kind == model.Textual && t.readsAsFormula(t.Against.Text) {
			return t, false
		}
	}
	return t, !operator.MatchString(p.peek())
}

// relation returns "" if none comes next.
func (p *parser) relation() model.Relation {
	switch m := p.match(relation); {
	case m == nil:
		return ""
	case m[0] == "=":
		return "=="
	default:
		return model.Relation(m[0])
	}
}

func (p *parser) literal(of model.ResourceName) Value {
	if m := p.match(quoted); m != nil {
		return Text(m[1] + m[2])
	}
	word := bareWord.FindString(p.peek())
	if m := quantity.FindStringSubmatch(p.rest); m != nil && len(m[0]) >= len(word) {
		p.match(quantity)
		return Value{Kind: model.Numeric, Number: p.units(of, m), Text: strings.ReplaceAll(m[0], " ", "")}
	}
	if p.match(bareWord) == nil {
		p.fail("Expected number, string or name")
	}
	return Text(word)
}

func (p *parser) order() {
	p.take("!") // LSF's mark for sorting anew after each job, as we always do
	p.skip(":,")
	for more := true; more; more = p.nextItem(":,") {
		reversed := p.take("-")
		p.Order = append(p.Order, Key{p.name(), reversed})
	}
}

func (p *parser) same() {
	p.skip(":,")
	for more := true; more; more = p.nextItem(":,") {
		p.Same = append(p.Same, p.name())
	}
}

var wholeHost = regexp.MustCompile(`^(?:!|'!'|"!")`)

func (p *parser) span() {
	switch {
	case p.take("stripe"):
		p.Span = Span{Kind: SpanStripe}
	case p.take("hosts"):
		p.need("=")
		if p.take("-1") {
			p.Span = Span{Kind: SpanAny}
		} else {
			p.Span = Span{Kind: SpanOneHost}
			p.need("1")
		}
	case p.take("ptile"):
		p.need("=")
		p.Span = Span{Kind: SpanTile}
		if p.match(wholeHost) == nil {
			p.Span.Slots = p.count()
		}
	case p.take("block"):
		p.need("=")
		p.Span = Span{Kind: SpanBlock, Slots: p.count()}
	default:
		p.fail("expected hosts=1, ptile=N, block=N or stripe")
	}
	p.skip(":,")
}
