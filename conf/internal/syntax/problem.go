// Package syntax reads the grammar that LSF's configuration files share, and
// knows nothing of what their keys mean.
package syntax

import "fmt"

// Pos is a line of a file.
type Pos struct {
	File string
	Line int
}

// Problem is a fault, or something that will not have the effect it seems to.
type Problem struct {
	File    string
	Line    int // zero if it concerns the whole file
	Text    string
	Warning bool
}

// String gives "file:line: what is wrong; what to do".
func (p Problem) String() string {
	place := p.File
	if p.Line > 0 {
		place = fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	if p.Warning {
		return place + ": warning: " + p.Text
	}
	return place + ": " + p.Text
}

// Problems collects problems, so that all can be told at once.
type Problems []Problem

// Errorf adds a fault. Its text should say what is wrong and what to do.
func (p *Problems) Errorf(pos Pos, format string, args ...any) {
	*p = append(*p, Problem{File: pos.File, Line: pos.Line, Text: fmt.Sprintf(format, args...)})
}

// Warnf adds a warning.
func (p *Problems) Warnf(pos Pos, format string, args ...any) {
	*p = append(*p, Problem{File: pos.File, Line: pos.Line, Text: fmt.Sprintf(format, args...), Warning: true})
}
