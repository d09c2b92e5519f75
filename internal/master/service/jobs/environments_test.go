package jobs

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func loginVariables() (env []api.Text) {
	for i := range 100 {
		env = append(env, api.Text(fmt.Sprintf("TOOL_%d=/opt/%060d", i, i)))
	}
	return env
}

func valuesOf[T ~string](env []T) map[string]string {
	values := map[string]string{}
	for _, variable := range env {
		name, value, _ := strings.Cut(string(variable), "=")
		values[name] = value
	}
	return values
}

func TestAJobGetsJustItsOwnVariables(t *testing.T) {
	variable := rapid.Map(rapid.StringMatching(`(A|AB|A_|TOOL_1|TOOL_50|Z)=(/opt/0*)?[a=\xff]{0,3}`),
		func(s string) api.Text { return api.Text(s) })
	seeded.Check(t, func(t *rapid.T) {
		bases := newRecentBases()
		for range 8 {
			sent := loginVariables()[rapid.IntRange(0, 1).Draw(t, "left out"):]
			sent = append(sent, rapid.SliceOfN(variable, 0, 4).Draw(t, "sent")...)
			set := rapid.SliceOfN(variable, 0, 3).Draw(t, "set")
			var j model.Job
			env, refusal := bases.read("ana", sent)
			if refusal != nil || env.giveTo(&j, set) != nil {
				t.Fatalf("refused: %v", refusal)
			}
			want := valuesOf(sent)
			for name := range valuesOf(env.variables) {
				if _, has := want[name]; !has {
					t.Errorf("%s was left out, and is in the base", name)
				}
			}
			maps.Copy(want, valuesOf(set))
			got := strings.Split(strings.TrimSuffix(string(j.EnvPatch.Apply(env.blob.Data)), "\x00"), "\x00")
			if diff := cmp.Diff(want, valuesOf(got)); diff != "" || len(got) != len(want) || j.Env != env.blob.Digest {
				t.Errorf("%d variables (-want +got):\n%s", len(got), diff)
			}
		}
	})
}

func TestAnotherDirectoryIsASmallPatchToTheUsersOwnBase(t *testing.T) {
	bases := newRecentBases()
	jobIn := func(user model.UserName, dir api.Text) (j model.Job) {
		env, refusal := bases.read(user, append(loginVariables(), "PWD=/proj/falcon/regress/"+dir))
		if refusal != nil || env.giveTo(&j, nil) != nil {
			t.Fatalf("refused: %v", refusal)
		}
		return j
	}
	first, second := jobIn("ana", "case1"), jobIn("ana", "case2")
	if second.Env != first.Env || first.EnvPatch != "" || len(second.EnvPatch) > 8 {
		t.Errorf("the patches are %q and %q", first.EnvPatch, second.EnvPatch)
	}
	if other := jobIn("bob", "case3"); other.Env == first.Env {
		t.Error("a job has another user's variables for its base")
	}
}

func TestVariablesThatAreSetCountTowardsTheLimits(t *testing.T) {
	env, _ := newRecentBases().read("ana", []api.Text{"A=" + api.Text(strings.Repeat("a", api.MaxEnvBytes-10))})
	for set, want := range map[api.Text]api.Code{
		"B=1": "", "B=1234567890": api.LimitExceeded, "A=1234567890": "", "=1": api.BadRequest,
		"A=" + api.Text(strings.Repeat("a", api.MaxSetEnvBytes)): api.LimitExceeded,
	} {
		var got api.Code
		if refusal := env.giveTo(new(model.Job), []api.Text{set}); refusal != nil {
			got = refusal.Code
		}
		if got != want {
			t.Errorf("%.20s: got %q, want %q", set, got, want)
		}
	}
}
