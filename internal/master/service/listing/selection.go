package listing

import (
	"context"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/internal/master/service/internal/filter"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// maxNamedElements bounds the indices that one request may list.
const maxNamedElements = 10_000_000

// selection is an api.JobFilter, checked and ready to match.
type selection struct {
	viewer  *viewer
	targets []model.Target
	users   *filter.Users
	queues  filter.Set[model.QueueName]
	hosts   filter.Set[model.HostName]
	// anyHost takes in those that have since been forgotten.
	anyHost         bool
	projects        filter.Set[string]
	applications    filter.Set[model.ApplicationName]
	classes         filter.Set[model.ServiceClassName]
	userGroups      filter.Set[model.GroupName]
	licenseProjects filter.Set[string]
	reservations    filter.Set[model.ReservationName]
	// jobGroups lack a final slash.
	jobGroups filter.Set[string]
	resource  model.ResourceName
	// name is a pattern cut at its stars, and elements the indices after it.
	name     []string
	elements model.IndexSet
	// skim is for a query.JobQuery.
	skim func(id, place model.JobID) bool
	// charges is nil unless they are wanted.
	charges *chargeReader
}

func (s *Service) newSelection(ctx context.Context, caller service.Caller, f api.JobFilter) (*selection, error) {
	users := listOf(f.User, f.Users)
	if len(users) == 0 && len(f.Jobs) == 0 {
		users = listOf(caller.User, nil)
	}
	queues, hostWords := listOf(f.Queue, f.Queues), listOf(f.Host, f.Hosts)
	sel := &selection{
		viewer:          newViewer(s.core.Config(), caller),
		users:           filter.UsersOf(s.core.Config(), caller.User, users),
		queues:          filter.UnlessAll[model.QueueName](queues),
		anyHost:         slices.Contains(hostWords, "all"),
		projects:        chooseAmong[string](f.Project, f.Projects),
		applications:    chooseAmong[model.ApplicationName](f.Application, f.Applications),
		classes:         filter.UnlessAll[model.ServiceClassName](f.ServiceClasses),
		userGroups:      filter.UnlessAll[model.GroupName](f.UserGroups),
		licenseProjects: chooseAmong[string]("", f.LicenseProjects),
		reservations:    filter.Of[model.ReservationName](f.Reservations),
	}
	var jobGroups []string
	for _, group := range listOf(f.JobGroup, f.JobGroups) {
		jobGroups = append(jobGroups, strings.TrimSuffix(string(group), "/"))
	}
	sel.jobGroups = filter.UnlessAll[string](jobGroups)

	name, list := splitIndices(string(f.Name))
	ranges := slices.Clone(list)
	for _, ref := range f.Jobs {
		ranges = append(ranges, ref.Elements...)
	}
	var named convert.IndexCost
	named.Add(ranges)
	if named.Indices > maxNamedElements {
		return nil, api.Errorf(api.LimitExceeded, "%d indices are over the limit of %d in one request", named.Indices,
			maxNamedElements)
	} else if refusal := named.CheckScatter(); refusal != nil {
		return nil, refusal
	}
	sel.elements = convert.IndexSet(list)
	if name != "" {
		sel.name = strings.Split(name, "*")
	}
	for _, ref := range f.Jobs {
		sel.targets = append(sel.targets, model.Target{
			Job: model.JobID(ref.ID), Elements: convert.IndexSet(ref.Elements),
		})
	}

	if len(queues) > 0 {
		if _, err := s.cluster.Queues(ctx, queues, false); err != nil {
			return nil, err
		}
	}
	if len(hostWords) > 0 {
		hosts, err := s.cluster.Hosts(ctx, hostWords)
		if err != nil {
			return nil, err
		}
		sel.hosts = filter.Set[model.HostName]{}
		for i := range hosts {
			sel.hosts[model.HostName(hosts[i].Name)] = true
		}
	}
	return sel, nil
}

// splitIndices cuts "name[1-5]" in two. Brackets around anything else, or not at the end, are part of the name.
func splitIndices(pattern string) (string, api.IndexList) {
	if at := strings.LastIndex(pattern, "["); at >= 0 {
		text, after, _ := strings.Cut(pattern[at+1:], "]")
		if list, err := api.ParseIndexList(text); err == nil && (after == "" || after[0] == '%') {
			return pattern[:at], list
		}
	}
	return pattern, nil
}

func (sel *selection) matches(j *model.Job) bool {
	return sel.users.Has(j.User) && sel.matchesChangeable(changeableOf(j)) &&
		sel.applications.Has(j.More().Application) && sel.userGroups.Has(j.Group) && sel.viewer.sees(j) &&
		sel.inLicenseProject(j) && sel.inReservation(j) &&
		(sel.name == nil || matchesPattern(sel.viewer.searchableName(j), sel.name))
}

// withoutChangeable returns one that does not go by a changeable, or nil if this one does not either.
func (sel *selection) withoutChangeable() *selection {
	if sel.queues == nil && sel.projects == nil && sel.jobGroups == nil && sel.classes == nil {
		return nil
	}
	lasting := *sel
	lasting.queues, lasting.projects, lasting.jobGroups, lasting.classes = nil, nil, nil, nil
	return &lasting
}

// changeable is what pages select by, and a change can make an array's elements differ in.
type changeable struct {
	queue             model.QueueName
	project, jobGroup string
	class             model.ServiceClassName
}

func changeableOf(j *model.Job) changeable {
	return changeable{j.Queue, j.Project, j.More().JobGroup, j.ServiceClass()}
}

func (sel *selection) matchesChangeable(c changeable) bool {
	return sel.queues.Has(c.queue) && sel.projects.Has(c.project) && sel.classes.Has(c.class) &&
		sel.inJobGroup(c.jobGroup)
}

// inLicenseProject never goes by one that is hidden, or guesses would tell it.
func (sel *selection) inLicenseProject(j *model.Job) bool {
	return sel.licenseProjects == nil ||
		sel.licenseProjects[j.More().LicenseProject] && sel.viewer.visibility(ownershipOf(j)) == model.VisibleInFull
}

func (sel *selection) inReservation(j *model.Job) bool {
	if sel.reservations == nil {
		return true
	}
	return j.Request != nil && j.Request.Reservation != "" &&
		(sel.reservations["all"] || sel.reservations[j.Request.Reservation])
}

// inJobGroup tries a group, and each above it.
func (sel *selection) inJobGroup(group string) bool {
	if sel.jobGroups == nil || group == "" {
		return sel.jobGroups == nil
	}
	for group != "" && !sel.jobGroups[group] {
		group = group[:max(0, strings.LastIndexByte(group, '/'))]
	}
	return sel.jobGroups[group]
}

func (sel *selection) matchesOutcome(o *model.Outcome) bool {
	return sel.viewer.seesOutcome(o) && sel.matches(o.Job)
}

// matchesPattern reports whether text is the parts in order, with anything between them.
func matchesPattern(text string, parts []string) bool {
	text, ok := strings.CutPrefix(text, parts[0])
	last := len(parts) - 1
	if !ok || last == 0 {
		return ok && text == ""
	}
	for _, part := range parts[1:last] {
		_, text, ok = strings.Cut(text, part)
		if !ok {
			return false
		}
	}
	return strings.HasSuffix(text, parts[last])
}

// keepsRun reports whether a run is among the selected, and among wanted if that is not empty.
func (sel *selection) keepsRun(r *model.Run, wanted model.IndexSet) bool {
	among := func(set model.IndexSet) bool { return set.Empty() || set.Has(r.ID.Index) }
	onHost := sel.hosts.Has(r.Host) || sel.anyHost && r.Host != "" ||
		r.Allocation != nil && slices.ContainsFunc(r.Allocation.Parts, func(p model.Part) bool {
			return sel.hosts[p.Host]
		})
	return onHost && among(wanted) && among(sel.elements)
}

// keepWithoutRun is keepsRun for elements that have no host.
func (sel *selection) keepWithoutRun(elements, wanted model.IndexSet) model.IndexSet {
	if sel.hosts != nil {
		return model.IndexSet{}
	}
	return filter.Narrow(elements, wanted, sel.elements)
}

// chooseAmong is for things that may be named "all". That stands for all in the list, and for itself as the one.
func chooseAmong[Name, From ~string](one From, more []From) filter.Set[Name] {
	if slices.Contains(more, "all") {
		return nil
	}
	return filter.Of[Name](listOf(one, more))
}

// listOf joins a filter's field for one name with its field for more.
func listOf[S ~string](one S, more []S) []S {
	if one == "" {
		return more
	}
	return append([]S{one}, more...)
}
