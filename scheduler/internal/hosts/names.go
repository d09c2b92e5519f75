package hosts

import (
	"iter"
	"maps"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/text/spelling"
	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// NameOf returns the name by which a host is known, or else its short one.
// So a change of LSF_STRIP_DOMAIN renames no host from under its runs.
func (r *Registry) NameOf(name model.HostName) model.HostName {
	short := r.Config.ShortName(name)
	forms := []model.HostName{name, short}
	for _, domain := range r.Config.StripDomains {
		forms = append(forms, short+model.HostName(domain))
	}
	for _, form := range forms {
		if r.byName[form] != nil || r.keyring.Has(form) {
			return form
		}
	}
	return short
}

// Named returns the hosts that a word stands for: a host by any form of its name, a host group, or "all".
func (r *Registry) Named(word model.HostName) (_ []model.HostName, isKnown bool) {
	if name := r.NameOf(word); r.byName[name] != nil {
		return []model.HostName{name}, true
	}
	switch group := model.GroupName(word); {
	case word == "all":
		return base.SortedKeys(r.byName), true
	case r.Config.HostGroup(group) != nil:
		outside := func(name model.HostName) bool { return !slices.Contains(r.Config.GroupsOf(name), group) }
		return slices.DeleteFunc(base.SortedKeys(r.byName), outside), true
	}
	return nil, false
}

// ShortNames is Named for short names, and also takes a range or a host that IsExpected.
func (r *Registry) ShortNames(word model.HostName) (names []model.HostName, err error) {
	if r.IsExpected(word) {
		names, err = word.Expand()
	} else if named, isKnown := r.Named(word); isKnown {
		names = named
	} else {
		err = r.NoSuchHost(word)
	}
	for i := range names {
		names[i] = r.Config.ShortName(names[i])
	}
	return names, err
}

// IsExpected reports whether a host has joined, or has a token or a row in the configuration.
// A rack may have gaps, so of a range any one will do.
func (r *Registry) IsExpected(word model.HostName) bool {
	short, own := r.Config.ShortName(word), r.NameOf(word)
	_, hasSlots := r.Config.HostSlots[short]
	_, hasTraits := r.Config.HostTraits[short]
	if hasSlots || hasTraits || r.byName[own] != nil || r.keyring.Has(own) {
		return true
	}
	rack, err := short.Range()
	if err != nil || !word.IsRange() {
		return false
	}
	for _, names := range [...]iter.Seq[model.HostName]{
		maps.Keys(r.byName), r.keyring.Names(), maps.Keys(r.Config.HostSlots), maps.Keys(r.Config.HostTraits),
	} {
		for name := range names {
			if rack.Has(r.Config.ShortName(name)) {
				return true
			}
		}
	}
	return false
}

// NoSuchHost returns the refusal of a name, with a hint at what it meant. That costs a look at every host.
func (r *Registry) NoSuchHost(name model.HostName) error {
	known := slices.Collect(maps.Keys(r.byName))
	for _, group := range r.Config.HostGroups {
		known = append(known, model.HostName(group.Name))
	}
	hint := spelling.Hint(name, slices.Values(known))
	return api.Errorf(api.NoSuchHost, "%s: Bad host name, host group name or cluster name%s", name, hint)
}
