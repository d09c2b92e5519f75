package supervisor

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/launch"
	"github.com/scoria-sched/scoria/internal/sys/nss"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// lookUp returns whom a job runs as. With no group, that is the user's usual one.
func (s *supervisor) lookUp(name model.UserName, group model.UnixGroup) (launch.User, *failure) {
	account, err := s.users.Account(string(name))
	if os.Geteuid() != 0 {
		return s.lookUpOwn(name, group, account)
	} else if err != nil {
		return launch.User{}, &failure{reason: model.UserUnknown, cause: err}
	}
	gid, failed := s.groupID(group, account.GID)
	if failed != nil {
		return launch.User{}, failed
	}
	if !account.IsIn(gid) {
		// The user may have joined since the account was cached.
		if account, err = new(nss.Resolver).Account(string(name)); err != nil {
			return launch.User{}, &failure{reason: model.UserUnknown, cause: err}
		}
	}
	if !account.IsIn(gid) {
		return launch.User{},
			wrongGroup("it was submitted under the group %s, to which %s does not belong on this host", group, name)
	}
	credential := &syscall.Credential{Uid: account.UID, Gid: gid, Groups: account.Groups}
	return launch.User{Home: account.Home, Credential: credential}, nil
}

// lookUpOwn is for a supervisor that can change neither its user nor its group. That user needs no entry in the
// directory, as in many containers, so the account may be zero.
func (s *supervisor) lookUpOwn(
	name model.UserName, group model.UnixGroup, account nss.Account,
) (launch.User, *failure) {
	if own, err := s.users.Name(uint32(os.Geteuid())); err != nil || own != string(name) {
		cause := fmt.Errorf("this host's agent is not root's, and cannot run jobs of %s", name)
		return launch.User{}, &failure{reason: model.UserUnknown, cause: errors.Join(cause, err)}
	}
	usual := account.GID
	if account.Groups == nil {
		usual = uint32(os.Getegid())
	}
	gid, failed := s.groupID(group, usual)
	if failed == nil && int(gid) != os.Getegid() {
		failed = wrongGroup(
			"it was submitted under the group %s, and this host's agent, which is not root's, runs under %d",
			cmp.Or(string(group), fmt.Sprint(gid)), os.Getegid())
	}
	return launch.User{Home: cmp.Or(account.Home, os.Getenv("HOME"))}, failed
}

func (s *supervisor) groupID(group model.UnixGroup, usual uint32) (uint32, *failure) {
	if group == "" {
		return usual, nil
	}
	switch gid, err := s.users.GroupID(string(group)); {
	case errors.Is(err, nss.ErrNotFound):
		return 0, wrongGroup("it was submitted under the group %s, which this host does not know", group)
	case err != nil:
		return 0, &failure{reason: model.UserUnknown, cause: err}
	default:
		return gid, nil
	}
}

func wrongGroup(format string, args ...any) *failure {
	return &failure{reason: model.LaunchFailed, cause: fmt.Errorf(format, args...), blameless: true}
}
