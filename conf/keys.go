package conf

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/scoria-sched/scoria/conf/internal/reference"
	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/internal/text"
	"github.com/scoria-sched/scoria/internal/text/spelling"
)

// handlers has, by key, what checks a value and stores it.
type handlers = map[string]func(syntax.Setting)

// keys says what becomes of each key of one kind of section.
type keys struct {
	honoured handlers
	// lsf has LSF's keys for the section. It counts only for those that are not honoured.
	lsf reference.Section
}

// lsfSection is for a section that the reference is known to have.
func lsfSection(file, name string) reference.Section {
	section, _ := reference.Find(file, name)
	return section
}

func (p *parser) apply(k keys, settings []syntax.Setting) {
	for _, s := range settings {
		honour := k.honoured[s.Key]
		_, isLSFs := k.lsf.Keys[s.Key]
		switch {
		case honour != nil:
			if s.Value != "" {
				honour(s)
			}
		case k.isLostRestriction(s):
			p.Warnf(s.Pos, "this version does not act on %s, so it is NOT enforced", s.Key)
		case isLSFs:
			p.Warnf(s.Pos, "this version does not act on %s; it has no effect", s.Key)
		default:
			p.Warnf(s.Pos, "%s is not a known key and has no effect; %s", s.Key, k.remedyFor(s.Key))
		}
	}
}

func (k keys) isLostRestriction(s syntax.Setting) bool {
	return k.honoured[s.Key] == nil && k.lsf.Keys[s.Key].Restricts(words(s))
}

// remedyFor never says to remove a key: a later fix pack of LSF, or a site's own program, may read it.
func (k keys) remedyFor(unknown string) string {
	known := slices.AppendSeq(slices.Collect(maps.Keys(k.honoured)), maps.Keys(k.lsf.Keys))
	meant := spelling.Nearest(unknown, slices.Values(known))
	var homes []string
	for _, section := range reference.Sections() {
		if _, has := section.Keys[unknown]; has && k.lsf.File != "" {
			homes = append(homes, section.String())
		}
	}
	switch {
	case len(homes) == 1 || len(homes) > 1 && meant == "":
		return "LSF reads it in " + homes[0]
	case meant != "":
		return "did you mean " + meant + "?"
	}
	return "check its spelling"
}

// The functions below return what honours a key: it checks a value and stores it.

func integer[N int | int32](p *parser, into *N, least, most N) func(syntax.Setting) {
	return func(s syntax.Setting) {
		n, err := strconv.ParseInt(bare(s), 10, 64)
		if err != nil || n < int64(least) || n > int64(most) {
			p.Errorf(s.Pos, "%s is %q; give a whole number from %d to %d", s.Key, s.Value, least, most)
			return
		}
		*into = N(n)
	}
}

func (p *parser) factor(into *float64) func(syntax.Setting) {
	return func(s syntax.Setting) {
		x, err := strconv.ParseFloat(bare(s), 64)
		if err != nil || x < 0 || math.IsNaN(x) || math.IsInf(x, 0) {
			p.Errorf(s.Pos, "%s is %q; give a number that is not negative, such as 0.7", s.Key, s.Value)
			return
		}
		*into = x
	}
}

// duration takes a number of the key's own unit, or a duration such as 10m.
func (p *parser) duration(into *time.Duration, unit time.Duration, unitName string) func(syntax.Setting) {
	const longest = 100 * 365 * 24 * time.Hour
	return func(s syntax.Setting) {
		d, err := time.ParseDuration(bare(s))
		if x, notNumber := strconv.ParseFloat(bare(s), 64); notNumber == nil && x > 0 {
			d = time.Duration(min(x*float64(unit), 2*float64(longest)))
			err = nil
		}
		if d > longest {
			p.Errorf(s.Pos, "%s is %q; give at most 100 years, which is %d %s", s.Key, s.Value, longest/unit, unitName)
			return
		} else if err != nil || d <= 0 {
			p.Errorf(s.Pos, "%s is %q; give a positive number of %s, or a duration such as 10m", s.Key, s.Value,
				unitName)
			return
		}
		*into = d
	}
}

func (p *parser) flag(into *bool) func(syntax.Setting) {
	return func(s syntax.Setting) {
		switch strings.ToUpper(bare(s)) {
		case "Y", "YES", "1":
			*into = true
		case "N", "NO", "0":
			*into = false
		default:
			p.Errorf(s.Pos, "%s is %q; give Y or N", s.Key, s.Value)
		}
	}
}

func name[S ~string](p *parser, into *S) func(syntax.Setting) {
	return func(s syntax.Setting) {
		if p.checkName(s, bare(s)) {
			*into = S(bare(s))
		}
	}
}

func (p *parser) checkName(s syntax.Setting, name string) bool {
	const maxLength = 255
	odd := func(r rune) bool {
		return r == utf8.RuneError || unicode.IsSpace(r) || !unicode.IsGraphic(r) || strings.ContainsRune(`()[],"/`, r)
	}
	if name == "" || len(name) > maxLength || strings.ContainsFunc(name, odd) {
		p.Errorf(s.Pos, "%s has %q; a name is one word of UTF-8, without brackets, commas, slashes or quotes", s.Key,
			name)
		return false
	}
	return true
}

func description(into *string) func(syntax.Setting) {
	return func(s syntax.Setting) { *into = strings.ToValidUTF8(s.Value, "\ufffd") }
}

// keep stores a setting to be read once others are known.
func keep(into *syntax.Setting) func(syntax.Setting) { return func(s syntax.Setting) { *into = s } }

// bare returns a value without quotes around it.
func bare(s syntax.Setting) string { return text.Unquote(strings.TrimSpace(syntax.Plain(s.Value))) }

// oneLine returns a bare value with single blanks.
func oneLine(s syntax.Setting) string { return strings.Join(strings.Fields(bare(s)), " ") }

// words returns the names in a list, which may have parentheses and commas.
func words(s syntax.Setting) []string {
	return strings.FieldsFunc(bare(s), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("(),", r)
	})
}

func has(settings []syntax.Setting, key string) bool {
	return slices.ContainsFunc(settings, func(s syntax.Setting) bool { return s.Key == key && s.Value != "" })
}

// require reports each of the keys that a section lacks.
func (p *parser) require(section syntax.Section, settings []syntax.Setting, required ...string) {
	for _, key := range required {
		if !has(settings, key) {
			p.Errorf(section.Pos, "this %s has no %s; add that", section.Name, key)
		}
	}
}

// oneOf takes a word among some, in any case.
func oneOf[T any](p *parser, into *T, meanings map[string]T) func(syntax.Setting) {
	return func(s syntax.Setting) {
		meaning, known := meanings[strings.ToUpper(bare(s))]
		if !known {
			p.Errorf(s.Pos, "%s is %q; give one of %s", s.Key, s.Value,
				strings.Join(slices.Sorted(maps.Keys(meanings)), ", "))
			return
		}
		*into = meaning
	}
}
