package conf

import (
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// withProtection adds the keys that lsb.params, each queue and each application all have.
func (p *parser) withProtection(into *model.Protection, honoured handlers) handlers {
	honoured["NO_PREEMPT_RUN_TIME"] = p.runSpan(&into.After)
	honoured["NO_PREEMPT_FINISH_TIME"] = p.runSpan(&into.BeforeEnd)
	return honoured
}

// runSpan takes as unset the values that bparams prints for that.
func (p *parser) runSpan(into *model.RunSpan) func(syntax.Setting) {
	return func(s syntax.Setting) {
		number, isPercentage := strings.CutSuffix(bare(s), "%")
		percent, err := strconv.ParseInt(strings.TrimSpace(number), 10, 32)
		switch {
		case number == "0" || number == "-1" || number == "2147483647":
			*into = model.RunSpan{}
		case !isPercentage:
			*into = model.RunSpan{}
			p.duration(&into.Time, time.Minute, "minutes")(s)
		case err != nil || percent < 1 || percent > 100:
			p.Errorf(s.Pos, "%s is %q; give a whole percentage from 1%% to 100%%, or minutes", s.Key, s.Value)
		default:
			*into = model.RunSpan{Percent: int32(percent)}
		}
	}
}

// resolvePreemptable reads PREEMPTABLE_RESOURCES, once the site's resources are known.
func (p *parser) resolvePreemptable() {
	for _, word := range words(p.preemptable) {
		name := model.ResourceName(word)
		if word == "ngpus_physical" {
			name = model.GPUs
		}
		p.warnUnlessDeclared(p.preemptable, name)
		p.config.Preemptable = append(p.config.Preemptable, name)
	}
}
