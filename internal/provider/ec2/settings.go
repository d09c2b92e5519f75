package ec2

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/scoria-sched/scoria/internal/provider"
	"github.com/scoria-sched/scoria/internal/provider/ec2/tag"
)

// The provider's keys in lsb.pools.
const (
	regionKey   = "REGION"
	endpointKey = "ENDPOINT"
	templateKey = "LAUNCH_TEMPLATE"
	versionKey  = "LAUNCH_TEMPLATE_VERSION"
	subnetsKey  = "SUBNETS"
	tagsKey     = "TAGS"
)

var keys = []string{regionKey, templateKey, versionKey, subnetsKey, tagsKey, endpointKey}

func checkKeys(settings map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if !slices.Contains(keys, key) {
			return fmt.Errorf("%s is not a setting of ec2; use one of: %s", key, strings.Join(keys, ", "))
		}
	}
	return nil
}

func launchTemplate(settings map[string]string) (*types.FleetLaunchTemplateSpecificationRequest, error) {
	template := &types.FleetLaunchTemplateSpecificationRequest{Version: new(cmp.Or(settings[versionKey], "$Default"))}
	switch given := settings[templateKey]; {
	case given == "":
		return nil, fmt.Errorf("%s is not set; give the pool a launch template's id or name", templateKey)
	case isTemplateID(given):
		template.LaunchTemplateId = &given
	default:
		template.LaunchTemplateName = &given
	}
	return template, nil
}

// isTemplateID tells an id from a name such as lt-workers.
func isTemplateID(text string) bool {
	digits, found := strings.CutPrefix(text, "lt-")
	return found && len(digits) >= 8 && strings.Trim(digits, "0123456789abcdef") == ""
}

// placements returns where a batch may go. Without a zone, EC2 chooses among all the subnets.
func placements(subnets string, batch *provider.Batch) ([]types.FleetLaunchTemplateOverridesRequest, error) {
	place := types.FleetLaunchTemplateOverridesRequest{InstanceType: types.InstanceType(batch.Type)}
	if batch.Zone != "" {
		place.AvailabilityZone = &batch.Zone
	}
	words := strings.Fields(subnets)
	if len(words) == 0 {
		return []types.FleetLaunchTemplateOverridesRequest{place}, nil
	}
	var places []types.FleetLaunchTemplateOverridesRequest
	for _, word := range words {
		zone, subnet, zoned := strings.Cut(word, ":")
		if !zoned {
			zone, subnet = batch.Zone, word
		}
		if !strings.HasPrefix(subnet, "subnet-") || zoned && zone == "" || !zoned && len(words) > 1 {
			return nil,
				fmt.Errorf("%s: cannot understand %q; write ZONE:subnet-ID for each zone, or one subnet's id alone",
					subnetsKey, word)
		}
		if batch.Zone == "" || batch.Zone == zone {
			place.SubnetId = &subnet
			places = append(places, place)
		}
	}
	if len(places) == 0 {
		return nil, fmt.Errorf("%s has no subnet in zone %s; add one, or take the zone out of ZONES", subnetsKey,
			batch.Zone)
	}
	return places, nil
}

func siteTags(words string) (tag.Set, error) {
	tags := tag.Set{}
	for word := range strings.FieldsSeq(words) {
		key, value, found := strings.Cut(word, "=")
		if !found {
			return nil, fmt.Errorf("%s: cannot understand %q; write KEY=VALUE", tagsKey, word)
		}
		if err := tag.CheckForSite(key, value); err != nil {
			return nil, fmt.Errorf("%s: %w", tagsKey, err)
		}
		if _, repeated := tags[key]; repeated {
			return nil, fmt.Errorf("%s has the key %q twice", tagsKey, key)
		}
		tags[key] = value
	}
	if len(tags) > tag.MaxForSite {
		return nil, fmt.Errorf("%s has %d tags, and there is room for %d", tagsKey, len(tags), tag.MaxForSite)
	}
	return tags, nil
}
