package launcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/internal/provider"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// launch asks for one batch. It takes them in turn, so that one that always fails holds up no other for good.
func (w *worker) launch(ctx context.Context, ordered []model.Instance) error {
	slices.SortStableFunc(ordered, func(a, b model.Instance) int { return cmp.Compare(a.Batch, b.Batch) })
	first := ordered[max(0, slices.IndexFunc(ordered, func(i model.Instance) bool { return i.Batch > w.lastBatch }))]
	w.lastBatch = first.Batch
	request := provider.Request{Action: provider.Launch, Batch: &provider.Batch{
		ID: first.Batch.String(), Queue: string(first.Pool.Queue), Pool: first.Pool.Name, Type: first.Type.Name,
		Zone: string(first.Zone), Spot: first.Spot, Master: strings.Join(w.Masters(), ","),
	}}
	for _, i := range ordered {
		if i.Batch == first.Batch {
			request.Hosts = append(request.Hosts, provider.Host{
				ID: i.ID.String(), Name: string(i.Host()), Token: w.Token(i.LaunchCredential()),
			})
		}
	}
	answers, err := w.callFor(ctx, request)
	if err != nil {
		return err
	}
	var failures []string
	var throttled error
	results := make([]model.LaunchResult, len(answers))
	for i, h := range answers {
		if h.NoCapacity {
			h.Error = cmp.Or(h.Error, "no capacity")
		}
		results[i] = model.LaunchResult{
			ID: model.ParseInstanceID(h.ID), Machine: plain(h.Instance), Error: plain(h.Error),
			NoCapacity: h.NoCapacity,
		}
		if h.Throttled && h.Error != "" {
			results[i].Throttled = true
			throttled = fmt.Errorf("launch: %s", h.Error)
		}
		if h.Error != "" {
			failures = append(failures, h.Error)
		} else {
			w.Log.Info("host launched", "host", request.Hosts[i].Name, "type", first.Type.Name, "instance", h.Instance)
		}
	}
	if len(failures) > 0 {
		w.Log.Warn("hosts not launched", "pool", first.Pool.Name, "type", first.Type.Name, "count", len(failures),
			"cause", failures[0])
	}
	// The error makes the next launch wait.
	return errors.Join(throttled, w.Core.Insist(ctx, func(c *scheduler.Cluster) { c.Pools().Launched(results) }))
}

func (w *worker) terminate(ctx context.Context, terminating []model.Instance) error {
	var hosts []provider.Host
	for _, i := range terminating {
		hosts = append(hosts, provider.Host{ID: i.ID.String(), Instance: i.Machine})
	}
	gone, err := w.end(ctx, hosts)
	var ids []model.InstanceID
	for at, i := range terminating {
		if gone[at] {
			ids = append(ids, i.ID)
			w.Log.Info("host terminated", "host", i.Host(), "cause", i.Cause)
		}
	}
	return errors.Join(err, w.Core.Insist(ctx, func(c *scheduler.Cluster) { c.Pools().Terminated(ids) }))
}

// end returns which of the machines are gone, and an error unless all are.
func (w *worker) end(ctx context.Context, hosts []provider.Host) (gone []bool, err error) {
	gone = make([]bool, len(hosts))
	answers, err := w.callFor(ctx, provider.Request{Action: provider.Terminate, Hosts: hosts})
	for i, h := range answers {
		gone[i] = h.Error == ""
		if !gone[i] {
			err = fmt.Errorf("terminate: %s: %s", cmp.Or(hosts[i].Instance, h.ID), h.Error)
		}
	}
	return gone, err
}

// reconcile tells the core which machines there are, and terminates those that it does not know.
func (w *worker) reconcile(ctx context.Context) error {
	listed, err := w.call(ctx, provider.Request{Action: provider.List})
	if err != nil {
		return err
	}
	machines := map[model.InstanceID]model.Time{}
	for _, h := range listed {
		// One id that is none of ours makes all of the list doubtful.
		id := model.ParseInstanceID(h.ID)
		if id == 0 {
			return fmt.Errorf("list: %.60q is not an id that a launch was given", h.ID)
		}
		machines[id] = 0
		if !h.ReclaimAt.IsZero() {
			machines[id] = model.TimeOf(time.Now().Add(min(max(0, time.Until(h.ReclaimAt)), model.LongestNotice)))
		}
	}
	var unknown map[model.InstanceID]bool
	if err := w.Core.Insist(ctx, func(c *scheduler.Cluster) {
		unknown = c.Pools().Listed(w.key, machines)
	}); err != nil || len(unknown) == 0 {
		return err
	}
	var strays []provider.Host
	for _, h := range listed {
		if unknown[model.ParseInstanceID(h.ID)] {
			strays = append(strays, provider.Host{ID: h.ID, Instance: h.Instance})
			w.Log.Warn("terminating a stray machine", "id", h.ID, "instance", h.Instance)
		}
	}
	_, err = w.end(ctx, strays)
	return err
}
