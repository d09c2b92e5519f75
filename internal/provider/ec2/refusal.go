package ec2

import (
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/scoria-sched/scoria/internal/provider"
)

// Codes from the EC2 API reference.
const (
	noSuchInstance    = "InvalidInstanceID.NotFound"
	malformedInstance = "InvalidInstanceID.Malformed"
	tokenReused       = "IdempotentParameterMismatch"
)

// lacksCapacity reports whether another type, zone or market might succeed.
func lacksCapacity(code string) bool {
	return slices.Contains([]string{
		"InsufficientInstanceCapacity", "InsufficientCapacity", "InsufficientHostCapacity",
		"InsufficientReservedInstanceCapacity",
		"InsufficientVolumeCapacity", "InsufficientFreeAddressesInSubnet", "UnfulfillableCapacity",
		"ReservationCapacityExceeded",
		"SpotMaxPriceTooLow", "Unsupported", "InstanceLimitExceeded", "VcpuLimitExceeded",
		"MaxSpotInstanceCountExceeded",
	}, code)
}

func isThrottling(code string) bool {
	_, throttling := retry.DefaultThrottleErrorCodes[code]
	return throttling
}

func isServerFault(code string) bool {
	return slices.Contains([]string{
		"InternalError", "InternalFailure", "ServerInternal", "ServiceUnavailable", "Unavailable",
	}, code)
}

// refusal is a failure that is certain to have changed nothing. After any other, the outcome is unknown.
type refusal struct {
	reason     string
	noCapacity bool
	throttled  bool
}

// weight orders refusals. A mistake matters most, since it does not pass. Throttling comes before a lack of
// capacity, since the subnets that it kept EC2 from trying may have some.
func (r *refusal) weight() int {
	switch {
	case r.noCapacity:
		return 0
	case r.throttled:
		return 1
	}
	return 2
}

func (r *refusal) Error() string { return r.reason }

func refuse(reason string) error { return &refusal{reason: reason} }

func refusalOf(code, message string) *refusal {
	return &refusal{reason: code + ": " + message, noCapacity: lacksCapacity(code), throttled: isThrottling(code)}
}

// refusalIn returns the refusal that err amounts to, or nil.
func refusalIn(err error) *refusal {
	if own, ok := errors.AsType[*refusal](err); ok {
		return own
	}
	answer, answered := errors.AsType[smithy.APIError](err)
	response, responded := errors.AsType[*smithyhttp.ResponseError](err)
	if !answered || !responded {
		return nil
	}
	code := answer.ErrorCode()
	// UnknownError is the SDK's word for an answer that is not EC2's, such as a proxy's.
	passing := isThrottling(code) ||
		slices.Contains([]string{"RequestExpired", "RequestTimeout", "ConcurrentTagAccess", "UnknownError"}, code)
	if lacksCapacity(code) || response.HTTPStatusCode()/100 == 4 && !passing {
		return refusalOf(code, answer.ErrorMessage())
	}
	return nil
}

// inDoubt keeps err's text and drops its certainty, for a refusal that follows a change.
func inDoubt(err error) error { return errors.New(err.Error()) }

func codeOf(err error) string {
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return answer.ErrorCode()
	}
	return ""
}

func (r *refusal) of(host provider.Host) provider.Host {
	return provider.Host{ID: host.ID, Error: oneLine(r.reason), NoCapacity: r.noCapacity, Throttled: r.throttled}
}

func (r *refusal) ofAll(hosts []provider.Host) (replies []provider.Host) {
	for _, host := range hosts {
		replies = append(replies, r.of(host))
	}
	return replies
}
