// Package reference knows the sections and keys of LSF's configuration files, and which values restrict something.
// It does not know which of them Scoria acts on.
package reference

import (
	_ "embed"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
)

//go:embed keys.txt
var text string

// Section is one kind of section of a file. That of lsf.conf has no name.
type Section struct {
	File, Name string
	// Restricts is for a section without Keys.
	Restricts bool
	Keys      map[string]Rule
}

// String gives the section as a message names it.
func (s Section) String() string {
	if s.Name == "" {
		return s.File
	}
	return "the " + s.Name + " section of " + s.File
}

// Rule says which values of a key restrict. By its zero value none does.
type Rule struct {
	words []string
	// inverted makes the words those that do not restrict.
	inverted bool
}

// Restricts is given the words of a value.
func (r Rule) Restricts(value []string) bool {
	return slices.ContainsFunc(value, func(word string) bool {
		n, err := strconv.ParseFloat(word, 64)
		word = strings.ToUpper(word)
		switch {
		case err == nil && n >= math.MaxInt32-1:
			return false
		case err == nil:
			word = strconv.FormatFloat(n, 'f', -1, 64)
		case word == "YES" || word == "NO":
			word = word[:1]
		}
		return slices.Contains(r.words, word) != r.inverted
	})
}

// Sections returns those of all files. The cluster's file is called lsf.cluster.
var Sections = sync.OnceValue(func() (all []Section) {
	var rule Rule
	for line := range strings.Lines(text) {
		switch line[0] {
		case '#', '\n':
		case '[':
			heading, mark, _ := strings.Cut(line[1:], "]")
			file, name, _ := strings.Cut(heading, " ")
			restricts := strings.TrimSpace(mark) == "restricts"
			all = append(all, Section{File: file, Name: name, Restricts: restricts, Keys: map[string]Rule{}})
		default:
			if head, keys, begins := strings.Cut(line, ":"); begins {
				words := strings.Fields(head)
				rule = Rule{words: words[1:], inverted: words[0] == "always" || words[0] == "unless"}
				line = keys
			}
			for key := range strings.FieldsSeq(line) {
				all[len(all)-1].Keys[key] = rule
			}
		}
	}
	return all
})

// Find takes a section's name in any case.
func Find(file, name string) (section Section, found bool) {
	i := slices.IndexFunc(Sections(), func(s Section) bool { return s.File == file && strings.EqualFold(s.Name, name) })
	if i < 0 {
		return Section{}, false
	}
	return Sections()[i], true
}
