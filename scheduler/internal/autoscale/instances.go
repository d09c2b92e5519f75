package autoscale

import (
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func (s *Scaler) change(i *instance, change func(*model.Instance)) {
	next := i.Instance
	change(&next)
	if next.State != i.State {
		next.Since = s.Now
	}
	s.Record(model.InstanceSet{Instance: next})
}

func (s *Scaler) moveTo(i *instance, state model.InstanceState, cause model.Cause) {
	s.change(i, func(next *model.Instance) {
		next.State = state
		next.Cause = cause
	})
}

// Enrol gives an instance its host's credential, on the strength of its LaunchCredential, or refuses.
func (s *Scaler) Enrol(id model.InstanceID, serial model.Serial) (model.Credential, error) {
	i, live := s.instances.Get(id)
	if !live || i.State == model.Terminating {
		return model.Credential{}, api.Errorf(api.Forbidden, "The token's host has been retired")
	}
	switch earlier, repeated := s.core.Keyring.Find(i.host.Name, serial); {
	case repeated && i.Serial == serial:
		return earlier, nil
	case i.Serial != "":
		return model.Credential{}, api.Errorf(api.Forbidden, "The token has been used, and is good only once")
	case s.current(i.host) != i:
		return model.Credential{}, api.Errorf(api.HostInUse,
			"The machine that this one replaces as <%s> has not gone yet", i.host.Name)
	}
	s.change(i, func(next *model.Instance) { next.Serial = serial })
	return s.core.Keyring.Issue(model.Credential{Serial: serial, Host: i.host.Name}), nil
}

// Admit lets an agent join as a pool's host, if that is expecting one.
func (s *Scaler) Admit(h *hosts.Host) error {
	i := s.current(h)
	if i == nil || i.Serial == "" || i.State == model.Terminating {
		return api.Errorf(api.Forbidden, "%s is a pool's host, and has no machine that is to join", h.Name)
	}
	if !i.Joined {
		i.pool.bootTime = s.Now.Sub(i.Since)
		s.change(i, func(next *model.Instance) {
			next.Joined = true
			next.State = model.InService
		})
	}
	return nil
}

func (s *Scaler) drain(i *instance, cause model.Cause) {
	if i.Cause != cause {
		s.moveTo(i, model.Draining, cause)
	}
}

// terminate has the provider end an instance, and its agent kill what runs there.
func (s *Scaler) terminate(i *instance, cause model.Cause) {
	if i.State == model.Terminating {
		return
	}
	batch := i.Batch
	s.change(i, terminating(cause))
	if i.Joined {
		s.core.Runs.Evict(i.host)
	}
	if batch == 0 {
		return
	}
	// A launch can be repeated only as it was.
	for _, other := range i.pool.instances.Values() {
		switch {
		case other.Batch != batch:
		case other.Joined:
			s.change(other, func(next *model.Instance) { next.Batch = 0 })
		default:
			s.change(other, terminating(model.Abandoned))
		}
	}
}

func terminating(cause model.Cause) func(*model.Instance) {
	return func(next *model.Instance) {
		next.State = model.Terminating
		next.Cause = cause
		next.Batch = 0
	}
}

// end is for an instance that is known to be gone.
func (s *Scaler) end(i *instance) {
	h := i.host
	if i.Joined {
		s.core.Runs.Lose(h, i.Cause)
	}
	if i.Serial != "" {
		s.core.Keyring.Revoke(h.Name)
	}
	if i.Joined && h.IsConnected() {
		s.core.Hosts.Disconnect(h, "its machine is gone")
	}
	wasCurrent := s.current(h) == i
	s.Record(model.InstanceEnded{Instance: i.Instance})
	if next := s.current(h); wasCurrent && next != nil {
		s.change(next, func(next *model.Instance) { next.Since = s.Now }) // only now can it join
	}
	if s.core.Hosts.Get(h.Name) == nil {
		s.core.Resources.DropOrphanedMaintenance()
	}
}

// WriteOff ends a host's instances that are terminating, without waiting for their provider, or refuses.
func (s *Scaler) WriteOff(h *hosts.Host) error {
	stuck := slices.DeleteFunc(slices.Clone(s.onHost[h]), func(i *instance) bool {
		return i.State != model.Terminating
	})
	if len(stuck) == 0 {
		return api.Errorf(api.HostInUse, `%s: The host is a pool's; change lsb.pools, `+
			`or have it replaced with "scoria host reclaim %[1]s"`, h.Name)
	}
	for _, i := range stuck {
		s.end(i)
	}
	return nil
}

// Reclaim takes notice that a pool's host is about to be taken away, or refuses.
func (s *Scaler) Reclaim(name model.HostName, in time.Duration) (MemberView, error) {
	h := s.core.Hosts.Get(s.core.Hosts.NameOf(name))
	switch {
	case h == nil:
		return MemberView{}, s.core.Hosts.NoSuchHost(name)
	case h.Pool == nil:
		return MemberView{}, api.Errorf(api.BadRequest,
			`%s: The host is in no pool; close it with "scoria host drain %[1]s"`, name)
	case s.current(h) == nil:
		return MemberView{}, api.Errorf(api.BadRequest, "%s: The host has not been launched", name)
	}
	s.reclaim(s.current(h), s.Now.Add(in))
	return *s.Member(h), nil
}

func (s *Scaler) reclaim(i *instance, at model.Time) {
	earlier := i.ReclaimAt
	if i.State == model.Terminating || earlier != 0 && earlier <= at {
		return
	}
	s.change(i, func(next *model.Instance) {
		next.State = model.Draining
		next.Cause = model.Reclaimed
		next.ReclaimAt = at
	})
	if earlier != 0 {
		return
	}
	s.setState(i.pool, s.rulesOf(i.pool).reclaimed(i.Market()))
	if i.Joined {
		s.core.Runs.Warn(i.host, i.pool.ReclaimSignal)
	} else {
		s.terminate(i, model.Reclaimed)
	}
}
