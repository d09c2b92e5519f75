package model

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// HostName names a host or, where that is said, a range such as node[01-20,25].
type HostName string

// MaxRangeHosts bounds the hosts in one range.
const MaxRangeHosts = 100_000

var hostPattern = regexp.MustCompile(`^(\w[\w.-]{0,252})(?:\[([\d,-]{1,1000})\]([\w.-]{0,252}))?$`)

// IsRange reports whether the name has a list of numbers in brackets.
func (n HostName) IsRange() bool { return strings.Contains(string(n), "[") }

// HostRange is a range that has been read, or one name.
type HostRange struct {
	prefix, suffix string
	spans          []hostSpan
}

type hostSpan struct{ first, last, digits int }

// Range reads a range, or a name.
func (n HostName) Range() (HostRange, error) {
	m := hostPattern.FindStringSubmatch(string(n))
	if m == nil {
		return HostRange{}, errors.New(`a host's name takes letters, digits, "-", "_" and "."`)
	}
	r := HostRange{prefix: m[1], suffix: m[3]}
	size := 0
	for span := range strings.SplitSeq(m[2], ",") {
		firstText, lastText, isRange := strings.Cut(span, "-")
		if m[2] == "" {
			break
		} else if !isRange {
			lastText = firstText
		}
		first, firstErr := strconv.ParseInt(firstText, 10, 32)
		last, lastErr := strconv.ParseInt(lastText, 10, 32)
		if firstErr != nil || lastErr != nil || first > last || len(firstText) > 10 {
			return HostRange{}, fmt.Errorf("%q is not a rising range", span)
		}
		size += int(last-first) + 1
		if size > MaxRangeHosts {
			return HostRange{}, fmt.Errorf("over %d hosts in one range", MaxRangeHosts)
		}
		r.spans = append(r.spans, hostSpan{int(first), int(last), len(firstText)})
	}
	return r, nil
}

// Has reports whether Expand would give the name.
func (r HostRange) Has(name HostName) bool {
	text, begins := strings.CutPrefix(string(name), r.prefix)
	text, ends := strings.CutSuffix(text, r.suffix)
	if !begins || !ends || r.spans == nil {
		return begins && ends && text == ""
	}
	n, err := strconv.ParseUint(text, 10, 31)
	return err == nil && slices.ContainsFunc(r.spans, func(s hostSpan) bool {
		return s.first <= int(n) && int(n) <= s.last &&
			(len(text) == s.digits || len(text) > s.digits && text[0] != '0')
	})
}

// Expand returns the names in a range, or the one name. Zero padding is kept.
func (n HostName) Expand() (names []HostName, err error) {
	r, err := n.Range()
	if err == nil && r.spans == nil {
		return []HostName{n}, nil
	}
	for _, s := range r.spans {
		for i := s.first; i <= s.last; i++ {
			names = append(names, HostName(fmt.Sprintf("%s%0*d%s", r.prefix, s.digits, i, r.suffix)))
		}
	}
	return names, err
}

// ShortName returns a name or range without the first of StripDomains that it ends in.
func (c *Config) ShortName(name HostName) HostName {
	for _, domain := range c.StripDomains {
		if at := len(name) - len(domain); at > 0 && strings.EqualFold(string(name[at:]), domain) {
			return name[:at]
		}
	}
	return name
}

// HostGroup is a row of lsb.hosts.
type HostGroup struct {
	Name    GroupName `json:"name"`
	Include HostSet   `json:"include"`
	Exclude HostSet   `json:"exclude,omitzero"`
}

// HostSet names hosts by their short names, whether or not they have joined.
type HostSet struct {
	// Names is sorted.
	Names []HostName `json:"names,omitempty"`
	// In Patterns, * is any text.
	Patterns []string `json:"patterns,omitempty"`
	// Groups come earlier in the file.
	Groups []GroupName `json:"groups,omitempty"`
}

// HostGroup returns the host group of that name, or nil.
func (c *Config) HostGroup(name GroupName) *HostGroup {
	for i := range c.HostGroups {
		if c.HostGroups[i].Name == name {
			return &c.HostGroups[i]
		}
	}
	return nil
}

// GroupsOf returns the host groups that a host is in.
func (c *Config) GroupsOf(host HostName) (groups []GroupName) {
	host = c.ShortName(host)
	has := func(s *HostSet) bool {
		_, named := slices.BinarySearch(s.Names, host)
		return named || slices.ContainsFunc(s.Groups, func(g GroupName) bool { return slices.Contains(groups, g) }) ||
			slices.ContainsFunc(s.Patterns, func(pattern string) bool {
				matches, _ := path.Match(pattern, string(host)) // stars are all that is special in it
				return matches
			})
	}
	for i := range c.HostGroups {
		if g := &c.HostGroups[i]; has(&g.Include) && !has(&g.Exclude) {
			groups = append(groups, g.Name)
		}
	}
	return groups
}
