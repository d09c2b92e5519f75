package submit

import (
	"cmp"
	"fmt"
	"iter"
	"strings"
	"sync"
	"unicode"

	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
)

// cutComment returns what follows the # of a line that is a comment.
func cutComment(line string) (string, bool) {
	text, isComment := strings.CutPrefix(option.TrimBlanks(line), "#")
	return option.TrimBlanks(text), isComment
}

// cutDirective returns the options of a #BSUB line.
func cutDirective(line string) (options string, found bool) {
	text, isComment := cutComment(line)
	options, found = strings.CutPrefix(text, "BSUB")
	return options, isComment && found && option.Begins(options)
}

func isDirective(line string) bool {
	_, found := cutDirective(line)
	return found
}

// checkDamage refuses a line that is no directive, but was meant for one. Any other without a dash is a comment.
func checkDamage(line string) error {
	if !strings.Contains(line, "BSUB") || isDirective(line) {
		return nil
	}
	if isDirective(restoreDash(line)) {
		return option.Unreadable(strings.TrimSpace(line))
	}
	text, isComment := cutComment(line)
	options, found := strings.CutPrefix(text, "BSUB")
	if isComment && found && lacksDash(options) {
		return fmt.Errorf("%.60q lacks the dash of its option; add that, or begin with ## for a comment",
			strings.TrimSpace(line))
	}
	return nil
}

func unreadableAs(stand rune) func(rune) rune {
	return func(r rune) rune {
		if option.IsUnreadable(r) {
			return stand
		}
		return r
	}
}

// restoreDash takes unreadable bytes for spaces before the BSUB of a line, and for dashes after it.
func restoreDash(line string) string {
	before, after, _ := strings.Cut(line, "BSUB")
	return strings.Map(unreadableAs(' '), before) + "BSUB" + strings.Map(unreadableAs('-'), after)
}

var scanTable = sync.OnceValue(func() option.Table { return new(Job).Options() })

// lacksDash reports whether a dash before its first word would make text options, and nothing else.
func lacksDash(text string) bool {
	text = option.TrimBlanks(text)
	uses, stray, err := scanTable().ScanLine("-" + text)
	return err == nil && len(uses) > 0 && len(stray) == 0 && uses[0].Option.Name == strings.Fields(text)[0]
}

func isMeantForDirective(line string) bool { return isDirective(line) || checkDamage(line) != nil }

func hasDirectives(script string) bool {
	for line := range strings.Lines(script) {
		if isMeantForDirective(line) {
			return true
		}
	}
	return false
}

// readDirectives reads the #BSUB lines of the whole script, even those after commands. It also returns the line on
// which each setting first stands.
func readDirectives(script string) ([]option.Use, map[setting]int, error) {
	table := new(Job).Options() // each line is tried by itself, so that a fault has its number
	var all []option.Use
	lines := map[setting]int{}
	for number, line := range logicalLines(script, isMeantForDirective) {
		uses, err := scanDirective(table, line)
		if err != nil {
			return nil, nil, fmt.Errorf("Line %d of the script: %w", number, err)
		}
		all = append(all, uses...)
		for _, use := range uses {
			s := setting{use.Option.Name, use.Value}
			lines[s] = cmp.Or(lines[s], number)
		}
	}
	return all, lines, nil
}

func scanDirective(table option.Table, line string) ([]option.Use, error) {
	if err := checkDamage(line); err != nil {
		return nil, err
	}
	options, _ := cutDirective(line)
	uses, stray, err := table.ScanLine(options)
	if err != nil {
		return nil, err
	}
	if len(stray) > 0 {
		return nil, fmt.Errorf("%q belongs to no option; put a value that has spaces in quotes", stray[0])
	}
	return uses, option.Apply(uses)
}

// keepDirectivesComments drops pasted spaces before the # of a directive, which a shell would run as a command.
func keepDirectivesComments(script string) string {
	var kept strings.Builder
	kept.Grow(len(script))
	continued := false
	for line := range strings.Lines(script) {
		_, isComment := cutComment(line)
		hasOptions := isComment && (continued || isDirective(line))
		if hasOptions && strings.TrimLeft(line, " \t")[0] != '#' {
			line = option.TrimBlanks(line)
		}
		kept.WriteString(line)
		continued = hasOptions && isContinued(line)
	}
	return kept.String()
}

func isContinued(line string) bool {
	return strings.HasSuffix(strings.TrimRightFunc(line, unicode.IsSpace), `\`)
}

// logicalLines yields the wanted lines and their numbers, joined with those that
// a final backslash continues them on.
func logicalLines(text string, wanted func(string) bool) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		lines := strings.Split(text, "\n")
		for i := 0; i < len(lines); i++ {
			if !wanted(lines[i]) {
				continue
			}
			number := i + 1
			last := lines[i]
			var parts []string
			for isContinued(last) && i+1 < len(lines) {
				parts = append(parts, last[:strings.LastIndex(last, `\`)])
				i++
				last = lines[i]
				// The next line of a directive is a comment too, or the shell would run it.
				if comment, isComment := cutComment(last); isComment {
					last = strings.TrimPrefix(comment, "BSUB")
				}
			}
			if !yield(number, strings.Join(append(parts, last), " ")) {
				return
			}
		}
	}
}
