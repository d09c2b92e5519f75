package supervisor

import (
	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/launch"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// mostTails keeps one user's from piling up on a file server that hangs.
const mostTails = 4

// tail is called with the supervisor locked. Whoever has asked gives up if nothing comes of it.
func (s *supervisor) tail(id model.RunID, files model.OutputFiles) {
	if s.tailing[files.User] >= mostTails {
		return
	}
	s.tailing[files.User]++
	site := s.site
	go func() {
		defer s.locked(func() { s.tailing[files.User]-- })
		user, failed := s.lookUp(files.User, files.UnixGroup)
		var err error
		if failed != nil {
			err = failed.cause
		} else {
			err = launch.Tail(id, files, user, site)
		}
		if err != nil {
			s.log.Warn("showing the end of a job's output", "run", id, "error", err)
		}
	}()
}
