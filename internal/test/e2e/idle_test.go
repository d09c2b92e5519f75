package e2e_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/scoria-sched/scoria/bench/storm"
)

func TestIdleHostsAreMeasuredAndLeaveNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.output("TMPDIR=$WORK scoria bench idle --hosts 5 --duration 1s --json result")
	var result storm.IdleResult
	must(0, json.Unmarshal([]byte(s.output("cat result")), &result))
	if result.Hosts != 5 || result.Total == 0 {
		t.Errorf("got %+v", result)
	}
	if left := s.glob("scoria-idle-*"); len(left) > 0 {
		t.Errorf("%v is left behind", left)
	}
	if r := s.run("", "scoria bench idle --hosts 0"); r.status != 1 || !strings.Contains(r.stderr, "must be positive") {
		t.Errorf("got %+v", r)
	}
}
