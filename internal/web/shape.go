package web

import (
	"unicode/utf8"

	"github.com/scoria-sched/scoria/api"
)

const (
	// maxListItems bounds one list, and maxItems all of a request's, with the fields of its objects.
	maxListItems, maxItems = 200_000, 2_000_000
	// maxTextBytes has room for a script in base64.
	maxTextBytes = 6 << 20
	// maxDepth is more than any request has.
	maxDepth = 16
)

// shape measures JSON as it comes, for what would make it far larger in memory. It leaves the syntax to the decoder.
type shape struct {
	items int
	// commas has those of each list or object that is open.
	commas [maxDepth + 1]int
	depth  int

	inText bool
	// text counts each escape as one byte. Of the present one, escape bytes are to come, or with -1 its letter.
	text, escape int
	// partial is the start of a character.
	partial []byte
}

func (s *shape) scan(next []byte) error {
	for _, c := range next {
		var refusal *api.Error
		switch {
		case !s.inText:
			refusal = s.scanStructure(c)
		case c >= utf8.RuneSelf || len(s.partial) > 0:
			refusal = s.scanCharacter(c)
		case s.escape < 0 && c == 'u':
			s.escape = 4
		case s.escape != 0:
			s.escape = max(0, s.escape-1)
		case c == '"':
			s.inText = false
		case c == '\\':
			s.escape = -1
			s.text++
		default:
			s.text++
		}
		if refusal != nil {
			return refusal
		} else if s.text > maxTextBytes {
			return api.Errorf(api.LimitExceeded,
				"A text in the request is too long: the limit of a script is %d bytes", api.MaxScriptBytes)
		}
	}
	return nil
}

func (s *shape) scanStructure(c byte) *api.Error {
	switch c {
	case '"':
		s.inText = true
		s.text = 0
	case '[', '{':
		if s.depth == maxDepth {
			return api.Errorf(api.BadRequest, "The request's JSON is nested too deeply")
		}
		s.depth++
		s.commas[s.depth] = 0
	case ']', '}':
		s.depth = max(0, s.depth-1)
	case ',':
		s.items++
		s.commas[s.depth]++
		if s.commas[s.depth] >= maxListItems {
			return api.Errorf(api.LimitExceeded, "A list in the request is over the limit of %d items", maxListItems)
		} else if s.items >= maxItems {
			return api.Errorf(api.LimitExceeded, "The request is over the limit of %d values", maxItems)
		}
	}
	return nil
}

// scanCharacter refuses what the decoder would silently replace, with three bytes for each.
func (s *shape) scanCharacter(c byte) *api.Error {
	s.text++
	s.partial = append(s.partial, c)
	if !utf8.FullRune(s.partial) {
		return nil
	} else if !utf8.Valid(s.partial) {
		return api.Errorf(api.BadRequest, `The request's JSON is not UTF-8; send such text as {"base64": ...}`)
	}
	s.partial = s.partial[:0]
	return nil
}
