package submit

import (
	"slices"
	"strings"
	"unicode"

	"github.com/scoria-sched/scoria/internal/lsf/internal/lazy"
)

// section is part of a -R, as in name[body]. Only the master reads a body in full, and finds its faults.
type section struct{ name, body string }

func (s section) String() string { return s.name + "[" + s.body + "]" }

var (
	sectionPattern = lazy.Regexp(`(\w+)[\s\pZ]*\[((?:[^\]'"]|'[^']*'|"[^"]*")*)\]`)
	enclosed       = lazy.Regexp(`^(?:"(.*)"|'(.*)')$`)
	amountPattern  = lazy.Regexp(`([\w.-]+)[\s\pZ]*=[\s\pZ]*([^,:|]*)`)
)

func isSeparator(r rune) bool { return unicode.IsSpace(r) || r == ',' }

// sectionsOf takes text outside any section for a select.
func sectionsOf(requirement string) (sections []section) {
	text := enclosed().ReplaceAllString(strings.TrimSpace(requirement), "$1$2")
	addBare := func(bare string) {
		if test := strings.TrimFunc(bare, isSeparator); test != "" {
			sections = append(sections, section{"select", test})
		}
	}
	end := 0
	for _, m := range sectionPattern().FindAllStringSubmatchIndex(text, -1) {
		addBare(text[end:m[0]])
		sections = append(sections, section{text[m[2]:m[3]], text[m[4]:m[5]]})
		end = m[1]
	}
	addBare(text[end:])
	return sections
}

func joinSections(sections []section) string {
	words := make([]string, len(sections))
	for i, s := range sections {
		words[i] = s.String()
	}
	return strings.Join(words, " ")
}

// amounts returns what a rusage reserves, by resource.
func amounts(body string) map[string]string {
	found := map[string]string{}
	for _, m := range amountPattern().FindAllStringSubmatch(body, -1) {
		if m[1] != "duration" && m[1] != "decay" {
			found[m[1]] = strings.TrimSpace(m[2])
		}
	}
	return found
}

// overrides are the parts that later -R replace in earlier ones: whole sections, and single resources of rusage.
type overrides struct{ sections, resources map[string]bool }

func overridesOf(requirements []string) overrides {
	o := overrides{map[string]bool{}, map[string]bool{}}
	for _, requirement := range requirements {
		for _, s := range sectionsOf(requirement) {
			if s.name != "rusage" {
				o.sections[s.name] = true
				continue
			}
			for resource := range amounts(s.body) {
				o.resources[resource] = true
			}
		}
	}
	return o
}

// removeFrom returns the rest of another requirement.
func (o overrides) removeFrom(requirement string) string {
	all := sectionsOf(requirement)
	var left []section
	for _, s := range all {
		if s.name == "rusage" {
			s.body = o.removeFromUsage(s.body)
		}
		if s.body != "" && !o.sections[s.name] {
			left = append(left, s)
		}
	}
	if slices.Equal(left, all) {
		return requirement
	}
	return joinSections(left)
}

// removeFromUsage returns "" if the overrides make up one of the alternatives.
func (o overrides) removeFromUsage(body string) string {
	isClaimed := func(item string) bool {
		resource, _, _ := strings.Cut(item, "=")
		return o.resources[strings.TrimSpace(resource)]
	}
	var alternatives []string
	for alternative := range strings.SplitSeq(body, "||") {
		var groups []string
		for group := range strings.SplitSeq(alternative, ",") {
			left := strings.Join(slices.DeleteFunc(strings.Split(group, ":"), isClaimed), ":")
			if left == group || len(amounts(left)) > 0 {
				groups = append(groups, left)
			}
		}
		if groups == nil {
			return ""
		}
		alternatives = append(alternatives, strings.Join(groups, ","))
	}
	return strings.TrimSpace(strings.Join(alternatives, "||"))
}
