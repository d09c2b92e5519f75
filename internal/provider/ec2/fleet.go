package ec2

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsec2 "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/scoria-sched/scoria/internal/provider"
	"github.com/scoria-sched/scoria/internal/provider/ec2/tag"
)

// fleetFor returns the call that launches a batch. Equal requests give equal
// calls, as EC2 requires of those that share a client token.
func fleetFor(request provider.Request) (*awsec2.CreateFleetInput, error) {
	batch := request.Batch
	template, templateErr := launchTemplate(request.Settings)
	places, placesErr := placements(request.Settings[subnetsKey], batch)
	tags, tagsErr := siteTags(request.Settings[tagsKey])
	if err := errors.Join(checkKeys(request.Settings), templateErr, placesErr, tagsErr); err != nil {
		return nil, err
	}
	maps.Copy(tags, tag.Set{
		tag.Cluster: request.Cluster, tag.Batch: batch.ID, tag.Pool: batch.Pool, tag.Queue: batch.Queue,
		tag.Master: batch.Master,
	})
	// In hex this is 64 characters, the most that a client token may have.
	token := sha256.Sum256([]byte(request.Cluster + "/" + batch.ID))
	fleet := &awsec2.CreateFleetInput{
		Type:        types.FleetTypeInstant,
		ClientToken: new(hex.EncodeToString(token[:])),
		LaunchTemplateConfigs: []types.FleetLaunchTemplateConfigRequest{
			{LaunchTemplateSpecification: template, Overrides: places},
		},
		TagSpecifications: []types.TagSpecification{
			{ResourceType: types.ResourceTypeInstance, Tags: inOrder(tags)},
		},
		TargetCapacitySpecification: &types.TargetCapacitySpecificationRequest{
			TotalTargetCapacity:       new(int32(len(request.Hosts))),
			DefaultTargetCapacityType: types.DefaultTargetCapacityTypeOnDemand,
		},
	}
	if batch.Spot {
		fleet.TargetCapacitySpecification.DefaultTargetCapacityType = types.DefaultTargetCapacityTypeSpot
		fleet.SpotOptions = &types.SpotOptionsRequest{
			AllocationStrategy: types.SpotAllocationStrategyPriceCapacityOptimized,
		}
	}
	return fleet, nil
}

func inOrder(tags tag.Set) (list []types.Tag) {
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		list = append(list, types.Tag{Key: &key, Value: new(tags[key])})
	}
	return list
}

// createFleet returns a batch's instances, and why there are no more. A repeat
// launches nothing, and gets the first answer again.
func (c *client) createFleet(
	ctx context.Context, request provider.Request,
) (ids []string, shortfall *refusal, err error) {
	fleet, err := fleetFor(request)
	if err != nil {
		return nil, nil, refuse(err.Error())
	}
	created, err := c.ec2.CreateFleet(ctx, fleet)
	if err != nil {
		return nil, nil, err
	}
	for _, group := range created.Instances {
		ids = append(ids, group.InstanceIds...)
	}
	return ids, shortfallOf(created.Errors, len(ids) > 0), nil
}

// shortfallOf picks the weightiest of a fleet's errors, of which there is one for each subnet.
func shortfallOf(failures []types.CreateFleetError, metInPart bool) *refusal {
	var reasons []*refusal
	for _, failure := range failures {
		code := aws.ToString(failure.ErrorCode)
		reason := refusalOf(code, aws.ToString(failure.ErrorMessage))
		// A request that was met in part has no mistake in it: something has run out, unless EC2 itself has failed.
		if metInPart && !reason.throttled && !isServerFault(code) {
			reason.noCapacity = true
		}
		reasons = append(reasons, reason)
	}
	if len(reasons) == 0 {
		return &refusal{
			reason: "EC2 launched fewer instances than were asked for, and gave no reason", noCapacity: true,
		}
	}
	return slices.MaxFunc(reasons, func(a, b *refusal) int { return cmp.Compare(a.weight(), b.weight()) })
}
