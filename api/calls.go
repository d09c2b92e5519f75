package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"time"
)

const (
	// retryFor is how long a call goes on that may have reached the master.
	retryFor = time.Minute
	// One that cannot have waits this long for a daemon that has stopped, or for
	// one that has never run to be started beside it.
	awaitRestartFor = 15 * time.Second
	awaitStartFor   = time.Second
)

// Submit returns once the jobs are durable. While the master is unavailable or crowded it
// tries again for a minute, and the jobs are made once however often it does.
func (c *Client) Submit(ctx context.Context, s Submission) (Receipt, error) {
	s.RequestID = cmp.Or(s.RequestID, rand.Text())
	start := time.Now()
	var inDoubt error
	for b := (backoff{pause: 10 * time.Millisecond, longest: 500 * time.Millisecond}); ; b.grow() {
		receipt, err := call[Receipt](ctx, c.once(), "jobs", nil, s)
		if isCrowded(err) {
			b.longest = 5 * time.Second
		}
		var patience time.Duration
		switch code := CodeOf(err); {
		case code == Unavailable:
			inDoubt = err
			patience = retryFor
		case inDoubt != nil && (code == NoDaemon || code == TooManyRequests || code == DiskFull):
			err = inDoubt
			patience = retryFor // none of these says whether an earlier try got through
		case code == TooManyRequests:
			patience = retryFor
		case errors.Is(err, errDeadSocket):
			patience = awaitRestartFor
		case code == NoDaemon:
			patience = awaitStartFor
		}
		if time.Since(start) >= patience || !b.sleep(ctx) {
			return receipt, err
		}
		if c.Retrying != nil {
			c.Retrying(time.Since(start), err)
		}
	}
}

// Await returns a job that is no array once it has passed a milestone. It waits
// through any absence of the master, until ctx ends. While the master has no room
// for it to wait, it asks again from time to time.
func (c *Client) Await(ctx context.Context, id JobID, until Milestone) (Job, error) {
	return persist(ctx, func() (Job, error) {
		return call[Job](ctx, c.once(), fmt.Sprintf("jobs/%d/await", id), url.Values{"until": {string(until)}}, nil)
	})
}

// AwaitCondition returns once a condition is met or cannot be, and waits as Await does.
func (c *Client) AwaitCondition(ctx context.Context, condition Condition) (ConditionResult, error) {
	// With no daemon at all, there is nothing to wait through.
	if _, err := c.once().Cluster(ctx); CodeOf(err) == NoDaemon && !errors.Is(err, errDeadSocket) {
		return ConditionResult{}, err
	}
	return persist(ctx, func() (ConditionResult, error) {
		return call[ConditionResult](ctx, c.once(), "jobs/await", nil, condition)
	})
}

// Jobs passes visit each Job, Array or Missing entry: running jobs first, then
// waiting ones, then finished ones. One that starts during a long listing may come
// among those that wait. It returns nil only after a whole listing.
func (c *Client) Jobs(ctx context.Context, q JobQuery, visit func(Entry) error) error {
	values := q.Values()
	values.Set("siblings", "true")
	body, err := c.send(ctx, "jobs", values, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	var last Job
	for lines := json.NewDecoder(body); ; {
		var entry Entry
		switch err := lines.Decode(&entry); {
		case err != nil:
			return unanswered(err)
		case entry.Error != nil:
			return entry.Error
		case entry.End:
			_ = lines.Decode(&entry) // reaching the end keeps the connection for the next call
			return nil
		case entry.Job != nil:
			last = *entry.Job
		}
		if len(entry.Siblings) == 0 {
			err = visit(entry)
		}
		for i := 0; i < len(entry.Siblings) && err == nil; i++ {
			err = visit(Entry{Job: new(entry.Siblings[i].Of(last))})
		}
		if err != nil {
			return err
		}
	}
}

// Control applies a JobAction.
func (c *Client) Control(ctx context.Context, control JobControl) ([]JobResult, error) {
	return call[[]JobResult](ctx, c, "jobs/control", nil, control)
}

// Cluster succeeds only when the master is ready.
func (c *Client) Cluster(ctx context.Context) (Cluster, error) {
	return call[Cluster](ctx, c, "cluster", nil, nil)
}

// Overview costs the same however many jobs there are.
func (c *Client) Overview(ctx context.Context) (Overview, error) {
	return call[Overview](ctx, c, "overview", nil, nil)
}

// Queues returns the named queues, or all in their order of service.
func (c *Client) Queues(ctx context.Context, withAccounts bool, names ...string) ([]Queue, error) {
	return call[[]Queue](ctx, c, "queues", url.Values{
		"name": names, "accounts": {strconv.FormatBool(withAccounts)},
	}, nil)
}

// Hosts returns those that the names, ranges and host groups stand for, or all.
func (c *Client) Hosts(ctx context.Context, names ...string) ([]Host, error) {
	return call[[]Host](ctx, c, "hosts", url.Values{"name": names}, nil)
}

// Users returns the named users and groups, all for AllUsers, or else the caller.
func (c *Client) Users(ctx context.Context, names ...string) ([]User, error) {
	return call[[]User](ctx, c, "users", url.Values{"name": names}, nil)
}

// Groups returns the named groups, or all.
func (c *Client) Groups(ctx context.Context, names ...string) ([]Group, error) {
	return call[[]Group](ctx, c, "groups", url.Values{"name": names}, nil)
}

// SwitchQueues is for administrators.
func (c *Client) SwitchQueues(ctx context.Context, s Switch) ([]SwitchResult, error) {
	return call[[]SwitchResult](ctx, c, "queues/switch", nil, s)
}

// SwitchHosts is for administrators.
func (c *Client) SwitchHosts(ctx context.Context, s Switch) ([]SwitchResult, error) {
	return call[[]SwitchResult](ctx, c, "hosts/switch", nil, s)
}

// CheckConfig has the master check its configuration folder. It is for administrators.
func (c *Client) CheckConfig(ctx context.Context) (ConfigReport, error) {
	return call[ConfigReport](ctx, c, "config/check", nil, struct{}{})
}

// Reconfigure is CheckConfig, and puts a valid configuration in force.
func (c *Client) Reconfigure(ctx context.Context) (ConfigReport, error) {
	return call[ConfigReport](ctx, c, "config/reload", nil, struct{}{})
}

// Backup returns a backup of the master, for an administrator on its host.
func (c *Client) Backup(ctx context.Context) (io.ReadCloser, error) {
	return c.send(ctx, "backup", nil, nil)
}
