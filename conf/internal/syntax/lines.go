package syntax

import (
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/internal/text"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Line is a logical line: joined, without its comment, trimmed and not empty.
type Line struct {
	Pos
	Text string
}

// Reader turns files into lines.
type Reader struct {
	// Include returns the file that an #INCLUDE names.
	Include func(path string) ([]byte, error)
	// Now decides time switches, and Timed is set when one is met. None of those turns before Until.
	Now      time.Time
	Timed    bool
	Until    model.Time
	Problems *Problems
}

const maxIncludeDepth = 8

var (
	includeLine = regexp.MustCompile(`(?i)^#include\s+"([^"]+)"`)
	// A comment that merely begins with one of these words is no switch.
	switchLine = regexp.MustCompile(`(?i)^#(?:(if|elif)\b\s*([!(\s]*time\s*\(.*)|(else|endif)\s*(?:#.*)?)$`)
	lineEnd    = regexp.MustCompile(`\r\n|\r|\n`)
	// Text pasted from documents and chat brings these along.
	lookalikes = strings.NewReplacer("（", "(", "）", ")", "，", ",", "［", "[", "］", "]", "＝", "=", "\u3000", " ",
		"\u00a0", " ")
)

// Lines returns the lines in force of the file of that name and content.
func (r *Reader) Lines(name string, content []byte) []Line { return r.lines(name, content, 0) }

func (r *Reader) lines(name string, content []byte, depth int) []Line {
	var lines []Line
	var switches switchStack
	var joined Line
	flush := func() {
		joined.Text = strings.TrimSpace(joined.Text)
		if joined.Text != "" {
			lines = append(lines, joined)
		}
		joined = Line{}
	}
	for i, raw := range lineEnd.Split(text.Decode(content), -1) {
		pos := Pos{name, i + 1}
		raw := strings.TrimSpace(raw)
		if m := switchLine.FindStringSubmatch(raw); m != nil {
			r.Timed = true
			switches.step(r, pos, strings.ToLower(m[1]+m[3]), stripComment(m[2]))
			continue
		}
		if !switches.active() {
			continue
		}
		if m := includeLine.FindStringSubmatch(raw); m != nil {
			flush()
			lines = append(lines, r.include(pos, m[1], depth)...)
			continue
		}
		if joined.Text == "" {
			joined.Pos = pos
		} else if strings.HasPrefix(raw, "#") {
			continue // one item of a continued list, commented out
		}
		text, continues := strings.CutSuffix(stripComment(raw), `\`)
		joined.Text += strings.TrimSpace(text) + " "
		if !continues {
			flush()
		}
	}
	flush()
	for _, open := range switches {
		r.Problems.Errorf(open.pos, "this #if is never closed; add #endif")
	}
	return lines
}

func (r *Reader) include(pos Pos, path string, depth int) []Line {
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(pos.File), path)
	}
	if depth == maxIncludeDepth {
		r.Problems.Errorf(pos, "#INCLUDE is nested over %d deep; check that no file includes itself", maxIncludeDepth)
		return nil
	}
	content, err := r.Include(path)
	if err != nil {
		r.Problems.Errorf(pos, "cannot include %s: %v; correct the path or remove the line", path, err)
	}
	return r.lines(path, content, depth+1)
}

func stripComment(line string) string {
	quoted := false
	for i := range len(line) {
		if line[i] == '"' {
			quoted = !quoted
		} else if line[i] == '#' && !quoted {
			return strings.TrimSpace(line[:i])
		}
	}
	return line
}

// Plain replaces full-width punctuation and odd spaces with ASCII's. It is not
// for free text.
func Plain(text string) string { return lookalikes.Replace(text) }
