package ec2

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awsec2 "github.com/aws/aws-sdk-go-v2/service/ec2"
	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/internal/provider"
)

// While any zone is disrupted, DescribeInstances works only if it is given ids, all of them in other zones.
// Launches and terminations then do without a search by tags. A list cannot, and fails.

const (
	lookupsAtOnce     = 8
	attemptsPerLookup = 2
)

// mayBeOutage goes by what a search's error is not, since EC2 does not document the code of that failure.
func mayBeOutage(err error) bool {
	return err != nil && refusalIn(err) == nil && !isThrottling(codeOf(err))
}

// obtainFromFleet is obtain without a search. The client token alone keeps a repeat from launching again.
func (c *client) obtainFromFleet(ctx context.Context, request provider.Request) (instances, *refusal, error) {
	ids, shortfall, err := c.createFleet(ctx, request)
	if refused := refusalIn(err); refused != nil && !refused.noCapacity {
		// An earlier call, under other settings or permissions, may have launched the batch.
		return nil, nil, inDoubt(err)
	}
	batch := instances{}
	for _, id := range ids {
		batch[id] = instance{}
	}
	return batch, shortfall, err
}

// lookUpTargets is findTargets without a search, which failed with searchErr.
// It asks for each instance apart, since one in the disrupted zone would fail a call for many.
func (c *client) lookUpTargets(ctx context.Context, hosts []provider.Host, searchErr error) findings {
	ctx, cancel := context.WithTimeout(ctx, c.pace.describe)
	defer cancel()
	known := instances{}
	failureOfHost := map[string]string{}
	var mu sync.Mutex
	var lookups errgroup.Group
	lookups.SetLimit(lookupsAtOnce)
	// In a fixed order, the same unreachable instances could use up the time of every request.
	for _, i := range rand.Perm(len(hosts)) {
		lookups.Go(func() error {
			host := hosts[i]
			var page *awsec2.DescribeInstancesOutput
			err := searchErr
			if host.Instance != "" {
				page, err = c.lookUp(ctx, host.Instance)
			}
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				failureOfHost[host.ID] = oneLine(fmt.Sprint("cannot look up its instance: ", err))
			} else {
				known.add(page)
			}
			return nil
		})
	}
	_ = lookups.Wait() // failures are kept by host
	return c.sortOut(hosts, known, failureOfHost)
}

// lookUp returns an empty page for an id that EC2 does not know.
func (c *client) lookUp(ctx context.Context, id string) (*awsec2.DescribeInstancesOutput, error) {
	query := &awsec2.DescribeInstancesInput{InstanceIds: []string{id}}
	page, err := c.ec2.DescribeInstances(ctx, query, func(o *awsec2.Options) {
		o.Retryer = retry.AddWithMaxAttempts(o.Retryer, attemptsPerLookup)
	})
	if code := codeOf(err); code == noSuchInstance || code == malformedInstance {
		return &awsec2.DescribeInstancesOutput{}, nil
	}
	return page, err
}
