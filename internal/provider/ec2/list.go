package ec2

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsec2 "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/scoria-sched/scoria/internal/provider"
	"github.com/scoria-sched/scoria/internal/provider/ec2/tag"
)

const instancesPerPage = 1000

// instance is what DescribeInstances has said of one. It is zero for one that does not show yet.
type instance struct {
	tags tag.Set
	// ended is set if it is shutting down or terminated, and says why.
	ended *refusal
}

// owner returns the id by which the master knows it.
func (i instance) owner() string { return cmp.Or(i.tags[tag.Launch], i.tags[tag.Batch]) }

// instances are by id.
type instances map[string]instance

func (all instances) ids() []string { return slices.Sorted(maps.Keys(all)) }

func (c *client) list(ctx context.Context) (hosts []provider.Host, err error) {
	live, err := c.live(ctx)
	for _, id := range live.ids() {
		// Without either tag it is somebody's copy, and not for the master to end.
		if owner := live[id].owner(); owner != "" {
			hosts = append(hosts, provider.Host{ID: owner, Instance: id})
		}
	}
	return hosts, err
}

// live returns the cluster's instances that have not ended.
func (c *client) live(ctx context.Context) (instances, error) {
	return c.ours(ctx, filter("instance-state-name", "pending", "running", "stopping", "stopped"))
}

func (c *client) ours(ctx context.Context, only types.Filter) (instances, error) {
	found, err := c.describe(ctx, filter("tag:"+tag.Cluster, c.cluster), only)
	// A filter takes * and ? as wildcards.
	maps.DeleteFunc(found, func(_ string, i instance) bool { return i.tags[tag.Cluster] != c.cluster })
	return found, err
}

func filter(name string, values ...string) types.Filter {
	return types.Filter{Name: &name, Values: values}
}

func (c *client) describe(ctx context.Context, filters ...types.Filter) (instances, error) {
	found := instances{}
	query := &awsec2.DescribeInstancesInput{Filters: filters, MaxResults: new(int32(instancesPerPage))}
	for pages := awsec2.NewDescribeInstancesPaginator(c.ec2, query); pages.HasMorePages(); {
		pageCtx, cancel := context.WithTimeout(ctx, c.pace.describe)
		page, err := pages.NextPage(pageCtx)
		cancel()
		if err != nil {
			return nil, err
		}
		found.add(page)
	}
	return found, nil
}

func (all instances) add(page *awsec2.DescribeInstancesOutput) {
	for _, reservation := range page.Reservations {
		for _, described := range reservation.Instances {
			all[aws.ToString(described.InstanceId)] = instanceOf(described)
		}
	}
}

func instanceOf(described types.Instance) instance {
	i := instance{tags: tag.Set{}}
	for _, t := range described.Tags {
		i.tags[aws.ToString(t.Key)] = aws.ToString(t.Value)
	}
	state := cmp.Or(described.State, &types.InstanceState{}).Name
	if state == types.InstanceStateNameShuttingDown || state == types.InstanceStateNameTerminated {
		why := cmp.Or(described.StateReason, &types.StateReason{})
		code := aws.ToString(why.Code)
		i.ended = &refusal{
			reason: aws.ToString(described.InstanceId) + " has ended already: " +
				cmp.Or(aws.ToString(why.Message), "EC2 gives no reason"),
			noCapacity: code == "Server.SpotInstanceTermination" || code == "Server.InsufficientInstanceCapacity",
		}
	}
	return i
}
