package auth_test

import (
	"testing"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/internal/auth"
	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func newKeyring() *auth.Keyring {
	ctx := &base.Context{Now: 1}
	k := auth.NewKeyring(ctx)
	ctx.Record = k.Apply
	return k
}

func TestARangesTokenEnrolsEachHostOnceEvenAfterACheckpoint(t *testing.T) {
	k := newKeyring()
	rack := k.Issue(model.Credential{Host: "n[1-9]", Serial: "rack"})
	first, err := k.Enrol(rack, auth.Applicant{Name: "n1", Serial: "a"})
	if again, againErr := k.Enrol(rack, auth.Applicant{Name: "n1", Serial: "a"}); err != nil || againErr != nil ||
		again != first {
		t.Fatalf("%v (%v), and then %v (%v)", first, err, again, againErr)
	}
	if _, err := k.Enrol(rack, auth.Applicant{Name: "n1", Serial: "b"}); api.CodeOf(err) != api.Forbidden {
		t.Errorf("a second machine gets %v", err)
	}
	k.Now++
	k.Revoke("n1")

	restored := newKeyring()
	k.Checkpoint(restored.Apply)
	if _, err := restored.Enrol(rack, auth.Applicant{Name: "n1", Serial: "b"}); api.CodeOf(err) != api.Forbidden {
		t.Errorf("a revoked host gets %v", err)
	}
	if _, err := restored.Enrol(rack, auth.Applicant{Name: "n2", Serial: "c"}); err != nil {
		t.Error(err)
	}
}

func TestExpiredTokensMakeRoomForNewOnes(t *testing.T) {
	k := newKeyring()
	issued := 0
	for ; issued < 200; issued++ {
		if _, err := k.IssueUserToken(model.UserToken{User: "ana", Digest: model.Digest{byte(issued)}},
			time.Hour); err != nil {
			break
		}
	}
	k.Now = k.Now.Add(time.Hour)
	if _, err := k.IssueUserToken(model.UserToken{User: "ana"}, time.Hour); issued != 100 || err != nil ||
		len(k.UserTokens()) != 1 {
		t.Errorf("%d were issued, %d are left, and the next gives %v", issued, len(k.UserTokens()), err)
	}
}
