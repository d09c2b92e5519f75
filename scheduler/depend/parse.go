package depend

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Parse reads an expression. Its error says where it went wrong, and what was expected there.
func Parse(text string) (*Expression, error) {
	if len(text) > maxBytes {
		return nil, fmt.Errorf("it is over the limit of %d MB", maxBytes>>20)
	}
	p := parser{Expression: Expression{text: text}, rest: text}
	p.root = p.either(0)
	if p.peek() != "" {
		p.expected("&& or ||")
	}
	if p.err != nil {
		return nil, p.err
	}
	return &p.Expression, nil
}

// parser keeps its first error, and from then on has nothing left to read.
type parser struct {
	Expression
	rest string
	// indices counts the tests of single elements.
	indices int
	err     error
}

func (p *parser) peek() string {
	p.rest = strings.TrimLeftFunc(p.rest, unicode.IsSpace)
	return p.rest
}

func (p *parser) take(token string) (taken bool) {
	p.rest, taken = strings.CutPrefix(p.peek(), token)
	return taken
}

// match takes what a pattern finds next, and returns its groups or nil.
func (p *parser) match(pattern *regexp.Regexp) []string {
	m := pattern.FindStringSubmatch(p.peek())
	if m != nil {
		p.rest = p.rest[len(m[0]):]
	}
	return m
}

func (p *parser) expected(what string) {
	if p.err == nil && p.peek() == "" {
		p.err = fmt.Errorf("expected %s at its end", what)
	} else if p.err == nil {
		p.err = fmt.Errorf("expected %s at column %d, not %.20q", what, len(p.text)-len(p.rest)+1, p.rest)
	}
	p.rest = ""
}

func (p *parser) either(depth int) model.Condition {
	return p.list(model.Any, "||", func() model.Condition {
		return p.list(model.All, "&&", func() model.Condition { return p.term(depth) })
	})
}

func (p *parser) list(connective model.Connective, separator string, operand func() model.Condition) model.Condition {
	c := model.Condition{Connective: connective, Operands: []model.Condition{operand()}}
	for p.take(separator) {
		c.Operands = append(c.Operands, operand())
	}
	if connective == model.All && len(c.Operands) >= leastList && p.err == nil {
		c.Operands = p.gather(c.Operands)
	}
	if len(c.Operands) == 1 {
		return c.Operands[0]
	}
	return c
}

var (
	call       = regexp.MustCompile(`^([A-Za-z_]+)[\s\pZ]*\(`)
	jobs       = regexp.MustCompile(`^(?:"([^"]+)"|'([^']+)'|((?:\[[\d,:-]+\]|[^\s\pZ()&|!,"'<>=])+))`)
	subscript  = regexp.MustCompile(`^\[(\*|[\d,:-]+)\](?:%\d+)?$`)
	comparison = regexp.MustCompile(`^(==|!=|<=|>=|<|>|)[\s\pZ]*(\d{1,9})\b`)

	// arraySuffix is what bsub -J takes for indices: brackets at the end that do not begin with a letter.
	arraySuffix = regexp.MustCompile(`\[(?:[^\pL\[\]][^\[\]]*)?(?:\](?:%[^\[\]]*)?)?$`)

	stages = map[string]model.Stage{
		"done": model.StageDone, "ended": model.StageEnded, "exit": model.StageExited, "started": model.StageStarted,
		"post_done": model.StagePostDone, "post_err": model.StagePostFailed,
		"numdone": model.StageDone, "numended": model.StageEnded, "numexit": model.StageExited,
		"numstart": model.StageStarted,
		"numrun":   model.StageRunning, "numpend": model.StagePending, "numhold": model.StageHeld,
	}
)

