package web

import (
	"reflect"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/scoria-sched/scoria/api"
)

// enums has the schema of each type of the API that has constants, which reflection cannot see. A
// test holds it to their source.
var enums = map[reflect.Type]*openapi3.Schema{
	reflect.TypeFor[api.State](): enum(api.Pending, api.Held, api.Running, api.Suspended, api.Paused,
		api.Unknown, api.Done, api.Exited),
	reflect.TypeFor[api.JobAction](): enum(api.Kill, api.Stop, api.Resume, api.Signal, api.Remove, api.Finish,
		api.Requeue),
	reflect.TypeFor[api.SwitchAction](): enum(api.Open, api.Close, api.Activate, api.Inactivate, api.Forget),
	reflect.TypeFor[api.ChangeAction](): enum(api.Create, api.Set, api.Add, api.Unset, api.Delete),
	reflect.TypeFor[api.Interaction]():  enum(api.ByPipes, api.ByTerminal),
	reflect.TypeFor[api.InstanceState](): enum(api.NotLaunched, api.Launching, api.InService, api.Draining,
		api.Terminating),
	reflect.TypeFor[api.HostCondition](): enum(api.HostOpen, api.HostClosed, api.HostAway, api.HostLaunching,
		api.HostNotLaunched),
	reflect.TypeFor[api.Dimension](): enum(api.Dimensions()...),
	reflect.TypeFor[api.Role]():      enum(api.Leader, api.Follower, api.Joining, api.Unreachable),
	reflect.TypeFor[api.Milestone](): enum(api.Dispatched, api.Finished),
	reflect.TypeFor[api.Party]():     enum(api.ToTasks, api.ToCommand, api.ToOutput, api.ToTail),
	reflect.TypeFor[api.Outlook](): enum(api.OutlookExpected, api.OutlookLater, api.OutlookUnknown, api.OutlookNever,
		api.OutlookNone),
	reflect.TypeFor[api.Basis](): openEnum(api.ByEstimate, api.ByArray, api.ByLikeJobs, api.ByApplication, api.ByLimit),
	reflect.TypeFor[api.EventKind](): enum(
		api.EventSubmitted, api.EventHeld, api.EventReleased, api.EventModified, api.EventSwitched, api.EventDispatched,
		api.EventCommented,
		api.EventStarted,
		api.EventSuspended, api.EventPaused, api.EventResumed, api.EventUnknown, api.EventDoomed, api.EventRequeued,
		api.EventEnded,
	),
	reflect.TypeFor[api.EndReason](): openEnum(
		api.KilledByOwner, api.KilledByAdmin, api.RunLimitReached, api.MemoryLimitReached, api.CPULimitReached,
		api.ProcessLimitReached,
		api.DeadlineReached, api.ForcedByOwner, api.ForcedByAdmin, api.RequeuedByOwner, api.RequeuedByAdmin,
		api.Preempted, api.WindowClosed,
		api.RequeuedByPreemption, api.RequeuedByExitCode, api.PreExecFailed, api.DeclaredDone, api.LaunchFailed,
		api.Lost, api.HostRebooted,
		api.HostSilent, api.HostReclaimed, api.HostTakenAway, api.Orphaned,
	),
	reflect.TypeFor[api.Code](): openEnum(
		api.BadRequest, api.Forbidden, api.NoSuchRoute, api.WrongMethod, api.LimitExceeded, api.NoSuchQueue,
		api.NoSuchHost, api.NoSuchGroup,
		api.NoSuchJob, api.NoSuchResource, api.NoSuchReservation, api.AlreadyExists, api.ResourceInUse,
		api.BadRequirement, api.QueueClosed,
		api.NoShare, api.BadPriority, api.BadDependency, api.AlreadyFinished, api.NotStarted, api.AlreadyStarted,
		api.NoSuchApplication, api.NoSuchServiceClass, api.NoSuchGuaranteePool, api.NoSuchJobGroup,
		api.NotSuspended, api.HostInUse, api.HostUnavailable, api.TooManyRequests, api.DiskFull, api.Internal,
		api.Unauthenticated, api.NoSuchToken,
		api.CursorGone, api.NoSuchMember, api.MemberNeeded, api.Unavailable, api.NoDaemon,
	),
}

// parameterEnums has the types of the parameters of those names that are text.
var parameterEnums = map[string]reflect.Type{
	"state": reflect.TypeFor[api.State](), "until": reflect.TypeFor[api.Milestone](),
	"to": reflect.TypeFor[api.Party](), "by": reflect.TypeFor[api.Dimension](),
}

func enum[T ~string](values ...T) *openapi3.Schema {
	schema := openapi3.NewStringSchema()
	for _, value := range values {
		schema.Enum = append(schema.Enum, value)
	}
	return schema
}

// openEnum is for a list that may grow, which a generated client must not take for whole.
func openEnum[T ~string](values ...T) *openapi3.Schema {
	return &openapi3.Schema{Type: &openapi3.Types{"string"}, Extensions: map[string]any{"x-extensible-enum": values}}
}
