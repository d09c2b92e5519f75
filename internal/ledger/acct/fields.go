package acct

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// latest is the year 2200, which keeps well clear of the end of model.Time.
const latest = 7_258_118_400

// fields reads those of a line in turn. After the first fault it gives only zeros.
type fields struct {
	rest string
	err  error
}

func (f *fields) fail(format string, args ...any) {
	if f.err == nil {
		f.err = fmt.Errorf(format, args...)
	}
	f.rest = ""
}

func (f *fields) more() bool { return f.rest != "" }

// atText reports whether the next is in quotes.
func (f *fields) atText() bool { return strings.HasPrefix(f.rest, `"`) }

// word reads one of any type. In quotes, a quote is doubled.
func (f *fields) word(name string) string {
	if !f.more() {
		f.fail("the line ends before its %s", name)
		return ""
	}
	if !f.atText() {
		word, rest, _ := strings.Cut(f.rest, " ")
		f.rest = strings.TrimLeft(rest, " ")
		return word
	}
	for end := 1; ; end++ {
		quote := strings.IndexByte(f.rest[end:], '"')
		if quote < 0 {
			f.fail("the line ends within its %s", name)
			return ""
		}
		end += quote + 1
		if end == len(f.rest) || f.rest[end] == ' ' {
			word := strings.ReplaceAll(f.rest[1:end-1], `""`, `"`)
			f.rest = strings.TrimLeft(f.rest[end:], " ")
			return word
		} else if f.rest[end] != '"' {
			f.fail("%s has a quote that is not doubled", name)
			return ""
		}
	}
}

func (f *fields) text(name string) string {
	isText := f.atText()
	word := f.word(name)
	if !isText {
		f.fail("%s is %.20q, where a text in quotes belongs", name, word)
	}
	return word
}

// bare reads one that must have no quotes, which shows up a line whose fields have shifted.
func (f *fields) bare(name string) string {
	isText := f.atText()
	word := f.word(name)
	if isText {
		f.fail("%s is the text %.20q, where a number belongs", name, word)
	}
	return word
}

func (f *fields) between(name string, least, most int64) int64 {
	word := f.bare(name)
	n, err := strconv.ParseInt(word, 10, 64)
	if err != nil || n < least || n > most {
		f.fail("%s is %.20q, which is not a whole number from %d to %d", name, word, least, most)
	}
	if f.err != nil {
		return 0
	}
	return n
}

func (f *fields) number(name string) int64 {
	word := f.bare(name)
	n, err := strconv.ParseInt(word, 10, 64)
	if err != nil {
		f.fail("%s is %.20q, which is not a whole number", name, word)
		return 0
	}
	return n
}

func (f *fields) decimal(name string) float64 {
	word := f.bare(name)
	n, err := strconv.ParseFloat(word, 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		f.fail("%s is %.20q, which is not a number", name, word)
		return 0
	}
	return n
}

// time is in seconds since 1970, or zero for none.
func (f *fields) time(name string) int64 { return max(0, f.between(name, -1, latest)) }

// each reads a count, and then has read take so many items.
func (f *fields) each(countName string, read func()) {
	const most = 1_000_000
	for left := f.between(countName, 0, most); left > 0 && f.err == nil; left-- {
		read()
	}
}

func (f *fields) texts(countName, name string) (all []string) {
	f.each(countName, func() { all = append(all, f.text(name)) })
	return all
}

func (f *fields) skipPairs(countName, name string) {
	f.each(countName, func() {
		f.word(name)
		f.word(name)
	})
}

// skipRest passes over those that later versions have added. A crash of LSF's can leave the next record among them.
func (f *fields) skipRest() {
	for f.more() {
		if strings.Contains(f.word("last fields"), jobFinish) {
			f.fail("it runs into another record")
		}
	}
}
