package monitor

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/series"
	"github.com/scoria-sched/scoria/internal/master/service/cluster"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// The series of share accounts are not in /metrics. Two are parts, from 0 to 1, of what the account's tree holds of a
// resource. The third is the amount that its waiting jobs want.
var (
	shareHas      = shareFamily("share_has")
	shareDue      = shareFamily("share_due")
	shareWanted   = shareFamily("share_wanted")
	shareFamilies = []*family{shareHas, shareDue, shareWanted}
)

func shareFamily(name string) *family {
	return &family{name: name, kind: gauge, labels: []string{"queue", "resource", "account"}}
}

// claim is one account's on one resource.
type claim struct {
	cluster.Claim
	queue, resource, account string
	has                      float64
}

// rank puts the upper levels first, and slots a level before other resources.
func (c *claim) rank() int {
	rank := strings.Count(c.account, "/")
	if c.resource != string(model.Slots) {
		rank++
	}
	return rank
}

// sampleShares also says how long to rest, so that large trees cost no more time or room than small ones.
func (m *Monitor) sampleShares(ctx context.Context) (s *sample, rest time.Duration, _ error) {
	queues, err := m.source.Queues(ctx, nil, false)
	if err != nil {
		return nil, 0, err
	}
	var claims []claim
	accounts := 0
	for _, queue := range busyTrees(queues) {
		root, err := m.source.ShareTree(ctx, queue)
		if err != nil {
			return nil, 0, err
		}
		for account := range root.All {
			accounts++
			claims = appendClaims(claims, queue, root, account)
		}
	}
	s = sampleOf(claims)
	const perSample = 200
	return s, series.Every * time.Duration(1+max(len(s.Gauges), accounts/2)/perSample), nil
}

// busyTrees names each tree that has jobs by the queue that defines it.
func busyTrees(queues []api.Queue) (owners []string) {
	for i := range queues {
		if q := &queues[i]; q.Fairshare != nil && q.Waiting+q.Started > 0 {
			owners = append(owners, q.Fairshare.Queues[0])
		}
	}
	slices.Sort(owners)
	return slices.Compact(owners)
}

func appendClaims(claims []claim, queue string, root, account *cluster.Standing) []claim {
	for resource, own := range account.Claims {
		c := claim{Claim: *own, queue: queue, resource: resource, account: account.Path}
		if c.Held > 0 {
			c.has = c.Held / root.Claim(resource).Held
		}
		if c.Held+c.Wanted > 0 {
			claims = append(claims, c)
		}
	}
	return claims
}

// sampleOf leaves room in the series for those that come and go.
func sampleOf(claims []claim) *sample {
	slices.SortFunc(claims, func(a, b claim) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(b.has+b.Due, a.has+a.Due),
			cmp.Compare(a.account, b.account), cmp.Compare(a.queue, b.queue), cmp.Compare(a.resource, b.resource))
	})
	s := newSample()
	for _, c := range claims[:min(len(claims), series.Accounts.MostOfFamily*9/10)] {
		s.addFloat(shareHas, c.has, c.queue, c.resource, c.account)
		s.addFloat(shareDue, c.Due, c.queue, c.resource, c.account)
		s.addFloat(shareWanted, c.Wanted, c.queue, c.resource, c.account)
	}
	return s
}
