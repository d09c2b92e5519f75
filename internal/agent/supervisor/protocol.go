// Package supervisor runs a host's jobs, in a process that outlives the agent.
//
// It journals each run before it forks, is the parent of every job, and keeps
// each result on disk until told that the master has it. The agent starts it
// when there is none, and it leaves when it has neither an agent nor a job.
//
// The two speak gob over a private socket, which lets neighbouring versions add
// fields: a hello, a welcome, and then instructions one way and updates the other.
package supervisor

import (
	"fmt"
	"time"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/launch"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// protocol is the version of this conversation. An upgraded agent finds the
// supervisor of the release before still running its jobs, and must speak as it does.
const (
	protocol       = 1
	oldestProtocol = 1
)

// An agent that has asked for news and heard nothing for silenceLimit leaves the
// cluster, or its host would take jobs that never start.
const (
	heartbeat    = 3 * time.Second
	silenceLimit = 5 * heartbeat
)

// Site is what jobs are told of their host.
type Site = launch.Site

func checkProtocol(peer, release string, version int) error {
	if version < oldestProtocol || version > protocol+1 {
		return fmt.Errorf("the %s is Scoria %q (protocol %d), which Scoria %q (protocol %d) cannot speak to; "+
			"let this host's jobs end, or upgrade one release at a time", peer, release, version, model.Release,
			protocol)
	}
	return nil
}
