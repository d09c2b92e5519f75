package resreq

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Formula is a comparison that has more than a resource on its left and a constant on its right.
type Formula struct {
	Left, Right Expression
	// Unit is the one in which it reckons sizes, so that a bare number means what it does in any other test.
	Unit model.Bytes
	// Text is as it was written.
	Text string
}

// Expression is a Resource, a Number, or Operands with one of Operators between each two.
type Expression struct {
	Resource model.ResourceName
	Number   float64
	// IsSize says that the value is in MB.
	IsSize bool

	Operands  []Expression
	Operators []byte
}

// holds treats a side that has no value as other tests treat a resource that the host lacks.
func (f *Formula) holds(h Host, relation model.Relation) bool {
	perMB := float64(model.MB) / float64(f.Unit)
	left, right := f.Left.on(h, perMB), f.Right.on(h, perMB)
	if math.IsNaN(left) || math.IsNaN(right) {
		return relation == "!="
	}
	return compare(left, relation, right)
}

// on returns NaN if the host lacks a resource, or for a division by zero.
func (e *Expression) on(h Host, perMB float64) float64 {
	if e.Operands != nil {
		value := e.Operands[0].on(h, perMB)
		for i, operator := range e.Operators {
			value = calculate(value, operator, e.Operands[i+1].on(h, perMB))
		}
		return value
	}
	value := Number(e.Number)
	if e.Resource != "" {
		value = h.Value(e.Resource)
	}
	switch {
	case value.Kind == "" || value.Kind == model.Textual:
		return math.NaN()
	case e.IsSize:
		return value.Number * perMB
	}
	return value.Number
}

func calculate(a float64, operator byte, b float64) float64 {
	switch {
	case operator == '+':
		return a + b
	case operator == '-':
		return a - b
	case operator == '*':
		return a * b
	case b == 0:
		return math.NaN()
	}
	return a / b
}

// resources returns those that it reads.
func (f *Formula) resources() []model.ResourceName {
	return f.Right.appendResources(f.Left.appendResources(nil))
}

func (e *Expression) appendResources(names []model.ResourceName) []model.ResourceName {
	if e.Resource != "" {
		return append(names, e.Resource)
	}
	for i := range e.Operands {
		names = e.Operands[i].appendResources(names)
	}
	return names
}

var (
	operator = regexp.MustCompile(`^[-+*/]`)
	// afterGroup follows parentheses that hold a number, and none that hold a test.
	afterGroup = regexp.MustCompile(`^[\s\pZ]*(?:[-+*/<>=]|!=)`)
	hyphenated = regexp.MustCompile(`^(\w+)-([\w.]+)`)
)

// isAtFormula reports whether what comes next can begin only a formula.
func (p *parser) isAtFormula() bool {
	text := p.peek()
	if !strings.HasPrefix(text, "(") {
		return operator.MatchString(text) || quantity.MatchString(text) || minuend(text) != ""
	}
	depth := 0
	for i, r := range text {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		case '&', '|', '!', '<', '>', '=':
			return false
		}
		if depth == 0 {
			return afterGroup.MatchString(text[i+1:])
		}
	}
	return false
}

// minuend returns the first name of a text that begins as "maxmem-mem" or "ncpus-1" do, with a built-in number less
// another or less a constant, or "". Any other hyphen is part of a name.
func minuend(text string) string {
	m := hyphenated.FindStringSubmatch(text)
	if m == nil || !isBuiltinNumber(m[1]) {
		return ""
	}
	if !isBuiltinNumber(m[2]) && quantity.FindString(m[2]) != m[2] {
		return ""
	}
	return m[1]
}

func isBuiltinNumber(name string) bool {
	resource, _ := Builtin(model.ResourceName(name))
	return resource.Kind == model.Numeric
}

// readsAsFormula reports whether a word that is no number would, without quotes, be the right side of a formula.
// It is text only where a string can be meant.
func (t *Test) readsAsFormula(word string) bool {
	if t.isEquality() && !isBuiltinNumber(string(t.Resource)) {
		return false
	}
	return identifier.MatchString(word) || strings.ContainsAny(word, "+-")
}

func (p *parser) formula(depth int) Test {
	start := p.peek()
	f := &Formula{Left: p.sum(depth), Unit: p.unit}
	t := Test{Formula: f, Relation: p.relation()}
	if t.Relation == "" {
		p.fail("expected a comparison, such as > or ==")
	}
	f.Right = p.sum(depth)
	f.Text = strings.TrimSpace(start[:len(start)-len(p.rest)])
	if slices.ContainsFunc(f.resources(), isTemp) {
		f.Unit = p.tempUnit
	}
	return t
}

func (p *parser) sum(depth int) Expression {
	return p.chain("+-", func() Expression {
		return p.chain("*/", func() Expression { return p.factor(depth) })
	})
}

// chain keeps its operands side by side, so that only parentheses and signs add depth.
func (p *parser) chain(operators string, operand func() Expression) Expression {
	e := Expression{Operands: []Expression{operand()}}
	for p.peek() != "" && strings.Contains(operators, p.rest[:1]) {
		e.Operators = append(e.Operators, p.rest[0])
		p.rest = p.rest[1:]
		e.Operands = append(e.Operands, operand())
	}
	if len(e.Operands) == 1 {
		return e.Operands[0]
	}
	return e
}

func (p *parser) factor(depth int) Expression {
	switch {
	case depth > maxDepth:
		p.fail(fmt.Sprintf("the nesting is deeper than the limit of %d", maxDepth))
		return Expression{}
	case p.take("-"):
		return Expression{Operands: []Expression{{}, p.factor(depth + 1)}, Operators: []byte{'-'}}
	case p.take("("):
		defer p.need(")")
		return p.sum(depth + 1)
	}
	if m := p.match(quantity); m != nil {
		return Expression{Number: p.units("", m), IsSize: m[2] != ""}
	}
	var name model.ResourceName
	if first := minuend(p.rest); first != "" {
		p.need(first)
		name = canonical(model.ResourceName(first))
	} else {
		name = p.name()
	}
	return Expression{Resource: name, IsSize: isSize(name)}
}
