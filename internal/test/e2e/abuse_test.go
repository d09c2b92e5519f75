package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/scoria-sched/scoria/bench/abuse"
)

// The benchmark itself fails on any wrong answer. What each case costs is asserted, in counts, beside the code.
func TestEachAbuseIsDealtWithAsTheManualSays(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("it needs root")
	}
	for name, want := range map[string]string{
		"chain": "accepted", "empty-jobs": "refused", "sparse-pack": "refused after 0", "scattered": "refused after 7",
		"waits": "all answered", "scripts": "accepted", "bsub-k": "500 waits answered", "amounts": "accepted",
		"labels": "accepted", "linked": "accepted", "fan-in": "accepted", "environments": "accepted",
		"ids": "accepted", "reorder": "accepted", "history": "", "stalled": "",
		"rerun": "accepted", "host-names": "refused", "long-names": "6 MB listed",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			must(0, os.Chmod(s.dir, 0o755)) // for its users
			// The site's own getent does not know them.
			s.output("scoria=$(command -v scoria); PATH=/usr/bin:/bin TMPDIR=$WORK $scoria bench abuse --scale 0.01 " +
				"--json result --only " + name)
			var result abuse.Result
			must(0, json.Unmarshal([]byte(s.output("cat result")), &result))
			got := result[0].Larger
			if want != "" && got.Outcome != want || got.CPU <= 0 || got.Memory == 0 || got.Bystander.Count == 0 {
				t.Errorf("got %+v, want %q", got, want)
			}
			var stored int
			_, err := fmt.Sscanf(got.Outcome, "%d MB on disk", &stored)
			if name == "history" && (err != nil || stored > 50) {
				t.Errorf("ten arrays have left %s", got.Outcome)
			}
			if left := s.glob("scoria-abuse-*"); len(left) > 0 {
				t.Errorf("it left %v behind", left)
			}
		})
	}
}
