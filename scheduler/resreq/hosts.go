package resreq

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Hosts is a list such as "h1 rack[1-4]+2 gpu* others ~h3". A nil one takes in every host.
type Hosts struct {
	// Words are the names and ranges in it, which may be of groups.
	Words            []model.HostName
	include, exclude hostChoices
	// others is the preference of the hosts that are not named, or -1 if they are left out.
	others int
	// Best is the highest preference.
	Best int
}

type hostChoices struct {
	names    map[model.HostName]int
	patterns []hostPattern
}

type hostPattern struct {
	has        func(model.HostName) bool
	preference int
}

// maxHostPatterns bounds the ranges and wildcards in a list, each of which is tried on each host.
const maxHostPatterns = 256

var (
	hostWord  = regexp.MustCompile(`(?:\[[^\]\s]*\]|[^\s\pZ,()])+`)
	hostParts = regexp.MustCompile(`^(~?)([^+!]+?)/?(?:\+(\d{0,6}))?$`)
	wildcard  = regexp.MustCompile(`^[\w.-]*\*[\w.*-]*$`)
)

// ParseHosts reads a list, and gives nil for an empty one. Short gives a name's usual form.
func ParseHosts(list model.HostList, short func(model.HostName) model.HostName) (*Hosts, error) {
	words := hostWord.FindAllString(unquote(string(list)), -1)
	if len(words) == 0 {
		return nil, nil
	}
	h := &Hosts{
		others: -1, include: hostChoices{names: map[model.HostName]int{}},
		exclude: hostChoices{names: map[model.HostName]int{}},
	}
	if !slices.ContainsFunc(words, func(word string) bool { return word[0] != '~' }) {
		h.others = 0
	}
	for _, word := range words {
		if err := h.add(word, short); err != nil {
			return nil, fmt.Errorf("%.100s: %w", word, err)
		}
	}
	return h, nil
}

func (h *Hosts) add(word string, short func(model.HostName) model.HostName) error {
	m := hostParts.FindStringSubmatch(word)
	if m == nil {
		return fmt.Errorf("a host is written name, name+2 or ~name")
	}
	preference, _ := strconv.Atoi(m[3]) // none is zero
	if strings.HasSuffix(word, "+") {
		preference = 1
	}
	choices := &h.include
	name := short(model.HostName(m[2]))
	h.Best = max(h.Best, preference)
	if m[1] != "" {
		choices = &h.exclude
	}
	switch {
	case name == "none" || name == "allremote":
	case (name == "all" || name == "others") && m[1] == "":
		h.others = preference
	case wildcard.MatchString(string(name)):
		choices.patterns = append(choices.patterns, hostPattern{func(host model.HostName) bool {
			matches, _ := path.Match(string(name), string(host)) // stars are all that is special in it
			return matches
		}, preference})
	default:
		r, err := name.Range()
		if err != nil {
			return err
		}
		h.Words = append(h.Words, name)
		if name.IsRange() {
			choices.patterns = append(choices.patterns, hostPattern{r.Has, preference})
		} else {
			choices.names[name] = max(choices.names[name], preference)
		}
	}
	if h.Patterns() > maxHostPatterns {
		return fmt.Errorf("the list has over %d ranges and wildcards, which is the limit", maxHostPatterns)
	}
	return nil
}

// Preference returns that of a host by its short name and groups, or -1 if it is not in the list.
func (h *Hosts) Preference(name model.HostName, groups []model.GroupName) int {
	if h == nil {
		return 0
	} else if h.exclude.find(name, groups) >= 0 {
		return -1
	} else if preference := h.include.find(name, groups); preference >= 0 {
		return preference
	}
	return h.others
}

// Patterns counts its ranges and wildcards.
func (h *Hosts) Patterns() int {
	if h == nil {
		return 0
	}
	return len(h.include.patterns) + len(h.exclude.patterns)
}

// IsAll reports whether no host could be left out.
func (h *Hosts) IsAll() bool {
	return h == nil || h.others >= 0 && len(h.exclude.names)+len(h.exclude.patterns) == 0
}

func (c *hostChoices) find(name model.HostName, groups []model.GroupName) int {
	if preference, named := c.names[name]; named {
		return preference
	}
	best := -1
	for _, group := range groups {
		if preference, named := c.names[model.HostName(group)]; named {
			best = max(best, preference)
		}
	}
	for _, p := range c.patterns {
		if p.has(name) {
			best = max(best, p.preference)
		}
	}
	return best
}
