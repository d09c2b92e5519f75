package scheduler_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestARangesTokenEnrolsEachNameOnce(t *testing.T) {
	w := newWorld(t)
	rack := w.core.Issue(model.Credential{Serial: "rack", Host: "n[1-3]", OnlyUser: "ana"})
	enrol := func(through model.Credential, host model.HostName, serial model.Serial, refusal string) {
		t.Helper()
		w.advance(time.Second)
		got, err := w.core.Enrol(through, host, serial)
		if refusal == "" && (err != nil || got.Host != host || got.OnlyUser != through.OnlyUser) ||
			refusal != "" && (err == nil || !strings.Contains(err.Error(), refusal)) {
			t.Errorf("enrolling %s as %s gave %+v, %v; want %q", host, serial, got, err, refusal)
		}
		w.restart()
		w.check()
	}
	enrol(rack, "n1", "first", "")
	enrol(rack, "n1", "first", "")
	enrol(rack, "n1", "thief", "has a token already")
	must(0, w.join(model.Host{Name: "n3"}))
	enrol(rack, "n3", "thief", "has a token already")

	must(w.core.Revoke("n1"))
	enrol(rack, "n1", "first", "was revoked after")
	newer := w.core.Issue(model.Credential{Serial: "newer", Host: "n[1-2]"})
	enrol(newer, "n1", "second", "")

	must(w.core.Revoke("n[1-3]"))
	enrol(rack, "n2", "late", "has been revoked")
	if left := w.core.Keyring().Credentials(); len(left) != 2 || left[0].Serial != "second" {
		t.Errorf("in force: %+v", left)
	}
}

func TestAHostIsOneByAnyFormOfItsName(t *testing.T) {
	w := newWorld(t)
	must(0, w.join(model.Host{Name: "old.lab.example"}))
	w.core.Configure(parseConfig(t, `-- lsf.conf --
LSF_STRIP_DOMAIN=.lab.example
-- lsb.hosts --
Begin HostGroup
GROUP_NAME GROUP_MEMBER
news (n* ~n2)
rest (all ~news)
End HostGroup
`))
	for asked, want := range map[model.HostName]model.HostName{
		"n1.LAB.example": "n1", "old": "old.lab.example", "n1.other": "n1.other",
	} {
		if got := w.core.Issue(model.Credential{Host: asked}).Host; got != want {
			t.Errorf("a token for %s is for %s", asked, got)
		}
	}
	must(0, w.join(model.Host{Name: "n1"}))
	must(0, w.join(model.Host{Name: "n2"}))
	for word, want := range map[model.HostName][]model.HostName{
		"n1.lab.example": {"n1"}, "old": {"old.lab.example"}, "news": {"n1"}, "rest": {"n2", "old.lab.example"},
		"n3": nil,
	} {
		if got, isKnown := w.core.Query().HostsNamed(word); !slices.Equal(got, want) || isKnown != (want != nil) {
			t.Errorf("%s stands for %v (%v)", word, got, isKnown)
		}
	}
}
