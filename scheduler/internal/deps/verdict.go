package deps

import "github.com/scoria-sched/scoria/scheduler/model"

// count is how many of a test's Size elements pass it Now, and how many may
// yet: from Least to Most.
type count struct{ Size, Now, Least, Most int }

// verdict says whether a condition holds, and whether it can from now on.
type verdict struct{ Holds, CanHold, CanFail bool }

func judge(test model.Test, c count) verdict {
	wanted := test.Count
	if wanted.Relation == "" {
		wanted = model.Comparison{Relation: "==", Value: int32(c.Size)}
	}
	v := verdict{Holds: wanted.Holds(c.Now)}
	// A comparison changes its answer only at its value.
	for _, n := range [...]int{c.Least, c.Most, min(max(c.Least, int(wanted.Value)), c.Most)} {
		v.CanHold = v.CanHold || wanted.Holds(n)
		v.CanFail = v.CanFail || !wanted.Holds(n)
	}
	return v
}

// tally counts the verdicts of a condition's operands, so that one can change
// without a look at the others.
type tally struct{ operands, holds, canHold, canFail int32 }

// add counts a verdict, or with -1 takes it out.
func (t *tally) add(v verdict, sign int32) {
	bump := func(counter *int32, is bool) {
		if is {
			*counter += sign
		}
	}
	t.operands += sign
	bump(&t.holds, v.Holds)
	bump(&t.canHold, v.CanHold)
	bump(&t.canFail, v.CanFail)
}

func (t *tally) verdict(connective model.Connective) verdict {
	switch connective {
	case model.All:
		return verdict{Holds: t.holds == t.operands, CanHold: t.canHold == t.operands, CanFail: t.canFail > 0}
	case model.Any:
		return verdict{Holds: t.holds > 0, CanHold: t.canHold > 0, CanFail: t.canFail == t.operands}
	default:
		return verdict{Holds: t.holds == 0, CanHold: t.canFail > 0, CanFail: t.canHold > 0}
	}
}
