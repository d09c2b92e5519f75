package scheduler

import (
	"time"

	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// These are the requests that a part takes directly, and describes. They leave out how it applies events, so that
// nothing outside the core can change its state but by way of the log.

// Resources is of the part resources.
type Resources interface {
	CheckRequest(model.Request) error
	CreateConsumable(model.Consumable) error
	SetConsumable(name model.ResourceName, total model.Amount) error
	AddToConsumable(model.ResourceName, model.Amount) error
	RemoveConsumable(model.ResourceName) error
	Polled(model.PollResult)
	AddLabel(name model.ResourceName, exclusive bool) error
	LabelHosts(name model.ResourceName, hosts []model.HostName, has bool) error
	RemoveLabel(model.ResourceName) error
	Reserve(model.NewReservation) (model.ReservationName, error)
	Unreserve(model.ReservationName) error
}

// JobGroups is of the part groups.
type JobGroups interface {
	Add(model.Actor, model.JobGroup) error
	Limit(model.Actor, model.JobGroup) error
	Delete(model.Actor, model.JobGroupPath) error
	DeleteIfEmpty(model.Actor, model.JobGroupPath) (deleted bool)
	Regroup(budget int) (more bool)
	Page(after model.JobGroupPath, most int) []model.JobGroup
	From(path model.JobGroupPath, most int) []model.JobGroup
}

// Pools is of the part autoscale.
type Pools interface {
	Providers() map[model.ProviderKey]model.Provider
	Instances() []model.Instance
	Operations(model.ProviderKey) []model.Instance
	Launched([]model.LaunchResult)
	Terminated([]model.InstanceID)
	Listed(model.ProviderKey, map[model.InstanceID]model.Time) (strays map[model.InstanceID]bool)
	ProviderFailed(provider model.ProviderKey, why string)
	Reclaim(name model.HostName, in time.Duration) (query.MemberView, error)
	Retry()
}

// Keyring is of the part auth.
type Keyring interface {
	Credentials() []model.Credential
	UserTokens() []model.UserToken
	IssueUserToken(token model.UserToken, life time.Duration) (model.UserToken, error)
	RevokeUserTokens(chosen func(model.UserToken) bool) []model.UserToken
}

// Dependencies is of the part deps.
type Dependencies interface {
	Await(e *depend.Expression, lookup depend.Lookup, answer func(met bool)) (stop func(), err error)
	RecallNames(user model.UserName, jobs []depend.Named, last bool)
	LiveNames(user model.UserName, after model.JobID, most int) []depend.Named
}
