package resources

import (
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// CreateConsumable makes a resource of the whole cluster.
func (c *Catalogue) CreateConsumable(live model.Consumable) error {
	if err := c.checkNewName(live.Name); err != nil {
		return err
	}
	if live.ResetAt != nil && !live.NonReplenishable {
		return api.Errorf(api.BadRequest, "%s: Only a non-replenishable resource has anything to reset", live.Name)
	}
	c.replenish(live)
	return nil
}

// replenish records a resource with all of its total unspent.
func (c *Catalogue) replenish(live model.Consumable) {
	live.Spent = 0
	live.SetAt = c.Now
	c.Record(model.ConsumableSet{Consumable: live})
}

func (c *Catalogue) consumable(name model.ResourceName) (model.Consumable, error) {
	live, found := c.cache.Consumable(name)
	if found {
		return live, nil
	}
	if _, declared := c.cache.Declared(name); declared {
		return live, api.Errorf(api.BadRequest, "%s: It was not made by scoria resource create; change it where it was",
			name)
	}
	return live, c.NoSuchResource(name)
}

// SetConsumable gives a resource a new total, all of it unspent.
func (c *Catalogue) SetConsumable(name model.ResourceName, total model.Amount) error {
	live, err := c.consumable(name)
	if err == nil {
		live.Total = total
		c.replenish(live)
	}
	return err
}

// AddToConsumable changes a resource's total by an amount, which may be negative.
func (c *Catalogue) AddToConsumable(name model.ResourceName, amount model.Amount) error {
	live, err := c.consumable(name)
	if err != nil {
		return err
	}
	live.Total += amount
	if live.Total < 0 || live.Total > model.MaxAmount {
		return api.Errorf(api.BadRequest, "%s: The total would be %v, and must be from 0 to %v", name, live.Total,
			model.MaxAmount)
	}
	c.Record(model.ConsumableSet{Consumable: live})
	return nil
}

// RemoveConsumable removes a resource that no live job names.
func (c *Catalogue) RemoveConsumable(name model.ResourceName) error {
	if _, err := c.consumable(name); err != nil {
		return err
	}
	return c.remove(name)
}

// resetConsumables returns when it must next be called, or zero.
// A reset that fell due while there was no master is made late.
func (c *Catalogue) resetConsumables(now time.Time) (next model.Time) {
	for _, live := range c.cache.Consumables() {
		if live.ResetAt == nil {
			continue
		}
		if nextTimeOfDay(live.SetAt.Std().In(now.Location()), *live.ResetAt) <= c.Now {
			c.replenish(live)
		}
		next = next.OrSooner(nextTimeOfDay(now, *live.ResetAt))
	}
	return next
}

func nextTimeOfDay(after time.Time, clock time.Duration) model.Time {
	for day := after.Day(); ; day++ {
		t := time.Date(after.Year(), after.Month(), day, 0, 0, int(clock.Seconds()), 0, after.Location())
		if t.After(after) {
			return model.TimeOf(t)
		}
	}
}

// pollFailure counts a resource's failures in a row, and has the cause of the last.
type pollFailure struct {
	count int
	cause string
}

// failuresToLapse is how many in a row end the reliance on a poll's last answer.
const failuresToLapse = 3

// Polled takes in a result, unless its resource is gone.
func (c *Catalogue) Polled(result model.PollResult) {
	live, found := c.cache.Consumable(result.Resource)
	if !found || live.Poll != result.Poll {
		return
	}
	var failure pollFailure
	if result.Failure != "" {
		failure = pollFailure{c.pollFailures[live.Name].count + 1, result.Failure}
	}
	c.pollFailures[live.Name] = failure
	switch {
	case failure.count >= failuresToLapse && !live.Lapsed:
		live.Lapsed = true
		c.Record(model.ConsumableSet{Consumable: live})
	case failure.count > 0:
	case live.Outside == result.Free && live.PolledAt != 0 && !live.Lapsed:
		c.cache.Polled(live.Name, result.Began)
	default:
		live.Lapsed = false
		live.Outside = result.Free
		live.PolledAt = result.Began
		c.Record(model.ConsumableSet{Consumable: live})
	}
}

// PollFailure returns why a resource's last poll has failed, or "".
func (c *Catalogue) PollFailure(name model.ResourceName) string { return c.pollFailures[name].cause }
