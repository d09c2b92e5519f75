package autoscale

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Providers returns those of all pools and instances.
func (s *Scaler) Providers() map[model.ProviderKey]model.Provider {
	all := map[model.ProviderKey]model.Provider{}
	for _, p := range s.pools {
		all[p.Provider.Key()] = p.Provider
	}
	for _, i := range s.instances.Scan {
		all[i.providerKey] = i.Provider
	}
	return all
}

// Instances returns all, the oldest first.
func (s *Scaler) Instances() (all []model.Instance) {
	for _, i := range s.instances.Scan {
		all = append(all, i.Instance)
	}
	return all
}

// Operations returns a provider's instances that are to be launched, each in its Batch, or terminated.
// The oldest come first.
func (s *Scaler) Operations(provider model.ProviderKey) (due []model.Instance) {
	for _, i := range s.instances.Scan {
		if i.providerKey == provider && (i.Batch != 0 || i.State == model.Terminating) {
			due = append(due, i.Instance)
		}
	}
	return due
}

// Launched takes in the results for a whole batch.
func (s *Scaler) Launched(results []model.LaunchResult) {
	var failed []*instance
	var failure model.LaunchResult
	for _, r := range results {
		switch i, live := s.instances.Get(r.ID); {
		case !live:
		case r.Throttled && !i.Joined:
			s.noteFailure(i, "its provider has too many requests")
			s.end(i)
		case r.Error != "" && !i.Joined:
			failed = append(failed, i)
			failure = r
		default:
			s.change(i, func(next *model.Instance) {
				next.Batch = 0
				next.Machine = r.Machine
			})
			if state := i.pool.state; i.Spot {
				state.ShortSince = 0
				s.setState(i.pool, state)
			}
		}
	}
	if len(failed) == 0 {
		return
	}
	first := failed[0]
	why := fmt.Sprintf("cannot launch %s: %s", describeMarket(first.Market()), failure.Error)
	state := s.rulesOf(first.pool).failed(first.Market(), why)
	if first.Spot && failure.NoCapacity && state.ShortSince == 0 {
		state.ShortSince = s.Now
	}
	s.setState(first.pool, state)
	for _, i := range failed {
		s.noteFailure(i, why)
		s.end(i)
	}
}

func (s *Scaler) noteFailure(i *instance, why string) {
	s.core.Hosts.NoteMachine(hosts.Event{Kind: hosts.FailedLaunch, Host: i.Host(), Origin: i.origin(), Detail: why})
}

func describeMarket(m model.Market) string {
	words := []string{m.Type}
	if m.Spot {
		words = []string{"spot", m.Type}
	}
	if m.Zone != "" {
		words = append(words, "in", string(m.Zone))
	}
	return strings.Join(words, " ")
}

// Terminated takes a provider's word that instances are gone.
func (s *Scaler) Terminated(ids []model.InstanceID) {
	for _, id := range ids {
		if i, live := s.instances.Get(id); live && i.State == model.Terminating {
			s.end(i)
		}
	}
}

// Listed takes in all of a provider's machines, each with the time at which it is to be reclaimed, or zero.
// The list must have been made after the provider's last launch. It returns those of them that are strays.
func (s *Scaler) Listed(
	provider model.ProviderKey, machines map[model.InstanceID]model.Time,
) map[model.InstanceID]bool {
	strays := map[model.InstanceID]bool{}
	for id := range machines {
		if _, known := s.instances.Get(id); !known {
			strays[id] = true
		}
	}
	for _, i := range s.instances.Values() {
		switch reclaimAt, found := machines[i.ID]; {
		case i.providerKey != provider || i.State == model.Terminating:
		case reclaimAt != 0:
			s.reclaim(i, reclaimAt)
		case !found && s.shouldBeListed(i):
			if i.Spot && i.Joined && i.ReclaimAt == 0 {
				s.setState(i.pool, s.rulesOf(i.pool).reclaimed(i.Market()))
			} else if !i.Joined {
				s.blameMarket(i, "has gone without joining")
			}
			s.terminate(i, model.Vanished)
		}
	}
	return strays
}

// shouldBeListed lets a list lag behind launches, and believes no list against an agent that is there or may be about
// to return.
func (s *Scaler) shouldBeListed(i *instance) bool {
	const lag = 4 // polls
	if i.Joined {
		return !i.host.IsConnected() && !s.core.Hosts.IsReconnecting(i.host)
	}
	return i.Batch == 0 && s.Now.Sub(i.Since) > lag*i.Provider.PollEvery
}

func (s *Scaler) blameMarket(i *instance, what string) {
	s.noteFailure(i, "it "+what)
	why := fmt.Sprintf("%s (%s) %s", i.host.Name, describeMarket(i.Market()), what)
	s.setState(i.pool, s.rulesOf(i.pool).failed(i.Market(), why))
}

// ProviderFailed notes an error for the pools that use a provider, or have machines of it.
func (s *Scaler) ProviderFailed(provider model.ProviderKey, why string) {
	const repeatAfter = time.Minute
	isTheirs := func(i *instance) bool { return i.providerKey == provider }
	for _, p := range s.pools {
		if p.Provider.Key() != provider && !slices.ContainsFunc(p.instances.Values(), isTheirs) {
			continue
		}
		p.unansweredAt = s.Now
		s.news++
		if state := p.state; state.Error != why || s.Now.Sub(state.ErrorAt) > repeatAfter {
			state.Error = why
			state.ErrorAt = s.Now
			s.setState(p, state)
		}
	}
}

// Retry has pools try again at once where they have failed, or given up.
func (s *Scaler) Retry() {
	clear(s.typeBackoffs)
	clear(s.shardBackoffs)
	s.news++
	for _, p := range s.pools {
		s.setState(p, s.rulesOf(p).forgiven())
	}
}
