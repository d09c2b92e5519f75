package convert

import (
	"github.com/scoria-sched/scoria/api"
)

// States has that of each model.Phase.
var States = [...]api.State{
	"", api.Pending, api.Held, api.Running, api.Suspended, api.Paused, api.Unknown, api.Done, api.Exited,
}
