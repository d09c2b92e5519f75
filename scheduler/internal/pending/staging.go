package pending

import (
	"time"

	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// While hosts have staged runs, no slot ever comes free. So jobs are staged strictly in their turn, and when that
// falls to one which cannot be, none are for stagingPause. Work that is mixed with such jobs is thus seldom staged.
const stagingPause = 10 * time.Second

type staging struct {
	pausedUntil model.Time
	// areRecalled says that hosts have been asked for all that are staged.
	areRecalled bool
	// inLine has the classes that wait for nothing but room on the host in hand.
	inLine fairshare.ClassSet
}

// Stage has stage give a host the jobs that are next in line, and returns how many tries that counts for.
func (x *Index) Stage(h *place.Host, stage func(*Entry, place.Plan)) (tries int) {
	const mostPassed = 16
	if x.Now < x.staging.pausedUntil || len(x.collectors.all) > 0 || len(x.reserving) > 0 {
		return 0
	}
	inLine := &x.staging.inLine
	inLine.Set(&x.blocked.open)
	inLine.Merge(&x.blocked.noCapacity)
	inLine.Merge(&x.blocked.deferred)
	var turn stagingTurn
	// The last jobs stay here, for whichever host has room first.
	for passed := 0; passed < mostPassed && h.WantsSuccessor() && x.InShards() > x.cache.Staged(); tries++ {
		e := x.nextToStage(&turn, inLine)
		if e == nil {
			break
		}
		class := e.shard.Class
		mayStage := class.group.MayStage(e.Template) && class.queue.mayStage()
		if mayStage {
			if plan, fits := class.group.TryStaged(e.Template, h); fits {
				if !x.sharesAllowStaging(e) {
					break
				}
				stage(e, plan)
				x.staging.areRecalled = false
				continue
			}
		}
		if class.group.Shuns(h) || class.group.Unschedulable() {
			inLine.Remove(class.id)
			passed++
			continue
		}
		if !mayStage {
			x.staging.pausedUntil = x.Now.Add(stagingPause)
		}
		break
	}
	return tries
}

// mayStage is false where turns go by the slots that are taken just now. Staged ones would count against short jobs.
func (q *Queue) mayStage() bool {
	return q.slotPool == nil && (q.Tree() == nil || !q.Tree().Owner.Factors.Formula)
}

// sharesAllowStaging asks the job's account, and that of its queue among its peers.
func (x *Index) sharesAllowStaging(e *Entry) bool {
	_, peer := e.shard.Class.queue.Peers()
	for _, account := range [...]*fairshare.Account{e.account.share, peer} {
		if account != nil && !account.MayStage(x.Now.Std()) {
			return false
		}
	}
	return true
}

// NoticeRunningDry reports, once, that slots stand idle and no job is left for them but those that are staged.
func (x *Index) NoticeRunningDry() bool {
	if x.staging.areRecalled || x.cache.Staged() == 0 || x.cache.FreeSlots == 0 || x.InShards() > 0 {
		return false
	}
	x.staging.areRecalled = true
	x.PauseStaging()
	return true
}

// PauseStaging keeps the runs that are about to be handed back from being staged again at once.
func (x *Index) PauseStaging() {
	const pause = 2 * time.Second
	x.staging.pausedUntil = max(x.staging.pausedUntil, x.Now.Add(pause))
}

// stagingTurn is an account's, and as long as in TakeTurn.
type stagingTurn struct {
	account *account
	left    int
}

// nextToStage returns the job whose turn it is among some classes, or nil.
func (x *Index) nextToStage(turn *stagingTurn, inLine *fairshare.ClassSet) *Entry {
	if turn.left > 1 {
		turn.left--
		if e := x.first(turn.account, &x.chosenAmong); e != nil && inLine.Has(e.shard.Class.id) {
			return e
		}
	}
	for _, q := range x.order {
		if q.entries == 0 || !q.Dispatches() || !q.classes.Meets(inLine) {
			continue
		}
		among := &x.chosenAmong
		among.Set(inLine)
		if e := x.firstInField(q, among); e != nil {
			*turn = stagingTurn{account: e.account}
			if share := e.account.share; share != nil && len(x.contested) == 0 {
				turn.left = share.Slots() / turnFraction
			}
			return e
		}
	}
	return nil
}
