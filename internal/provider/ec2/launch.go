package ec2

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awsec2 "github.com/aws/aws-sdk-go-v2/service/ec2"
	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/internal/provider"
	"github.com/scoria-sched/scoria/internal/provider/ec2/tag"
)

const taggersAtOnce = 8

func (c *client) launch(ctx context.Context, request provider.Request) ([]provider.Host, error) {
	batch, shortfall, err := c.obtain(ctx, request)
	if err != nil {
		return nil, err
	}
	instanceOfHost, spare := pair(request.Hosts, batch)
	replies := make([]provider.Host, len(request.Hosts))
	group, tagging := errgroup.WithContext(ctx)
	group.SetLimit(taggersAtOnce)
	for i, host := range request.Hosts {
		switch id, paired := instanceOfHost[host.ID]; {
		case !paired:
			replies[i] = shortfall.of(host)
		case batch[id].ended != nil:
			replies[i] = batch[id].ended.of(host)
		case batch[id].tags[tag.Launch] == host.ID:
			replies[i] = provider.Host{ID: host.ID, Instance: id}
		default:
			group.Go(func() (err error) {
				replies[i], err = c.assign(tagging, id, host)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, inDoubt(err)
	}
	for _, reply := range replies {
		if id, paired := instanceOfHost[reply.ID]; paired && reply.Error != "" && batch[id].ended == nil {
			spare = append(spare, id)
		}
	}
	if err := c.discard(ctx, spare); err != nil {
		return nil, inDoubt(err)
	}
	return replies, nil
}

// obtain returns all of a batch's instances, ended ones too, launching them if
// that has not been done. If they are fewer than its hosts, shortfall says why.
func (c *client) obtain(
	ctx context.Context, request provider.Request,
) (batch instances, shortfall *refusal, err error) {
	ofBatch := filter("tag:"+tag.Batch, request.Batch.ID)
	batch, err = c.ours(ctx, ofBatch)
	if mayBeOutage(err) {
		return c.obtainFromFleet(ctx, request)
	}
	if err != nil || len(batch) >= len(request.Hosts) {
		return batch, &refusal{reason: "the batch's instances are all tagged for other hosts"}, err
	}
	// Some may not show yet. Only the fleet's answer tells those from ones that were never launched.
	ids, shortfall, err := c.createFleet(ctx, request)
	if refused := refusalIn(err); refused != nil && (len(batch) > 0 || codeOf(err) == tokenReused) {
		// Settings or permissions have changed since the launch, and that answer is not to be had.
		select {
		case <-time.After(c.pace.settle):
		case <-ctx.Done():
		}
		if batch, err = c.ours(ctx, ofBatch); err != nil {
			return nil, nil, inDoubt(err)
		}
		return batch, refused, nil
	}
	for _, id := range ids {
		if _, shown := batch[id]; !shown {
			batch[id] = instance{}
		}
	}
	return batch, shortfall, err
}

// pair gives hosts their instances, and returns the live instances that are left
// over. Those not yet paired go in order, so a repeat makes the same pairs even
// if the tags of some do not show yet.
func pair(hosts []provider.Host, batch instances) (instanceOfHost map[string]string, spare []string) {
	instanceOfHost = map[string]string{}
	var free []string
	for _, id := range batch.ids() {
		switch launch := batch[id].tags[tag.Launch]; {
		case launch == "":
			free = append(free, id)
		case instanceOfHost[launch] == "":
			instanceOfHost[launch] = id
		default:
			spare = append(spare, id)
		}
	}
	for _, host := range hosts {
		if instanceOfHost[host.ID] == "" && len(free) > 0 {
			instanceOfHost[host.ID] = free[0]
			free = free[1:]
		}
	}
	return instanceOfHost, slices.DeleteFunc(append(spare, free...), func(id string) bool {
		return batch[id].ended != nil
	})
}

// assign tells an instance which host it is.
func (c *client) assign(ctx context.Context, id string, host provider.Host) (provider.Host, error) {
	tags := &awsec2.CreateTagsInput{Resources: []string{id}, Tags: inOrder(tag.ForHost(host.ID, host.Name, host.Token))}
	_, err := c.ec2.CreateTags(ctx, tags, func(o *awsec2.Options) {
		// A new instance takes a while to be known throughout EC2.
		o.Retryer = retry.AddWithErrorCodes(o.Retryer, noSuchInstance)
	})
	if refused := refusalIn(err); refused != nil && codeOf(err) != noSuchInstance {
		return provider.Host{ID: host.ID, Error: oneLine("cannot tag " + id + ": " + refused.reason)}, nil
	}
	return provider.Host{ID: host.ID, Instance: id}, err
}

// discard ends instances that will never have a host. They may be so new that
// EC2 denies having them, so here that does not count as ended.
func (c *client) discard(ctx context.Context, ids []string) error {
	for chunk := range slices.Chunk(ids, instancesPerCall) {
		if _, err := c.ec2.TerminateInstances(ctx, &awsec2.TerminateInstancesInput{InstanceIds: chunk}); err != nil {
			return fmt.Errorf("cannot end %d instances that could not be given a host: %w", len(ids), err)
		}
	}
	return nil
}
