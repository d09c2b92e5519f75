package resreq

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Value is what a resource is on a host. The zero Value is of one that the host lacks.
type Value struct {
	Kind   model.ResourceKind
	Number float64
	Text   string
}

// Number is the value of a numeric resource, in MB for a size, or of a Boolean one.
func Number(n float64) Value { return Value{Kind: model.Numeric, Number: n} }

// Text is the value of a string resource.
func Text(s string) Value { return Value{Kind: model.Textual, Text: s} }

// Host is what a Test is put to.
type Host interface {
	Value(model.ResourceName) Value
	// IsNamed reports whether that is a form of its name.
	IsNamed(model.HostName) bool
}

// Test is a node of a select expression.
type Test struct {
	Connective model.Connective
	Operands   []Test

	Resource model.ResourceName
	// With no Relation, the resource must be other than zero. With defined, it must only be there.
	Relation model.Relation
	// Against has the Text as written, and is Numeric if that can be read as a number.
	Against Value
	// Formula, unless it is nil, has the two sides of the Relation in place of Resource and Against.
	Formula *Formula
}

const defined model.Relation = "defined"

// Selects reports whether the host passes the select section, if "type==local"
// means the given type.
func (r *Requirement) Selects(h Host, localType string) bool {
	for i := range r.Select {
		if !r.Select[i].Holds(h, localType) {
			return false
		}
	}
	return true
}

// Holds is Selects for one test.
func (t *Test) Holds(h Host, localType string) bool {
	switch t.Connective {
	case model.Leaf:
		if t.Formula != nil {
			return t.Formula.holds(h, t.Relation)
		}
		if t.Resource == "hname" && t.isEquality() {
			return h.IsNamed(model.HostName(t.Against.Text)) == (t.Relation == "==")
		}
		return t.holdsOf(h.Value(t.Resource), localType)
	case model.Not:
		return !t.Operands[0].Holds(h, localType)
	}
	decisive := t.Connective == model.Any
	for i := range t.Operands {
		if t.Operands[i].Holds(h, localType) == decisive {
			return decisive
		}
	}
	return !decisive
}

func (t *Test) isEquality() bool { return t.Relation == "==" || t.Relation == "!=" }

func (t *Test) holdsOf(v Value, localType string) bool {
	switch {
	case t.Relation == defined:
		return v.Kind != ""
	case t.Relation == "":
		return v.Number != 0 || v.Text != ""
	case v.Kind == "":
		return t.Relation == "!="
	case v.Kind == model.Textual:
		return t.namesText(v.Text, localType) == (t.Relation == "==")
	}
	return compare(v.Number, t.Relation, t.Against.Number)
}

func compare(a float64, relation model.Relation, b float64) bool {
	return model.Comparison{Relation: relation}.Holds(cmp.Compare(a, b))
}

func (t *Test) namesText(text, localType string) bool {
	wanted := t.Against.Text
	if t.Resource != "type" && t.Resource != "model" {
		return text == wanted
	}
	if wanted == "local" && t.Resource == "type" {
		wanted = localType
	}
	return wanted == "" || wanted == "any" || wanted == "local" || strings.EqualFold(text, wanted)
}

// walk visits the leaves, and says of each whether it stands under an odd number of "!".
// In a formula's place it visits, for each resource there, a test that needs it to be a number.
func (t *Test) walk(negated bool, visit func(t *Test, negated bool)) {
	if t.Formula != nil {
		for _, name := range t.Formula.resources() {
			visit(&Test{Resource: name, Relation: ">", Against: Number(0)}, negated)
		}
	} else if t.Connective == model.Leaf {
		visit(t, negated)
	}
	for i := range t.Operands {
		t.Operands[i].walk(negated != (t.Connective == model.Not), visit)
	}
}

func (t *Test) check(kind model.ResourceKind) error {
	switch {
	case t.Relation == "" || t.Relation == defined:
	case kind == model.Textual && !t.isEquality():
		return fmt.Errorf("%s is a string, which only == and != compare", t.Resource)
	case kind != model.Textual && kind != "" && t.Against.Kind != model.Numeric:
		return fmt.Errorf("%s is a number, and %.40q is not", t.Resource, t.Against.Text)
	}
	return nil
}

// String writes the test as select would have it.
func (t *Test) String() string {
	switch {
	case t.Connective == model.Not:
		return "!(" + t.Operands[0].String() + ")"
	case t.Connective != model.Leaf:
		words := make([]string, len(t.Operands))
		for i := range words {
			words[i] = t.Operands[i].String()
			if len(t.Operands[i].Operands) > 1 {
				words[i] = "(" + words[i] + ")"
			}
		}
		if t.Connective == model.Any {
			return strings.Join(words, " || ")
		}
		return strings.Join(words, " && ")
	case t.Formula != nil:
		return t.Formula.Text
	case t.Relation == defined:
		return "defined(" + string(t.Resource) + ")"
	case t.Relation == "" || !t.needsQuotes():
		return string(t.Resource) + string(t.Relation) + t.Against.Text
	case strings.Contains(t.Against.Text, "'"):
		return fmt.Sprintf(`%s%s"%s"`, t.Resource, t.Relation, t.Against.Text)
	}
	return fmt.Sprintf("%s%s'%s'", t.Resource, t.Relation, t.Against.Text)
}

// needsQuotes reports whether what it compares with would be read as something else without them.
func (t *Test) needsQuotes() bool {
	word := t.Against.Text
	if t.Against.Kind == model.Numeric {
		return false
	}
	return bareWord.FindString(word) != word || quantity.FindString(word) == word || t.readsAsFormula(word)
}
