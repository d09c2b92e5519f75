package dashboard

import (
	"context"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
)

func (h hostRow) origin(kind string) string {
	switch {
	case h.Pool == nil:
		return ""
	case kind == "pool":
		return h.Pool.Queue + "/" + h.Pool.Pool
	case kind == "zone":
		return h.Pool.Zone
	}
	return h.Pool.InstanceType
}

// isIn takes a value of the parameter "state".
func (h hostRow) isIn(state string) bool {
	return state == "" || state == h.Class || state == string(h.Condition) || state == "connected" && h.Connected
}

// hasMachine is how a pool counts: a host may have two, and one that is being terminated counts as draining.
func (h hostRow) hasMachine(state api.InstanceState) bool {
	is := func(own api.InstanceState) bool {
		return own == state || own == api.Terminating && state == api.Draining
	}
	return h.Pool != nil && (is(h.Pool.State) || is(h.Pool.OtherState))
}

// hostFilter is what the page's address says of which hosts to show, but for their state.
type hostFilter struct {
	tests []func(hostRow) bool
	Chips []chip
	// Class is that of the parameter "guarantee", and Held what it uses of that pool on each host.
	Class string
	Held  map[string]int
}

func (f *hostFilter) matches(h hostRow) bool {
	return !slices.ContainsFunc(f.tests, func(passes func(hostRow) bool) bool { return !passes(h) })
}

// hostFilter is of no use until the questions have been asked.
func (v *visit) hostFilter() (f *hostFilter, questions []question) {
	f = new(hostFilter)
	add := func(key, text string, passes func(h hostRow, value string) bool) {
		if value := v.Get(key); value != "" {
			f.Chips = append(f.Chips, chip{key, value, text})
			f.tests = append(f.tests, func(h hostRow) bool { return passes(h, value) })
		}
	}
	for word := range strings.FieldsSeq(strings.ToLower(v.Get("host"))) {
		f.tests = append(f.tests, func(h hostRow) bool {
			return strings.Contains(strings.ToLower(h.Name+" "+h.Machine()), word)
		})
	}
	for _, kind := range origins {
		if parameter := v.Get(kind); parameter != "" {
			f.Chips = append(f.Chips, originChip(kind, parameter))
			f.tests = append(f.tests, func(h hostRow) bool { return isOrigin(parameter, h.origin(kind)) })
		}
	}
	add("name", "named "+v.Get("name"), func(h hostRow, name string) bool { return h.Name == name })
	add("first", "from "+v.Get("first"), func(h hostRow, name string) bool { return compareNames(h.Name, name) >= 0 })
	add("last", "up to "+v.Get("last"), func(h hostRow, name string) bool { return compareNames(h.Name, name) <= 0 })
	add("machine", "with a machine "+words(v.Get("machine")), func(h hostRow, state string) bool {
		return h.hasMachine(api.InstanceState(state))
	})
	add("guarantee", "in use for "+v.Get("guarantee"), func(h hostRow, _ string) bool { return f.Held[h.Name] > 0 })
	if owner := v.Get("guarantee"); owner != "" {
		var pool string
		pool, f.Class, _ = strings.Cut(owner, "/")
		questions = append(questions, into(&f.Held, func(ctx context.Context) (map[string]int, error) {
			return v.services.Cluster.GuaranteeUse(ctx, pool, f.Class)
		}))
	}
	if v.Get("job") == "" {
		return f, questions
	}
	ref, index, isOne := parseElement(v.Get("job"))
	if !isOne {
		v.refuse("job", "a job or an element")
		return f, nil
	}
	ofJob := map[string]bool{}
	add("job", "of job "+v.Get("job"), func(h hostRow, _ string) bool { return ofJob[h.Name] })
	add("reason", "in its way by "+words(v.Get("reason")), func(hostRow, string) bool { return true })
	return f, append(questions, func(ctx context.Context) error { return v.findHostsOf(ctx, ref, index, ofJob) })
}

// findHostsOf finds those of a job's run or, with the parameter "reason", those that are in its way.
func (v *visit) findHostsOf(ctx context.Context, ref api.JobRef, index api.Index, found map[string]bool) error {
	if reason := v.Get("reason"); reason != "" {
		names, err := v.services.Listing.HostsInTheWay(ctx, v.caller, ref.ID, index, parseReason(reason))
		for _, name := range names {
			found[name] = true
		}
		return err
	}
	q := api.JobQuery{JobFilter: api.JobFilter{Jobs: []api.JobRef{ref}}}
	return v.services.Listing.Jobs(ctx, v.caller, q, func(e api.Entry) error {
		if e.Job == nil {
			return api.Errorf(api.NoSuchJob, "Job %v is not found", ref)
		} else if e.Job.Array != "" && index == 0 {
			return api.Errorf(api.BadRequest, "Job %v is an array; name one of its elements", ref)
		}
		found[e.Job.Run.Host] = true
		for _, part := range e.Job.Run.Parts {
			found[part.Host] = true
		}
		return nil
	})
}
