package text

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Printable keeps what somebody else wrote from forging a line, steering a terminal, reversing the text around it,
// or passing for another name. A line end becomes a semicolon, a tab a space, and any other control or format
// character a question mark, unless it is part of how its neighbours are written.
// Bytes that are not UTF-8 stay, since they are letters in other encodings, unless they are controls there.
func Printable[S ~string](s S) string { return sanitise(string(s), ';', ' ') }

// PrintableLines is Printable for text that has been laid out: its line ends and tabs stay.
func PrintableLines(s string) string { return sanitise(s, '\n', '\t') }

func sanitise(s string, lineEnd, tab byte) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r == utf8.RuneError || isUnseen(r) }) {
		return s
	}
	var b strings.Builder
	var last rune // as it is shown
	for rest := s; rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		next, _ := utf8.DecodeRuneInString(rest[size:])
		switch {
		case r == '\n':
			b.WriteByte(lineEnd)
		case r == '\t':
			b.WriteByte(tab)
		case isUnseen(r) && !belongsBetween(last, r, next), size == 1 && unicode.IsControl(rune(rest[0])):
			r = '?'
			b.WriteByte('?')
		default:
			b.WriteString(rest[:size])
		}
		last = r
		rest = rest[size:]
	}
	return b.String()
}

// isUnseen reports whether a character has an effect, or none, in place of a shape.
func isUnseen(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == unicode.MaxASCII
	}
	// The marks that stand before Arabic numbers are format characters too, but are drawn.
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

// belongsBetween reports whether a format character is one that Persian, Thai, Mongolian, the scripts of India or
// an emoji needs there. None of these changes the order of text.
func belongsBetween(last, r, next rune) bool {
	const (
		vowelSeparator    = 0x180e
		zeroWidthSpace    = 0x200b
		nonJoiner, joiner = 0x200c, 0x200d
		blackFlag         = 0x1f3f4
	)
	switch r {
	case vowelSeparator, zeroWidthSpace, nonJoiner, joiner:
		return mayBeJoined(last) || mayBeJoined(next)
	}
	return isTag(r) && (last == blackFlag || isTag(last))
}

func mayBeJoined(r rune) bool {
	return r >= utf8.RuneSelf && r != utf8.RuneError && !isUnseen(r) && !unicode.Is(unicode.Latin, r)
}

// isTag reports whether a character is one of those that spell the region of a flag.
func isTag(r rune) bool { return r >= 0xe0020 && r <= 0xe007f }

// EscapeJSON escapes the control and format characters that JSON lets stand in a string. Its value stays the same.
func EscapeJSON(json []byte) []byte {
	var escaped []byte
	for {
		at := bytes.IndexFunc(json, func(r rune) bool { return r > '~' && isUnseen(r) })
		if at < 0 && escaped == nil {
			return json
		} else if at < 0 {
			return append(escaped, json...)
		}
		r, size := utf8.DecodeRune(json[at:])
		escaped = append(escaped, json[:at]...)
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
		json = json[at+size:]
	}
}
