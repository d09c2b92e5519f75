package e2e_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/scoria-sched/scoria/bench/limits"
)

func TestTheBarePipelineCarriesWholeMessagesForEveryHost(t *testing.T) {
	t.Parallel()
	const hosts = 5
	s := newSite(t)
	s.output("TMPDIR=$WORK scoria bench limits --hosts 5 --duration 20ms --per-message 1,7 --json result")
	var result limits.Result
	must(0, json.Unmarshal([]byte(s.output("cat result")), &result))
	if result.Hosts != hosts || len(result.Pipeline) != 2 || result.Spawn.Jobs == 0 {
		t.Fatalf("got %+v", result)
	}
	for i, perMessage := range []int64{1, 7} {
		if rate := result.Pipeline[i]; int64(rate.PerMessage) != perMessage || rate.Jobs < hosts*perMessage ||
			rate.Jobs%perMessage != 0 {
			t.Errorf("at %d a message: %+v", perMessage, rate)
		}
	}
	if left := s.glob("scoria-limits-*"); len(left) > 0 {
		t.Errorf("%v is left behind", left)
	}
	if r := s.run("", "scoria bench limits --per-message 1,0"); r.status != 1 ||
		!strings.Contains(r.stderr, "cannot have 0 jobs") {
		t.Errorf("got %+v", r)
	}
}
