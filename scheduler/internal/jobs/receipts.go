package jobs

import (
	"github.com/scoria-sched/scoria/scheduler/model"
)

// receipts remembers recent submissions, so that a retry makes no more jobs.
type receipts struct {
	byKey    map[receiptKey]*model.Receipt
	byExpiry []*model.Receipt
}

type receiptKey struct {
	user    model.UserName
	request model.RequestID
}

// Receipt returns that of an earlier submission, or nil.
func (s *Store) Receipt(user model.UserName, request model.RequestID) *model.Receipt {
	return s.receipts.byKey[receiptKey{user, request}]
}

func (all *receipts) add(r *model.Receipt) {
	all.byKey[receiptKey{r.User, r.Request}] = r
	all.byExpiry = append(all.byExpiry, r)
}

func (all *receipts) nextExpiry() model.Time {
	if len(all.byExpiry) == 0 {
		return 0
	}
	return all.byExpiry[0].Expires
}

// expire leaves the slice's elements alone: a snapshot may be reading them.
func (all *receipts) expire(now model.Time) {
	for len(all.byExpiry) > 0 && all.byExpiry[0].Expires <= now {
		delete(all.byKey, receiptKey{all.byExpiry[0].User, all.byExpiry[0].Request})
		all.byExpiry = all.byExpiry[1:]
	}
	if len(all.byExpiry) == 0 {
		all.byExpiry = nil
	}
}
