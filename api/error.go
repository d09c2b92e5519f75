package api

import (
	"errors"
	"fmt"
)

// Code names the cause of an Error. Later versions may add more.
type Code string

// The causes.
const (
	BadRequest        Code = "bad_request"
	Forbidden         Code = "forbidden"
	NoSuchRoute       Code = "no_such_route"
	WrongMethod       Code = "wrong_method"
	LimitExceeded     Code = "limit_exceeded"
	NoSuchQueue       Code = "no_such_queue"
	NoSuchHost        Code = "no_such_host"
	NoSuchGroup       Code = "no_such_group"
	NoSuchJob         Code = "no_such_job"
	NoSuchResource    Code = "no_such_resource"
	NoSuchReservation Code = "no_such_reservation"
	AlreadyExists     Code = "already_exists"
	ResourceInUse     Code = "resource_in_use"
	BadRequirement    Code = "bad_requirement"
	QueueClosed       Code = "queue_closed"
	NoShare           Code = "no_share"
	BadPriority       Code = "bad_priority"
	BadDependency     Code = "bad_dependency"
	AlreadyFinished   Code = "already_finished"
	NotStarted        Code = "not_started"
	AlreadyStarted    Code = "already_started"
	NoSuchApplication Code = "no_such_application"
	NotSuspended      Code = "not_suspended"
	HostInUse         Code = "host_in_use"
	HostUnavailable   Code = "host_unavailable"
	TooManyRequests   Code = "too_many_requests"
	DiskFull          Code = "disk_full"
	Internal          Code = "internal"
	Unauthenticated   Code = "unauthenticated"
	NoSuchToken       Code = "no_such_token"
	CursorGone        Code = "cursor_gone"
	NoSuchMember      Code = "no_such_member"
	MemberNeeded      Code = "member_needed"

	NoSuchJobGroup      Code = "no_such_job_group"
	NoSuchServiceClass  Code = "no_such_service_class"
	NoSuchGuaranteePool Code = "no_such_guarantee_pool"

	// Unavailable means that the master is overloaded, stopping or out of reach.
	// The request may or may not have had its effect, and may be tried again.
	Unavailable Code = "unavailable"
	// NoDaemon means that nothing on this host answered, so nothing was sent.
	NoDaemon Code = "no_daemon"
)

// Error is a refusal or a failure, and the body of any response but a 200.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Position says which job of a Submission was refused, from 1.
	Position int `json:"position,omitempty"`
	// Field is the one of a job's that could not be read, if the fault is in one.
	Field Field `json:"field,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an Error with a formatted message.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// CodeOf returns the code of the Error in err's chain, or "" if there is none.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return ""
}
