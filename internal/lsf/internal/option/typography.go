package option

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Web pages and word processors put other characters in place of spaces, dashes and quotes.
// This file says which those are, for every source of options.

// isDash takes in the minus sign and the soft hyphen.
func isDash(r rune) bool { return unicode.In(r, unicode.Dash, unicode.Hyphen) }

// isPastedSpace reports a space at which a shell does not split words.
func isPastedSpace(r rune) bool { return r > unicode.MaxASCII && unicode.IsSpace(r) }

// isPlainSpace reports a space at which it does.
func isPlainSpace(r rune) bool { return r <= unicode.MaxASCII && unicode.IsSpace(r) }

// isBlank reports a space, or a character that does not show, such as a space of no width.
func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) && !isDash(r) }

func isCurlyQuote(r rune) bool { return r >= '\u2018' && r <= '\u201f' }

// IsUnreadable reports a byte that is not UTF-8, or the mark that a conversion has left for one.
// In another encoding it may have been a space, a dash or a quote.
func IsUnreadable(r rune) bool { return r == utf8.RuneError }

// Unreadable is the error for text that has such a byte where it matters.
func Unreadable(text string) error {
	return fmt.Errorf("%+.60q is not UTF-8 text; type it again, or save the file as UTF-8", text)
}

// checkCommand refuses a first word that may have been meant for an option.
func checkCommand(words []string) error {
	if len(words) > 0 && strings.IndexFunc(words[0], IsUnreadable) == 0 {
		return Unreadable(words[0])
	}
	return nil
}

// TrimBlanks drops the spaces and invisible characters that text begins with.
func TrimBlanks(text string) string { return strings.TrimLeftFunc(text, isBlank) }

// Begins reports whether text begins with an option, after any blanks.
func Begins(text string) bool {
	first, _ := utf8.DecodeRuneInString(TrimBlanks(text))
	return isDash(first)
}

// asOption returns a word with plain dashes at its start, and whether it is an option. A lone dash is none.
func asOption(word string) (string, bool) {
	word = TrimBlanks(word)
	name := strings.TrimLeftFunc(word, isDash)
	dashes := utf8.RuneCountInString(word[:len(word)-len(name)])
	return strings.Repeat("-", dashes) + name, dashes > 1 || dashes == 1 && name != ""
}

// checkQuotes refuses a curly quote where a quote would open. Elsewhere it is text, as in "Ana’s".
func checkQuotes(value string) error {
	for at, r := range value {
		if isCurlyQuote(r) && (at == 0 || value[at-1] == '=' || value[at-1] == '(') {
			return fmt.Errorf(`%s has the curly quote %c (%U), which does not quote; type " or ' instead`, value, r, r)
		}
	}
	return nil
}
