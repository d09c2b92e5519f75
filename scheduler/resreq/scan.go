package resreq

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// SyntaxError says where a string went wrong.
type SyntaxError struct {
	// Section is the one that it is in, or "".
	Section string
	Text    string
	// Offset is in bytes, and Problem says what is wrong there.
	Offset  int
	Problem string
}

func (e *SyntaxError) Error() string {
	if e.Offset >= len(e.Text) {
		return fmt.Sprintf("%s at the end of %q", e.Problem, e.Text[max(0, len(e.Text)-40):])
	}
	return fmt.Sprintf("%s at column %d, near %.20q", e.Problem, e.Offset+1, e.Text[e.Offset:])
}

// scanner keeps its first error, and from then on has nothing left to read.
type scanner struct {
	text, rest     string
	section        string
	unit, tempUnit model.Bytes
	err            error
}

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*(?:[-.]\w+)*`)
	bareWord   = regexp.MustCompile(`^[\w.+-]+`)
	quantity   = regexp.MustCompile(`^(?i)((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?)(?:\pZ?([KMGTPE])(?:i?B)?\b)?`)
	integer    = regexp.MustCompile(`^\d{1,7}\b`)
)

func (s *scanner) peek() string {
	s.rest = strings.TrimLeftFunc(s.rest, unicode.IsSpace)
	return s.rest
}

func (s *scanner) take(token string) (taken bool) {
	s.rest, taken = strings.CutPrefix(s.peek(), token)
	return taken
}

// match takes what a pattern finds next, and returns its groups or nil.
func (s *scanner) match(pattern *regexp.Regexp) []string {
	m := pattern.FindStringSubmatch(s.peek())
	if m != nil {
		s.rest = s.rest[len(m[0]):]
	}
	return m
}

func (s *scanner) fail(problem string) {
	if s.err == nil {
		next, _ := utf8.DecodeRuneInString(s.peek())
		if next > unicode.MaxASCII && unicode.Is(unicode.Quotation_Mark, next) {
			problem = "a curly quote stands where a straight one or none should"
		}
		s.err = &SyntaxError{Section: s.section, Text: s.text, Offset: len(s.text) - len(s.rest), Problem: problem}
	}
	s.rest = ""
}

// skip passes over any of the separators, and reports whether there was one.
func (s *scanner) skip(separators string) (found bool) {
	for s.peek() != "" && strings.Contains(separators, s.rest[:1]) {
		s.rest = s.rest[1:]
		found = true
	}
	return found
}

// nextItem passes over the separators of a list, of which people leave too many, and reports whether it goes on.
func (s *scanner) nextItem(separators string) bool { return s.skip(separators) && !s.isAtEndOfList() }

func (s *scanner) isAtEndOfList() bool { return s.peek() == "" || s.rest[0] == ']' || s.rest[0] == '|' }

func (s *scanner) need(token string) {
	if !s.take(token) {
		s.fail(fmt.Sprintf("expected %q", token))
	}
}

func (s *scanner) name() model.ResourceName {
	m := s.match(identifier)
	if m == nil {
		s.fail("expected a resource's name")
		return ""
	}
	return canonical(model.ResourceName(m[0]))
}

func (s *scanner) count() int32 {
	m := integer.FindString(s.peek())
	n, _ := strconv.Atoi(m) // seven digits always fit
	if n == 0 {
		s.fail("expected a positive whole number")
	}
	s.match(integer)
	return int32(n)
}

// units converts the groups of a quantity. Anything with a suffix, and any size, comes out in MB.
func (s *scanner) units(of model.ResourceName, m []string) float64 {
	n, _ := strconv.ParseFloat(m[1], 64) // too many digits give infinity, which is refused or compares rightly
	switch {
	case m[2] != "":
		return n * float64(model.KB<<(10*strings.Index("KMGTPE", strings.ToUpper(m[2])))) / float64(model.MB)
	case isTemp(of):
		return n * float64(s.tempUnit) / float64(model.MB)
	case isSize(of):
		return n * float64(s.unit) / float64(model.MB)
	}
	return n
}
