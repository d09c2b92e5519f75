package scheduler

import (
	"fmt"
	"math"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// record makes an event happen.
func (c *Cluster) record(event model.Event) {
	if err := c.apply(event); err != nil {
		panic(fmt.Sprintf("scheduler: decided on an impossible %T: %v", event, err))
	}
	c.records = append(c.records, model.Record{At: c.ctx.Now, Event: event})
	c.ctx.Recorded++
}

// Replay applies records from a checkpoint or the log. After an error the cluster must be thrown away.
func (c *Cluster) Replay(records []model.Record) error {
	_, err := c.ReplayTransitions(records)
	return err
}

// ReplayTransitions is Replay, and returns the transitions that the records made when they were new.
func (c *Cluster) ReplayTransitions(records []model.Record) ([]model.Transition, error) {
	for _, r := range records {
		c.Advance(r.At)
		if err := c.apply(r.Event); err != nil {
			return nil, fmt.Errorf("replaying %T: %w", r.Event, err)
		}
		if _, isOfAStart := r.Event.(model.Configured); !isOfAStart {
			c.lastWorkedAt = r.At
		}
	}
	for c.groups.Regroup(math.MaxInt) {
	}
	round, _ := c.Take() // history already holds its outcomes
	return round.Transitions, nil
}

// apply is the only way in which durable state changes. It passes an event to the part that owns what it changes.
// It fails only on an event that contradicts those before it, which means a damaged log.
func (c *Cluster) apply(event model.Event) error {
	switch event.(type) {
	case model.Configured, model.QueueSwitched, model.ResourceRemoved, model.ReservationRemoved:
		c.ruleChanges++
	}
	switch e := event.(type) {
	case model.Configured:
		return c.applyConfig(e.Config)
	case model.QueueSwitched:
		c.queues.ApplySwitch(e)
	case model.PastUsage:
		c.queues.ApplyPastUsage(e)
	case model.UsageImported:
		c.queues.ApplyImport(e)
	case model.HostRegistered:
		if newOwner := c.hosts.Register(e.Host); newOwner {
			c.jobs.Rematch(e.Host.OnlyUser)
		}
	case model.HostSwitched:
		return c.hosts.ApplySwitch(e)
	case model.HostUnheard:
		return c.hosts.ApplyUnheard(e)
	case model.HostRemoved:
		return c.hosts.ApplyRemoval(e)
	case model.InstanceSet:
		return c.pools.ApplyInstance(e.Instance)
	case model.InstanceEnded:
		return c.pools.ApplyInstanceEnd(e.Instance.ID)
	case model.PoolSet:
		return c.pools.ApplyPoolState(e.State)
	case model.CredentialIssued, model.CredentialsRevoked, model.UserTokenIssued, model.UserTokenRevoked:
		c.keyring.Apply(event)
	case model.ConsumableSet, model.LabelSet, model.ResourceRemoved, model.ReservationAdded, model.ReservationRemoved:
		c.resources.Apply(event)
	case model.JobGroupSet, model.JobGroupRemoved:
		c.groups.Apply(event)
	case model.MessagePosted:
	case model.JobIDsUsed:
		c.resources.Apply(event)
		return c.jobs.Apply(event)
	default:
		return c.jobs.Apply(event)
	}
	return nil
}

// applyConfig has the parts rebuild all that follows from the configuration, each after those that it reads.
func (c *Cluster) applyConfig(config *model.Config) error {
	c.ctx.Config = config
	c.queues.Configure()
	c.pending.Configure()
	c.cache.Configure(config)
	c.pools.Configure()
	return c.jobs.Configure()
}
