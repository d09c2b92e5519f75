package depend_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// bind takes every name for jobs 8 and 9.
func bind(text string) (model.Condition, error) {
	e, err := depend.Parse(text)
	if err != nil {
		return model.Condition{}, err
	}
	d, err := e.Bind(func(ref depend.Ref, test model.Test) ([]model.Test, error) {
		if ref.ID != 0 {
			return []model.Test{test}, nil
		}
		tests := []model.Test{test, test}
		tests[0].Job, tests[1].Job = 8, 9
		return tests, nil
	})
	if err != nil {
		return model.Condition{}, err
	}
	return d.Condition, nil
}

func TestGrammar(t *testing.T) {
	done := func(id model.JobID) model.Condition {
		return model.Condition{Test: model.Test{Job: id, Stage: model.StageDone}}
	}
	join := func(c model.Connective, operands ...model.Condition) model.Condition {
		return model.Condition{Connective: c, Operands: operands}
	}
	for text, want := range map[string]model.Condition{
		"1":             done(1),
		" DONE ( 1 ) ":  done(1),
		`done("1")`:     join(model.All, done(8), done(9)),
		"1 || 2 && !3":  join(model.Any, done(1), join(model.All, done(2), join(model.Not, done(3)))),
		"(1 || 2) && 3": join(model.All, join(model.Any, done(1), done(2)), done(3)),
		"exit(1[4], >= 2)": {
			Test: model.Test{
				Job: 1, Index: 4, Stage: model.StageExited, Code: model.Comparison{Relation: ">=", Value: 2},
			},
		},
		"started(1[*])": {Test: model.Test{Job: 1, Paired: true, Stage: model.StageStarted}},
		"numrun(1, 3)": {
			Test: model.Test{Job: 1, Stage: model.StageRunning, Count: model.Comparison{Relation: "==", Value: 3}},
		},
		"numended(1, *)": {Test: model.Test{Job: 1, Stage: model.StageEnded}},
	} {
		if got, err := bind(text); err != nil || !cmp.Equal(want, got) {
			t.Errorf("%q is %+v (%v)", text, got, err)
		}
	}
}

func TestErrorsPointAtTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"": "at its end", "done(1": `")" at its end`, "1 2": "column 3", "1 && dome(2)": "column 6",
		"numdone(1)": "a count", "exit(1, x)": "column 9",
		strings.Repeat("!", 100): "the limit of 64", strings.Repeat("a&&", 50_000) + "a": "over 20000 jobs",
		strings.Repeat("1[*]&&", 101) + "1": "pairs over 100",
	} {
		if _, err := bind(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzExpression(f *testing.F) {
	f.Add(`done(1) && !(exit("a b*"[2], != 3) || numpend(4, *))`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := bind(text); err != nil {
			return
		} else if _, err := bind("(" + text + ")"); err != nil && !strings.Contains(err.Error(), "limit") {
			t.Errorf("%q is refused in parentheses: %v", text, err)
		}
	})
}

func TestBracketsInNames(t *testing.T) {
	for text, want := range map[string]string{
		`done("x_([a,b])")`: "x_([a,b]) 0", `done("y[a]")`: "y[a] 0", `y[a]`: "y[a] 0", `"y[a][2]"`: "y[a] 2",
		`"y_([1,2])"`: "y_([1,2]) 0", `y[3]`: "y 3",
		`y[1-2]`: "y 1-2", `y[1]%2`: "y 1", `y[1-5:2,7-9]`: "y 1 y 3 y 5 y 7-9",
		`y[`: "", `y[]`: "", `[1]`: "", `y[2-1]`: "", `y[1-999999:2]`: "",
	} {
		var got []string
		if e, err := depend.Parse(text); err == nil {
			_, _ = e.Bind(func(ref depend.Ref, test model.Test) ([]model.Test, error) {
				got = append(got, ref.Name, strings.TrimSuffix(fmt.Sprint(test.Index, "-", test.Last), "-0"))
				return nil, nil
			})
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
