// Package depend reads the language of bsub -w.
//
//	done(7) && !exit("regress*", > 1) || numdone(8, >= 10)
//
// Parse gives an Expression, which names jobs as the user did. Bind turns that
// into a model.Condition, which has only ids.
package depend

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// The limits of an expression.
const (
	maxBytes = 1 << 20
	maxDepth = 64
	// MaxOwnTests bounds those that are made one by one, since a job's are bound and followed in one piece.
	MaxOwnTests = 20_000
	// MaxTests is of all the expressions of one request.
	MaxTests = 100_000
	// MaxPairs bounds the tests that are made for each element.
	MaxPairs = 100
	// leastList is the length of the shortest List.
	leastList = 1024
)

// Ref is how an expression names jobs: by ID, by a List of those, or else by Name.
type Ref struct {
	ID   model.JobID
	List *List
	// Name may end in a star, for any text.
	Name string
}

// List is a long row of ids, of all of which one test must hold. Like the many jobs of a name, it is bound in slices.
type List struct {
	// IDs rise.
	IDs []model.JobID
}

func (r Ref) String() string {
	if r.ID != 0 {
		return fmt.Sprint(r.ID)
	}
	return r.Name
}

// Prefix returns what a matching name begins with, and whether it must be no more than that.
func (r Ref) Prefix() (prefix string, exact bool) {
	prefix, starred := strings.CutSuffix(r.Name, "*")
	return prefix, !starred
}

// Matches reports whether a job of that name is meant. One without a name never is.
func (r Ref) Matches(name string) bool {
	prefix, exact := r.Prefix()
	return r.ID == 0 && name != "" && (name == prefix || !exact && strings.HasPrefix(name, prefix))
}

// Expression is a dependency as it was written.
type Expression struct {
	text string
	// In root, the Job of each test is a position in refs.
	root model.Condition
	refs []Ref
	// Before, unless it is zero, has its names stand only for jobs with lower ids. With MayNameNone, a name that then
	// stands for none holds.
	Before      model.JobID
	MayNameNone bool
}

// Again returns an expression for a dependency that has been bound before, and has no roster.
func Again(d *model.Dependency) *Expression {
	e := &Expression{text: d.Text}
	e.root, _ = rewrite(d.Condition, func(test model.Test) ([]model.Test, error) {
		e.refs = append(e.refs, Ref{ID: test.Job})
		test.Job = model.JobID(len(e.refs) - 1)
		return []model.Test{test}, nil
	})
	return e
}

// AgainByText is Again for one of which history has only the text. It returns nil if that is not whole.
func AgainByText(j *model.Job) *Expression {
	text := j.Dependency.Text
	e, err := Parse(text)
	if err != nil || len(text) >= model.KeptDependencyBytes {
		return nil
	}
	e.Before = j.ID
	return e
}

// Refs returns every id and name, in order.
func (e *Expression) Refs() []Ref {
	return slices.DeleteFunc(slices.Clone(e.refs), func(r Ref) bool { return r.List != nil })
}

// EachRef yields what Refs returns, and the lists. A nil expression has none.
func (e *Expression) EachRef(yield func(Ref) bool) {
	for i := range e.Size() {
		if !yield(e.refs[i]) {
			return
		}
	}
}

// Size counts those.
func (e *Expression) Size() int {
	if e == nil {
		return 0
	}
	return len(e.refs)
}

// gather puts a List in the place of each long row of operands that make the same test of whole jobs by their ids.
func (e *Expression) gather(operands []model.Condition) (gathered []model.Condition) {
	for len(operands) > 0 {
		ids := e.likeFirst(operands)
		row := operands[:max(1, len(ids))]
		operands = operands[len(row):]
		if len(ids) < leastList {
			gathered = append(gathered, row...)
			continue
		}
		slices.Sort(ids)
		test := row[0].Test
		test.Job = model.JobID(len(e.refs))
		e.refs = append(e.refs, Ref{List: &List{IDs: slices.Compact(ids)}})
		gathered = append(gathered, model.Condition{Test: test})
	}
	return gathered
}

// likeFirst returns the ids of the row that the operands begin with.
func (e *Expression) likeFirst(operands []model.Condition) (ids []model.JobID) {
	wanted := operands[0].Test
	for _, c := range operands {
		wanted.Job = c.Test.Job
		if c.Connective != model.Leaf || c.Test != wanted || wanted.Index != 0 || wanted.Paired ||
			e.refs[c.Test.Job].ID == 0 {
			break
		}
		ids = append(ids, e.refs[c.Test.Job].ID)
	}
	return ids
}

// Bind puts in the place of each test those that expand makes of it, all of which must hold.
// It returns the first error of that.
func (e *Expression) Bind(expand func(Ref, model.Test) ([]model.Test, error)) (*model.Dependency, error) {
	total, pairs := 0, 0
	condition, err := rewrite(e.root, func(test model.Test) ([]model.Test, error) {
		ref := e.refs[test.Job]
		test.Job = ref.ID
		tests, err := expand(ref, test)
		total += len(tests)
		if test.Paired {
			pairs += len(tests)
		}
		switch {
		case err != nil:
			return nil, err
		case total > MaxOwnTests:
			return nil, fmt.Errorf("it names over %d jobs one by one, which is the limit", MaxOwnTests)
		case pairs > MaxPairs:
			return nil, fmt.Errorf("it pairs over %d arrays, which is the limit", MaxPairs)
		}
		return tests, nil
	})
	if err != nil {
		return nil, err
	}
	return &model.Dependency{Text: e.text, Condition: condition}, nil
}

// TextBytes returns the length of what the user wrote. A nil expression has none.
func (e *Expression) TextBytes() int {
	if e == nil {
		return 0
	}
	return len(e.text)
}

// WithIDs returns the same expression, in which each name is known to stand for the jobs that find returns.
func (e *Expression) WithIDs(find func(Ref) []model.JobID) *Expression {
	out := &Expression{text: e.text}
	out.root, _ = rewrite(e.root, func(test model.Test) (tests []model.Test, _ error) {
		ref := e.refs[test.Job]
		ids := []model.JobID{ref.ID}
		if ref.List != nil {
			ids = ref.List.IDs
		} else if ref.ID == 0 {
			ids = find(ref)
		}
		for _, id := range ids {
			test.Job = model.JobID(len(out.refs))
			out.refs = append(out.refs, Ref{ID: id})
			tests = append(tests, test)
		}
		return tests, nil
	})
	return out
}

// Renumbered returns an expression with other ids in place of those that it has. Its text stays as it is.
func (e *Expression) Renumbered(newID func(model.JobID) model.JobID) *Expression {
	out := &Expression{text: e.text, root: e.root, refs: slices.Clone(e.refs)}
	for i, ref := range out.refs {
		if ref.ID != 0 {
			out.refs[i].ID = newID(ref.ID)
		} else if ref.List != nil {
			list := &List{IDs: make([]model.JobID, len(ref.List.IDs))}
			for at, id := range ref.List.IDs {
				list.IDs[at] = newID(id)
			}
			slices.Sort(list.IDs)
			out.refs[i].List = list
		}
	}
	return out
}

func rewrite(c model.Condition, expand func(model.Test) ([]model.Test, error)) (_ model.Condition, err error) {
	if c.Connective != model.Leaf {
		out := model.Condition{Connective: c.Connective, Operands: make([]model.Condition, len(c.Operands))}
		for i := 0; i < len(c.Operands) && err == nil; i++ {
			out.Operands[i], err = rewrite(c.Operands[i], expand)
		}
		return out, err
	}
	tests, err := expand(c.Test)
	return allOf(tests), err
}