func (p *parser) term(depth int) model.Condition {
	switch {
	case depth > maxDepth:
		p.expected(fmt.Sprintf("nesting no deeper than the limit of %d", maxDepth))
		return model.Condition{}
	case p.take("!"):
		return model.Condition{Connective: model.Not, Operands: []model.Condition{p.term(depth + 1)}}
	case p.take("("):
		defer p.close()
		return p.either(depth + 1)
	}
	m := call.FindStringSubmatch(p.peek())
	if m == nil {
		return allOf(p.subject(model.StageDone))
	}
	function := strings.ToLower(m[1])
	if stages[function] == 0 {
		p.expected("done, ended, exit, started, post_done, post_err or a counter such as numdone")
	}
	p.match(call)
	tests := p.subject(stages[function])
	var code, count model.Comparison
	switch counts := strings.HasPrefix(function, "num"); {
	case counts && !p.take(","):
		p.expected(`a count such as ", > 3" or ", *"`)
	case counts && len(tests) > 1 && !strings.HasPrefix(p.peek(), "*"):
		p.expected(`"*", since only one range without a step can be counted,`)
	case counts && !p.take("*"):
		count = p.comparison()
	case function == "exit" && p.take(","):
		code = p.comparison()
	}
	p.close()
	for i := range tests {
		tests[i].Code, tests[i].Count = code, count
	}
	return allOf(tests)
}

func allOf(tests []model.Test) model.Condition {
	if len(tests) == 1 {
		return model.Condition{Test: tests[0]}
	}
	all := model.Condition{Connective: model.All}
	for _, test := range tests {
		all.Operands = append(all.Operands, model.Condition{Test: test})
	}
	return all
}

func (p *parser) close() {
	if !p.take(")") {
		p.expected(`")"`)
	}
}

// subject takes digits for an id unless they are in quotes. It returns a test for each stretch of indices.
func (p *parser) subject(stage model.Stage) []model.Test {
	var name, element string
	m := jobs.FindStringSubmatch(p.peek())
	if m != nil {
		name, element = cutSubscript(m[1] + m[2] + m[3])
	}
	if name == "" {
		p.expected("a job's id or name, perhaps with [INDICES] or [*]")
		return nil
	}
	tests := p.testsOf(element, model.Test{Job: model.JobID(len(p.refs)), Stage: stage})
	p.match(jobs)
	ref := Ref{Name: name}
	if id, err := strconv.ParseUint(ref.Name, 10, 63); err == nil && id != 0 && m[3] != "" {
		ref = Ref{ID: model.JobID(id)}
	}
	p.refs = append(p.refs, ref)
	return tests
}

// testsOf narrows a test of a whole job to the elements in a subscript. [0] is the whole job too.
func (p *parser) testsOf(subscript string, test model.Test) (tests []model.Test) {
	if subscript == "" || subscript == "*" || strings.Trim(subscript, "0") == "" {
		test.Paired = subscript == "*"
		return []model.Test{test}
	}
	list, err := api.ParseIndexList(subscript)
	if err != nil {
		p.expected("indices such as [1-10,15]")
	}
	for _, r := range list {
		if r.Step == 1 && r.Last > r.First {
			test.Index, test.Last = model.Index(r.First), model.Index(r.Last)
			tests = append(tests, test)
			continue
		}
		for index := uint64(r.First); index <= uint64(r.Last) && p.indices <= MaxOwnTests; index += uint64(r.Step) {
			test.Index, test.Last = model.Index(index), 0
			tests = append(tests, test)
			p.indices++
		}
	}
	if p.indices > MaxOwnTests {
		p.expected(fmt.Sprintf("no more single elements than the limit of %d", MaxOwnTests))
	}
	return tests
}

// cutSubscript returns no name if the text ends in what bsub -J would take for indices, and is none.
func cutSubscript(text string) (name, element string) {
	suffix := arraySuffix.FindString(text)
	if suffix == "" {
		return text, ""
	}
	m := subscript.FindStringSubmatch(suffix)
	if m == nil {
		return "", ""
	}
	return strings.TrimSuffix(text, suffix), m[1]
}

func (p *parser) comparison() model.Comparison {
	m := p.match(comparison)
	if m == nil {
		p.expected("a number, perhaps after == != < <= > or >=")
		return model.Comparison{}
	}
	value, _ := strconv.Atoi(m[2]) // nine digits always fit
	if m[1] == "" {
		m[1] = "=="
	}
	return model.Comparison{Relation: model.Relation(m[1]), Value: int32(value)}
}
