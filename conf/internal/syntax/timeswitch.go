package syntax

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// switchStack holds the #if blocks that a line is inside of.
type switchStack []timeSwitch

type timeSwitch struct {
	pos Pos
	// on is true of the present branch, and taken of it or an earlier one.
	on, taken bool
}

func (s switchStack) active() bool {
	for _, block := range s {
		if !block.on {
			return false
		}
	}
	return true
}

func (s *switchStack) step(r *Reader, pos Pos, word, condition string) {
	if word == "if" {
		*s = append(*s, timeSwitch{pos: pos})
	} else if len(*s) == 0 {
		r.Problems.Errorf(pos, "#%s has no #if time(...) before it; add one, or write ##%s for a comment", word, word)
		return
	}
	block := &(*s)[len(*s)-1]
	holds := true
	switch word {
	case "endif":
		*s = (*s)[:len(*s)-1]
		return
	case "if", "elif":
		var err error
		if holds, err = r.evaluate(Plain(condition)); err != nil {
			r.Problems.Errorf(pos, "%v; write a condition such as time(8:30-18:30)", err)
		}
	}
	block.on = holds && !block.taken
	block.taken = block.taken || holds
}

// condition parses and evaluates time(...) combined with !, &&, || and parentheses.
type condition struct {
	rest string
	now  time.Time
	// until is the next edge of any of its windows.
	until model.Time
	err   error
}

func (r *Reader) evaluate(text string) (bool, error) {
	const maxLength = 4096 // bounds the recursion
	if len(text) > maxLength {
		return false, fmt.Errorf("the condition is over %d bytes long", maxLength)
	}
	c := condition{rest: text, now: r.Now}
	holds := c.either()
	c.rest = strings.TrimSpace(c.rest)
	if c.rest != "" {
		c.fail()
	}
	r.Until = r.Until.OrSooner(c.until)
	return holds, c.err
}

func (c *condition) fail() {
	if c.err == nil {
		c.err = fmt.Errorf("the condition cannot be read from %q on", c.rest)
	}
}

func (c *condition) take(token string) (taken bool) {
	c.rest, taken = strings.CutPrefix(strings.TrimSpace(c.rest), token)
	return taken
}

func (c *condition) either() bool {
	holds := c.both()
	for c.take("||") {
		holds = c.both() || holds
	}
	return holds
}

func (c *condition) both() bool {
	holds := c.term()
	for c.take("&&") {
		holds = c.term() && holds
	}
	return holds
}

var timeCall = regexp.MustCompile(`(?i)^time\s*\(([^()]*)\)`)

func (c *condition) term() bool {
	if c.take("!") {
		return !c.term()
	}
	if c.take("(") {
		holds := c.either()
		if !c.take(")") {
			c.fail()
		}
		return holds
	}
	m := timeCall.FindStringSubmatch(c.rest)
	if m == nil {
		c.fail()
		return false
	}
	c.rest = c.rest[len(m[0]):]
	holds, until, err := inWindows(strings.Fields(m[1]), c.now)
	c.until = c.until.OrSooner(until)
	c.err = errors.Join(c.err, err)
	return holds
}

// inWindows reports whether now is in one of the windows, which a time zone may follow.
func inWindows(words []string, now time.Time) (inside bool, until model.Time, err error) {
	if last := len(words) - 1; last > 0 && (words[last][0] < '0' || words[last][0] > '9') {
		zone, err := time.LoadLocation(words[last])
		if err != nil {
			return false, 0, fmt.Errorf("%q is not a time zone such as Europe/Paris", words[last])
		}
		now = now.In(zone)
		words = words[:last]
	}
	if len(words) == 0 {
		return false, 0, errors.New("time() has no window")
	}
	var windows model.Windows
	for _, word := range words {
		w, err := model.ParseWindow(word)
		if err != nil {
			return false, 0, err
		}
		windows = append(windows, w)
	}
	inside, until = windows.At(now)
	return inside, until, nil
}
