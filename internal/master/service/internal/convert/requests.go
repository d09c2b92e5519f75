package convert

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// RequestReader checks the syntax of what the jobs of one submission ask, each different thing once.
type RequestReader struct {
	Config   *model.Config
	seen     map[model.Request]*model.Request
	Warnings []string
	// bytes and patterns add up what the core will have to read.
	bytes, patterns int
}

// The limits of all the different requests in one submission.
const (
	mostRequestBytes = 1 << 20
	mostHostPatterns = 1000
)

// Read returns nil for a placement that asks nothing.
func (r *RequestReader) Read(p api.Placement) (*model.Request, *api.Error) {
	var lines []string
	for _, text := range p.Resources {
		if line := strings.TrimSpace(strings.ReplaceAll(string(text), "\n", " ")); line != "" {
			lines = append(lines, line)
		}
	}
	request := model.Request{
		Resources: strings.Join(lines, "\n"), GPU: string(p.GPU),
		Hosts:     model.HostList(strings.TrimSpace(string(p.Hosts))),
		Exclusive: p.Exclusive, Reservation: model.ReservationName(p.Reservation),
		ServiceClass: model.ServiceClassName(p.ServiceClass), WholeHosts: p.WholeHosts,
	}
	if request == (model.Request{}) {
		return nil, nil
	}
	request.Unit, request.TempUnit = r.Config.Unit, r.Config.TempUnit
	if r.seen[request] != nil {
		return r.seen[request], nil
	}
	if refusal := cmp.Or(CheckText("list of hosts", p.Hosts, api.MaxCommandBytes), r.parse(request)); refusal != nil {
		return nil, refusal
	}
	if r.seen == nil {
		r.seen = map[model.Request]*model.Request{}
	}
	shared := new(request) // and not its address, or each call would allocate one
	r.seen[request] = shared
	return shared, nil
}

// parse begins its refusals with the words by which LSF's clients know not to try again.
func (r *RequestReader) parse(request model.Request) *api.Error {
	hosts, err := resreq.ParseHosts(request.Hosts, r.Config.ShortName)
	if err != nil {
		refusal := api.Errorf(api.BadRequest, "Bad host specification: %v", err)
		refusal.Field = "hosts"
		return refusal
	}
	r.bytes += len(request.Hosts) + len(request.Resources)
	r.patterns += hosts.Patterns()
	if r.bytes > mostRequestBytes || r.patterns > mostHostPatterns {
		return api.Errorf(api.LimitExceeded,
			"The different -R and -m of one submission are limited to %d MB, and to %d ranges of hosts",
			mostRequestBytes>>20, mostHostPatterns)
	}
	requirement, err := resreq.ParseRequest(request)
	if err != nil {
		return badRequirement(request, err)
	}
	for _, what := range requirement.Ignored {
		r.Warn(what + " is accepted, but has no effect.")
	}
	return CheckAgreement(requirement)
}

// badRequirement is the refusal of a request whose -R or -gpu cannot be read.
func badRequirement(request model.Request, cause error) *api.Error {
	var place string
	if syntax, ok := errors.AsType[*resreq.SyntaxError](cause); ok && syntax.Section != "" {
		place = "Error in " + syntax.Section + " section: "
	}
	refusal := api.Errorf(api.BadRequirement, "Bad resource requirement syntax: %s%v", place, cause)
	refusal.Field = "resources"
	request.GPU = ""
	if _, err := resreq.ParseRequest(request); err == nil {
		refusal.Field = "gpu"
	}
	return refusal
}

// CheckAgreement refuses a requirement whose -R and -gpu contradict each other.
func CheckAgreement(requirement resreq.Requirement) *api.Error {
	if requirement.Objection == "" {
		return nil
	}
	return api.Errorf(api.BadRequirement,
		"Bad resource requirement syntax: %s", requirement.Objection)
}

// Warn adds a warning, unless it is there already.
func (r *RequestReader) Warn(warning string) {
	if !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}
