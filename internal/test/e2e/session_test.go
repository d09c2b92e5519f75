package e2e_test

import "testing"

// The leader of a session can begin no other. Setsid then forks, and the job would end before its work.
func TestAJobsProgramMayBeginASession(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.start("up", "", "up")
	s.output(`set -e
		setsid=$(command -v setsid)
		printf '#!/bin/sh\nexit 7\n' >work; chmod +x work
		bsub -K $setsid ./work || echo $? >statuses
		printf '#!%s ./work\n' $setsid | bsub -K || echo $? >>statuses; touch statuses`)
	if got := s.output("cat statuses"); got != "7\n7\n" {
		t.Errorf("the jobs exited with %q", got)
	}
}
