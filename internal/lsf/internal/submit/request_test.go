package submit

import (
	"slices"
	"strings"
	"testing"

	"github.com/scoria-sched/scoria/api"
)

func TestAnEnvironmentIsSentAsItsAdditionsIfThatSaysAll(t *testing.T) {
	usual := []api.Text{"A=1", "B=2"}
	large := api.Text("C=" + strings.Repeat("x", api.MaxSetEnvBytes))
	for name, c := range map[string]struct {
		own, set []api.Text
		isWhole  bool
	}{
		"the same":          {own: []api.Text{"B=2", "A=1"}},
		"changed and added": {own: []api.Text{"A=7", "B=2", "C="}, set: []api.Text{"A=7", "C="}},
		"one left out":      {own: []api.Text{"A=7"}, isWhole: true},
		"none":              {own: []api.Text{}, isWhole: true},
		"much added":        {own: []api.Text{"A=1", "B=2", large}, isWhole: true},
	} {
		var r api.JobRequest
		setEnv(&r, c.own, usual)
		if !slices.Equal(r.SetEnv, c.set) || (r.Env != nil) != c.isWhole || c.isWhole && !slices.Equal(*r.Env, c.own) {
			t.Errorf("%s: it sets %.20q, and the whole is %p", name, r.SetEnv, r.Env)
		}
	}
}
