package autoscale

import (
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// SoftState says when plans are made, and how fast machines come.
type SoftState struct {
	// BootTimes has how long each pool's latest machine took to join, if one has since this process began.
	BootTimes map[model.PoolID]time.Duration

	awakeSince, plannedAt, planAt model.Time
	upToDate                      bool
}

// SoftState returns a copy.
func (s *Scaler) SoftState() SoftState {
	state := SoftState{
		BootTimes:  map[model.PoolID]time.Duration{},
		awakeSince: s.awakeSince, plannedAt: s.plannedAt, planAt: s.planAt, upToDate: s.seen == s.changes(),
	}
	for _, p := range s.pools {
		if p.bootTime != 0 {
			state.BootTimes[p.PoolID] = p.bootTime
		}
	}
	return state
}

// Restore is for a Scaler that has been rebuilt from a checkpoint of the same moment, as all other parts have.
func (s *Scaler) Restore(state SoftState) {
	s.awakeSince = state.awakeSince
	s.plannedAt = state.plannedAt
	s.planAt = state.planAt
	if state.upToDate {
		s.seen = s.changes()
	}
}
