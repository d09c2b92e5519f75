package resreq

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Under returns a job's requirement in a queue that has its own. Both selects, and both
// sames, must hold. Otherwise the job's wins, section by section and amount by amount.
func (r Requirement) Under(queue Requirement) Requirement {
	r.Select = slices.Concat(r.Select, queue.Select)
	r.Same = slices.Concat(r.Same, queue.Same)
	r.Span = cmp.Or(r.Span, queue.Span)
	r.Affinity = cmp.Or(r.Affinity, queue.Affinity)
	r.GPUs = r.GPUs.under(queue.GPUs)
	if r.Order == nil {
		r.Order = queue.Order
	}
	r.Usage = combine(r.Usage, queue.Usage, func(own, usual Use) Use {
		if own.Implied && usual.Amount > 0 {
			return usual
		}
		own.For = cmp.Or(own.For, usual.For)
		return own
	})
	return r
}

// add merges another of a job's strings into r. Where the two contradict each other, the later counts.
func (r *Requirement) add(later Requirement) {
	r.Select = append(r.Select, later.Select...)
	r.Order = append(r.Order, later.Order...)
	r.Same = append(r.Same, later.Same...)
	r.Ignored = append(r.Ignored, later.Ignored...)
	if r.Span.Kind != SpanUnset && later.Span.Kind != SpanUnset && r.Span != later.Span {
		r.contradict("two -R have different span[] sections")
	}
	r.Span = cmp.Or(later.Span, r.Span)
	if cmp.Or(later.Affinity, r.Affinity) != cmp.Or(r.Affinity, later.Affinity) {
		r.contradict("two -R have different affinity[] sections")
	}
	r.Affinity = cmp.Or(later.Affinity, r.Affinity)
	r.addGPUFilter(later.GPUs)
	r.object(later.Objection)
	r.Usage = combine(later.Usage, r.Usage, func(use, earlier Use) Use {
		if use != earlier {
			r.contradict(fmt.Sprintf("two -R reserve %s differently", use.Resource))
		}
		return use
	})
}

// addGPUs merges what -gpu asks into what -R does. Without num it takes the number that rusage has.
func (r *Requirement) addGPUs(gpu Requirement) {
	r.Ignored = append(r.Ignored, gpu.Ignored...)
	r.object(gpu.Objection)
	r.addGPUFilter(gpu.GPUs)
	r.Usage = combine(gpu.Usage, r.Usage, func(use, reserved Use) Use {
		if use.Implied && reserved.Amount > 0 {
			return reserved
		}
		sameScope := reserved.Per == Unscoped || (use.Per == PerSlot) == (reserved.Per == PerSlot)
		if use.Amount != reserved.Amount || !sameScope {
			r.contradict("-gpu and the rusage[] of -R ask for different numbers of GPUs")
		}
		return use
	})
}

func (r *Requirement) contradict(how string) { r.object(how + "; give only one") }

func (r *Requirement) object(why string) { r.Objection = cmp.Or(r.Objection, why) }

// combine pairs each alternative with each. Of a resource in both, it keeps what merge returns.
func combine(first, second [][]Use, merge func(first, second Use) Use) (both [][]Use) {
	if first == nil || second == nil {
		return append(slices.Clip(first), second...)
	}
	for _, uses := range first {
		for _, more := range second {
			all := slices.Clone(uses)
			for _, use := range more {
				if at := indexOf(uses, use.Resource); at >= 0 {
					all[at] = merge(uses[at], use)
				} else {
					all = append(all, use)
				}
			}
			both = append(both, all)
		}
	}
	return both
}

func indexOf(uses []Use, name model.ResourceName) int {
	return slices.IndexFunc(uses, func(u Use) bool { return u.Resource == name })
}

// KeepShape returns the -R of a request that takes the place of another, with what other options rely on in that:
// the span, which may stand for -nnodes, and the number of GPUs for a -gpu without num. An empty -R lifts the span.
func KeepShape(request, earlier model.Request) string {
	now, _ := ParseRequest(request) // both have been read before
	earlier.GPU = ""
	before, _ := ParseRequest(earlier)
	var kept Requirement
	if request.Resources != "" && now.Span.Kind == SpanUnset {
		kept.Span = before.Span
	}
	if now.impliesGPU() {
		for _, uses := range before.Usage {
			if at := indexOf(uses, model.GPUs); at >= 0 && uses[at].Amount > 0 {
				kept.Usage = append(kept.Usage, uses[at:at+1])
			}
		}
		kept.Usage = slices.CompactFunc(kept.Usage, slices.Equal)
	}
	return strings.TrimSpace(request.Resources + "\n" + kept.String())
}

// impliesGPU reports a -gpu for which no alternative states a number.
func (r *Requirement) impliesGPU() bool {
	return r.Usage != nil && !slices.ContainsFunc(r.Usage, func(uses []Use) bool {
		at := indexOf(uses, model.GPUs)
		return at < 0 || !uses[at].Implied
	})
}

// KeepGPUCount returns a -gpu that takes the place of another, with the other's num if it has none.
func KeepGPUCount(text, earlier string) string {
	count := gpuCount.FindStringSubmatch(unquote(earlier))
	keys := unquote(text)
	if count == nil || keys == "" || keys == "-" || gpuCount.MatchString(keys) {
		return text
	}
	return count[1] + ":" + keys
}

var gpuCount = regexp.MustCompile(`(?:^|:)\s*(num\s*=[^:]*)`)
