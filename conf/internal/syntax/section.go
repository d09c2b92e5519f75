package syntax

import (
	"regexp"
	"slices"
	"strings"
)

// Section is what stands between "Begin Name" and "End Name".
type Section struct {
	Pos
	Name  string
	Lines []Line
}

// Is reports whether the section has that name, in any case.
func (s Section) Is(name string) bool { return strings.EqualFold(s.Name, name) }

// IsEmpty reports whether the section has no more than a table's header.
func (s Section) IsEmpty() bool {
	return len(s.Lines) == 0 || len(s.Lines) == 1 && !strings.ContainsAny(s.Lines[0].Text, "=＝")
}

// Sections groups lines into sections.
func Sections(lines []Line, problems *Problems) []Section {
	var sections []Section
	var open *Section
	unclosed := func() {
		if open != nil {
			problems.Errorf(open.Pos, "this %s section is never closed; add \"End %s\"", open.Name, open.Name)
		}
	}
	stray := false // one message serves a run of stray lines
	for _, line := range lines {
		words := strings.Fields(Plain(line.Text))
		is := func(word string) bool { return len(words) == 2 && strings.EqualFold(words[0], word) }
		switch {
		case is("Begin"):
			unclosed()
			sections = append(sections, Section{Pos: line.Pos, Name: words[1]})
			open = &sections[len(sections)-1]
			stray = false
		case open == nil:
			if !stray {
				problems.Errorf(line.Pos,
					"%q is outside any section; put it between Begin and End lines, or start it with #", line.Text)
			}
			stray = true
		case is("End"):
			if !open.Is(words[1]) {
				problems.Errorf(line.Pos, "%q closes a %s section; write \"End %s\"", line.Text, open.Name, open.Name)
			}
			open = nil
		default:
			open.Lines = append(open.Lines, line)
		}
	}
	unclosed()
	return sections
}

// Setting is a key, in upper case, and its value: a KEY = value line, or a
// table's cell under its column.
type Setting struct {
	Pos
	Key, Value string
}

// Settings reads KEY = value lines. Of a repeated key the last counts.
func Settings(lines []Line, problems *Problems) []Setting {
	var settings []Setting
	for _, line := range lines {
		key, value, found := strings.Cut(strings.Replace(line.Text, "＝", "=", 1), "=")
		// lsf.conf is a shell script too.
		words := strings.Fields(strings.TrimPrefix(Plain(key), "export "))
		if !found || len(words) != 1 {
			problems.Errorf(line.Pos, "%q is not a setting; write KEY = value, or end the line before with \\",
				line.Text)
			continue
		}
		s := Setting{Pos: line.Pos, Key: strings.ToUpper(words[0]), Value: strings.TrimSpace(value)}
		if i := slices.IndexFunc(settings, func(earlier Setting) bool { return earlier.Key == s.Key }); i >= 0 {
			if settings[i].Value != s.Value {
				problems.Warnf(s.Pos, "%s was set on line %d already, and this value replaces that; remove one", s.Key,
					settings[i].Line)
			}
			settings = slices.Delete(settings, i, i+1)
		}
		settings = append(settings, s)
	}
	return settings
}

// Row is a row of a table. Cells that ask for the default are left out, and
// the others have lost their parentheses.
type Row struct {
	Pos
	Cells []Setting
}

// Table reads a header and its rows. The header must have the given column, if one is given.
func Table(section Section, required string, problems *Problems) []Row {
	if len(section.Lines) == 0 {
		return nil
	}
	header := section.Lines[0]
	columns := strings.Fields(strings.ToUpper(Plain(header.Text)))
	if required != "" && !slices.Contains(columns, required) {
		problems.Errorf(header.Pos, "the %s table has no %s column; begin it with a row of column names", section.Name,
			required)
		return nil
	}
	var rows []Row
	for _, line := range section.Lines[1:] {
		cells, balanced := splitCells(Plain(line.Text))
		switch surplus := cells[min(len(cells), len(columns)):]; {
		case !balanced:
			problems.Errorf(line.Pos, "the parentheses of this row do not match; close each one")
			continue
		case strings.Join(surplus, "") != "":
			problems.Errorf(line.Pos, "this row has %d cells for %d columns; put each list in parentheses", len(cells),
				len(columns))
			continue
		case len(cells) != len(columns):
			problems.Warnf(line.Pos,
				"this row has %d cells for %d columns, and is read from the left; write () for a default", len(cells),
				len(columns))
		}
		row := Row{Pos: line.Pos}
		for i, cell := range cells {
			if cell != "" {
				row.Cells = append(row.Cells, Setting{Pos: line.Pos, Key: columns[i], Value: cell})
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// plainCell may have blanks only in brackets.
var plainCell = regexp.MustCompile(`^(?:\[[^\[\]()]*\]|[^ \t(])+`)

func splitCells(text string) (cells []string, balanced bool) {
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		var cell string
		if text[0] == '(' {
			end := closing(text)
			if end < 0 {
				return nil, false
			}
			cell, text = strings.TrimSpace(text[1:end]), text[end+1:]
		} else {
			end := len(plainCell.FindString(text))
			cell, text = text[:end], text[end:]
			if strings.Contains(cell, ")") {
				return nil, false
			}
		}
		if cell == "-" {
			cell = ""
		}
		cells = append(cells, cell)
	}
	return cells, true
}

// closing returns the index of the parenthesis that closes text's first, or -1.
func closing(text string) int {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '(':
			depth++
		case ')':
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return -1
}
