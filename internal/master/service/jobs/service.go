// Package jobs submits, changes, controls, reruns and waits for jobs, and connects their users to them.
// It owns the callers who wait: for a job to change, or for the other end of a channel.
//
// Each option of a job is one row in options.go.
package jobs

import (
	"golang.org/x/sync/singleflight"

	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/cluster"
	"github.com/scoria-sched/scoria/internal/master/service/forecasts"
	"github.com/scoria-sched/scoria/internal/master/service/listing"
)

// Service answers the calls that act on jobs.
type Service struct {
	core      *service.Core
	cluster   *cluster.Service
	listing   *listing.Service
	forecasts *forecasts.Service
	watchers  watchers
	channels  channels
	rerunning rerunning
	bases     recentBases
	// recalls are of the names of finished jobs, by user.
	recalls singleflight.Group
}

// New returns the service for one term.
func New(
	core *service.Core, cluster *cluster.Service, listing *listing.Service, forecasts *forecasts.Service,
) *Service {
	return &Service{core: core, cluster: cluster, listing: listing, forecasts: forecasts, bases: newRecentBases()}
}
