package option

import (
	"errors"
	"strings"
	"unicode"
)

// line is a line of a file, which has its quotes still. A word that begins with # ends it.
type line struct{ rest string }

func (l *line) option() (word, bool, error) {
	ahead := line{TrimBlanks(l.rest)}
	w, found, err := ahead.cut(unicode.IsSpace)
	text, isOption := asOption(w.text)
	if !found || !isOption {
		return word{}, false, err
	}
	*l = ahead
	w.text = text
	return w, true, nil
}

func (l *line) value() (word, bool, error) {
	l.rest = TrimBlanks(l.rest)
	return l.cut(unicode.IsSpace)
}

// command splits what follows the options only where a shell would.
func (l *line) command() (words []string, err error) {
	l.rest = TrimBlanks(l.rest)
	for {
		w, found, err := l.cut(isPlainSpace)
		if !found {
			return words, err
		}
		words = append(words, w.text)
	}
}

// cut takes the next word, which ends at a space outside quotes.
func (l *line) cut(isSpace func(rune) bool) (w word, found bool, err error) {
	rest := strings.TrimLeftFunc(l.rest, isSpace)
	if rest == "" || rest[0] == '#' {
		return word{}, false, nil
	}
	var text strings.Builder
	var bareCurlyQuote, unreadable bool
	for {
		end := strings.IndexFunc(rest, func(r rune) bool { return isSpace(r) || r == '"' || r == '\'' })
		if end < 0 {
			end = len(rest)
		}
		text.WriteString(rest[:end])
		bareCurlyQuote = bareCurlyQuote || strings.ContainsFunc(rest[:end], isCurlyQuote)
		unreadable = unreadable || strings.ContainsFunc(rest[:end], IsUnreadable)
		rest = rest[end:]
		if rest == "" || rest[0] != '"' && rest[0] != '\'' {
			l.rest = rest
			return word{text: text.String(), quoted: !bareCurlyQuote, unreadable: unreadable}, true, nil
		}
		quoted, after, closed := strings.Cut(rest[1:], rest[:1])
		if !closed {
			return word{}, false, errors.New("A quote is never closed")
		}
		text.WriteString(quoted)
		rest = after
	}
}
