package ec2

import (
	"context"
	"maps"
	"regexp"
	"slices"

	awsec2 "github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/scoria-sched/scoria/internal/provider"
	"github.com/scoria-sched/scoria/internal/provider/ec2/tag"
)

// A filter may have 200 values, and EC2 asks for terminations in small batches.
const instancesPerCall = 100

// targets maps instances to the ids of the hosts for which they are to end.
type targets map[string]string

// findings are what is known of the instances of the hosts that are to end.
type findings struct {
	// shown are alive. Unshown were named by the master and are unknown to DescribeInstances: very new, or long gone.
	shown, unshown targets
	// failureOfHost says why a host may still have an instance.
	failureOfHost map[string]string
}

func (c *client) terminate(ctx context.Context, hosts []provider.Host) ([]provider.Host, error) {
	found, err := c.findTargets(ctx, hosts)
	if mayBeOutage(err) {
		found = c.lookUpTargets(ctx, hosts, err)
	} else if err != nil {
		return nil, err
	}
	// Apart, since ids that do not show are likely to fail the calls that they are in.
	for _, group := range []targets{found.shown, found.unshown} {
		for chunk := range slices.Chunk(slices.Sorted(maps.Keys(group)), instancesPerCall) {
			err := c.end(ctx, chunk, func(id string, why *refusal) {
				found.failureOfHost[group[id]] = oneLine("cannot terminate " + id + ": " + why.reason)
			})
			if err != nil {
				return nil, err
			}
		}
	}
	replies := make([]provider.Host, len(hosts))
	for i, host := range hosts {
		replies[i] = provider.Host{ID: host.ID, Instance: host.Instance, Error: found.failureOfHost[host.ID]}
	}
	return replies, nil
}

func (c *client) findTargets(ctx context.Context, hosts []provider.Host) (findings, error) {
	known, err := c.live(ctx)
	if err != nil {
		return findings{}, err
	}
	var missing []string
	for _, host := range hosts {
		if _, live := known[host.Instance]; !live && host.Instance != "" {
			missing = append(missing, host.Instance)
		}
	}
	// They may also have ended, or not be this cluster's.
	for chunk := range slices.Chunk(missing, instancesPerCall) {
		others, err := c.describe(ctx, filter("instance-id", chunk...))
		if err != nil {
			return findings{}, err
		}
		maps.Copy(known, others)
	}
	return c.sortOut(hosts, known, map[string]string{}), nil
}

// sortOut picks the instances to end from those that are known, and leaves alone the hosts that have a failure.
func (c *client) sortOut(hosts []provider.Host, known instances, failureOfHost map[string]string) findings {
	found := findings{shown: targets{}, unshown: targets{}, failureOfHost: failureOfHost}
	wanted := map[string]bool{}
	named := targets{}
	for _, host := range hosts {
		wanted[host.ID] = true
		named[host.Instance] = host.ID
		if _, shown := known[host.Instance]; !shown && host.Instance != "" && failureOfHost[host.ID] == "" {
			found.unshown[host.Instance] = host.ID
		}
	}
	for id, i := range known {
		switch {
		case i.ended != nil || i.tags[tag.Cluster] != c.cluster:
		case named[id] != "" && i.tags[tag.Launch] == "":
			found.shown[id] = named[id]
		case wanted[i.owner()]:
			found.shown[id] = i.owner()
		}
	}
	return found
}

var instanceID = regexp.MustCompile(`\bi-[0-9a-f]+\b`)

// end terminates instances, and reports those that EC2 will not. One bad id
// fails a whole call, so the rest are tried again without it.
func (c *client) end(ctx context.Context, ids []string, report func(id string, why *refusal)) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := c.ec2.TerminateInstances(ctx, &awsec2.TerminateInstancesInput{InstanceIds: ids})
	refused := refusalIn(err)
	code := codeOf(err)
	if refused == nil {
		return err
	}
	if code == noSuchInstance {
		// The message names them, which saves halving down to each.
		missing := instanceID.FindAllString(refused.reason, -1)
		rest := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(missing, id) })
		if len(rest) < len(ids) {
			return c.end(ctx, rest, report)
		}
	}
	switch {
	case len(ids) > 1 && code != "UnauthorizedOperation" && code != "AuthFailure":
		if err := c.end(ctx, ids[:len(ids)/2], report); err != nil {
			return err
		}
		return c.end(ctx, ids[len(ids)/2:], report)
	case code != noSuchInstance && code != malformedInstance:
		for _, id := range ids {
			report(id, refused)
		}
	}
	return nil
}
