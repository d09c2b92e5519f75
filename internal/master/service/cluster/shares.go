package cluster

import (
	"cmp"
	"context"
	"slices"

	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// Standing is an account of a share tree, with what it has against what it is due.
type Standing struct {
	// Path has the names from the root down, with slashes between. That of the whole tree is empty.
	Name, Path             string
	Shares                 uint32
	Priority               float64
	CPUSeconds, RunSeconds float64
	// Slots are those of its started jobs. Waiting counts its jobs and elements that wait for nothing but room.
	Slots, Waiting int
	// Claims has one for each resource that it holds, wants or has had. Sizes are in MB.
	Claims map[string]*Claim
	Below  []*Standing
}

// Claim is an account's standing in one resource.
type Claim struct {
	// Held is what it is being charged for, and Wanted what its waiting jobs would add.
	Held, Wanted float64
	// Due is its part, from 0 to 1, of what the tree holds: by shares, but for no more than it holds and wants. What
	// one does not ask for is due to the rest. Had is as in an api.Portion.
	Due, Had float64
}

// Claim is zero for a resource that the account has nothing to do with.
func (s *Standing) Claim(resource string) Claim { return *cmp.Or(s.Claims[resource], new(Claim)) }

func (s *Standing) ensure(resource string) *Claim {
	if s.Claims[resource] == nil {
		s.Claims[resource] = new(Claim)
	}
	return s.Claims[resource]
}

// All yields the account and all below it, each before its own.
func (s *Standing) All(yield func(*Standing) bool) { s.walk(yield) }

func (s *Standing) walk(yield func(*Standing) bool) bool {
	return yield(s) && !slices.ContainsFunc(s.Below, func(below *Standing) bool { return !below.walk(yield) })
}

// ShareTree returns the root of the one that a queue uses.
func (s *Service) ShareTree(ctx context.Context, queue string) (*Standing, error) {
	survey := query.TreeSurvey{Queue: model.QueueName(queue)}
	if err := s.core.InSlices(ctx, func(c *scheduler.Cluster) (bool, error) {
		return c.Query().SurveyTree(&survey, service.StepSize)
	}); err != nil {
		return nil, err
	}
	return describeTree(survey.Standings()), nil
}

func describeTree(top []fairshare.Standing) *Standing {
	root := &Standing{Claims: map[string]*Claim{}}
	for i := range top {
		account := describeStanding(&top[i], "")
		root.Below = append(root.Below, account)
		root.Slots += account.Slots
		root.Waiting += account.Waiting
		for resource, claim := range account.Claims {
			root.ensure(resource).Held += claim.Held
			root.ensure(resource).Wanted += claim.Wanted
		}
	}
	for resource, whole := range root.Claims {
		whole.Due = 1
		whole.Had = 1
		root.divide(resource, whole.Held)
	}
	return root
}

func describeStanding(from *fairshare.Standing, above string) *Standing {
	s := &Standing{
		Name: from.Name, Path: above + from.Name, Shares: from.Shares, Priority: from.Priority,
		CPUSeconds: from.CPUSeconds, RunSeconds: from.RunSeconds, Slots: from.Slots, Waiting: from.Waiting.Jobs,
		Claims: map[string]*Claim{},
	}
	for _, h := range from.Held {
		s.ensure(resourceName(h.Resource)).Held = model.Amount(h.Amount).Units()
	}
	for _, h := range from.Waiting.Wanted {
		s.ensure(resourceName(h.Resource)).Wanted = model.Amount(h.Amount).Units()
	}
	if s.Waiting > 0 { // the core may not have got to what they want
		slots := s.ensure(string(fairshare.Slots))
		slots.Wanted = max(slots.Wanted, float64(s.Waiting))
	}
	for _, p := range from.Portions {
		s.ensure(resourceName(p.Resource)).Had = p.Had
	}
	for i := range from.Below {
		s.Below = append(s.Below, describeStanding(&from.Below[i], s.Path+"/"))
	}
	return s
}

// resourceName is as rusage has it.
func resourceName(r fairshare.Resource) string {
	if model.ResourceName(r) == model.GPUs {
		return "ngpus_physical"
	}
	return string(r)
}

// divide hands a group's due on to those below it. Whole is what the tree holds. While that is nothing, all who ask
// are due their shares of whatever it will get.
func (s *Standing) divide(resource string, whole float64) {
	asked := func(a *Standing) float64 {
		claim := a.Claim(resource)
		if whole == 0 && claim.Wanted > 0 {
			return 1
		} else if whole == 0 {
			return 0
		}
		return (claim.Held + claim.Wanted) / whole
	}
	// One that has lost its share is due only what the others leave.
	weight := func(a *Standing) float64 { return max(float64(a.Shares), 1e-9) }
	askers := slices.DeleteFunc(slices.Clone(s.Below), func(a *Standing) bool { return asked(a) == 0 })
	slices.SortStableFunc(askers, func(a, b *Standing) int {
		return cmp.Compare(asked(a)/weight(a), asked(b)/weight(b))
	})
	weightsFrom := make([]float64, len(askers)+1)
	for i, a := range slices.Backward(askers) {
		weightsFrom[i] = weightsFrom[i+1] + weight(a)
	}
	left := s.Claims[resource].Due
	for i, a := range askers {
		due := min(asked(a), left*(weight(a)/weightsFrom[i]))
		a.Claims[resource].Due = due
		left -= due
		a.divide(resource, whole)
	}
}
