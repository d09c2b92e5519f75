package option

import (
	"slices"
	"strings"
)

// arguments are words that a shell has split. It has left pasted spaces inside them,
// and has taken away the quotes that would tell those from spaces which are meant.
type arguments struct {
	table Table
	rest  []string
	// pasted says that the first of the rest was cut from a word, and so had no quotes of its own.
	pasted bool
}

func (a *arguments) option() (word, bool, error) {
	a.skipPastedSpaces()
	if len(a.rest) == 0 {
		return word{}, false, nil
	}
	text, isOption := asOption(a.rest[0])
	if !isOption {
		return word{}, false, nil
	}
	end := endOfBareWord(text)
	if !a.pasted && !a.table.hasOnlyNames(text[:end]) {
		end = a.endOfValue(text)
	}
	return a.take(text, end), true, nil
}

func (a *arguments) value() (word, bool, error) {
	a.skipPastedSpaces()
	if len(a.rest) == 0 {
		return word{}, false, nil
	}
	text := a.rest[0]
	if !strings.ContainsFunc(text, isPlainSpace) {
		text = strings.TrimFunc(text, isPastedSpace)
	}
	if a.pasted {
		return a.take(text, endOfBareWord(text)), true, nil
	}
	return a.take(text, a.endOfValue(text)), true, nil
}

// operand takes a word that is no option, of a command that passes none on.
func (a *arguments) operand() word {
	text := TrimBlanks(a.rest[0])
	return a.take(text, endOfBareWord(text))
}

// command returns the words after the options. Only the gap before the first is dropped.
func (a *arguments) command() []string {
	if len(a.rest) == 0 {
		return nil
	}
	return slices.Concat([]string{strings.TrimLeftFunc(a.rest[0], isPastedSpace)}, a.rest[1:])
}

// skipPastedSpaces passes over words that are nothing else.
func (a *arguments) skipPastedSpaces() {
	isGap := func(text string) bool {
		return text != "" && TrimBlanks(text) == "" && !strings.ContainsFunc(text, isPlainSpace)
	}
	for len(a.rest) > 0 && isGap(a.rest[0]) {
		a.rest = a.rest[1:]
	}
}

// take returns the first word up to end, and leaves what follows that to be read next.
func (a *arguments) take(text string, end int) word {
	after := strings.TrimLeftFunc(text[end:], isPastedSpace)
	a.pasted = after != ""
	if a.pasted {
		a.rest[0] = after
	} else {
		a.rest = a.rest[1:]
	}
	return word{text: text[:end], quoted: strings.ContainsFunc(text[:end], isPlainSpace)}
}

// endOfBareWord is for a word in which pasted spaces cannot be meant.
func endOfBareWord(text string) int {
	if at := strings.IndexFunc(text, isPastedSpace); at >= 0 {
		return at
	}
	return len(text)
}

// endOfValue is for one that may have been in quotes. A pasted space ends it only before one of the table's options.
func (a *arguments) endOfValue(text string) int {
	for at := endOfBareWord(text); at < len(text); {
		after := strings.TrimLeftFunc(text[at:], isPastedSpace)
		next := after[:endOfBareWord(after)]
		if name, isOption := asOption(next); isOption && !strings.ContainsFunc(next, isPlainSpace) {
			if _, _, err := a.table.read(name); err == nil {
				return at
			}
		}
		at = len(text) - len(after) + len(next)
	}
	return len(text)
}

// hasOnlyNames reports whether a word of options has no value glued on.
func (t Table) hasOnlyNames(text string) bool {
	uses, _, err := t.read(text)
	return err != nil || !slices.ContainsFunc(uses, func(use Use) bool { return use.Value != "" })
}

// Doubtful reports whether a value from a command line may be two words with a pasted space between.
func Doubtful(value string) bool {
	return strings.ContainsFunc(value, isPastedSpace) && !strings.ContainsFunc(value, isPlainSpace)
}
