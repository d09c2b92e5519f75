package conf

import (
	"math"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// addRequeueKeys adds those that a queue and an application both have.
func (p *parser) addRequeueKeys(into *model.RequeuePolicy, honoured handlers) {
	honoured["MAX_JOB_REQUEUE"] = integer(p, &into.Most, 1, math.MaxInt32)
	honoured["REQUEUE_EXIT_VALUES"] = func(s syntax.Setting) {
		policy, err := model.ParseRequeuePolicy(bare(s))
		if err != nil {
			p.Errorf(s.Pos, "%s %v", s.Key, err)
		}
		policy.Most = into.Most
		*into = policy
	}
}

func (p *parser) exitCodes(into *[]int32) func(syntax.Setting) {
	return func(s syntax.Setting) {
		codes, err := model.ParseExitCodes(bare(s))
		if err != nil {
			p.Errorf(s.Pos, "%s %v", s.Key, err)
		}
		*into = codes
	}
}

// queuePolicy returns nil for one that says nothing. One without codes still bounds the jobs that bring their own.
func queuePolicy(policy model.RequeuePolicy) *model.RequeuePolicy {
	if policy.Written == "" && policy.Most == model.DefaultMaxRequeues {
		return nil
	}
	return &policy
}
