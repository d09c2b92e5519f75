package acct

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/internal/text"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// exactMark begins the additionalInfo of a line of ours. Details follow it, each as " key=value".
const exactMark = "scoria=1"

// detail is something of an outcome that LSF's fields cannot carry. One that formats as nothing is left out.
type detail struct {
	key    string
	format func() string
	// parse is given nothing for one that is left out.
	parse func(string) error
}

// detailsOf binds them to an outcome. Times are in nanoseconds, and sizes in bytes.
func detailsOf(o *model.Outcome, application *model.ApplicationName) []detail {
	const (
		lastTime  = latest * int64(time.Second)
		mostBytes = mostKB * int64(model.KB)
	)
	j, r, c := o.Job, &o.Run, &o.Charge
	return []detail{
		numeric("submit", &j.SubmittedAt, 1, lastTime),
		numeric("assign", &r.AssignedAt, 0, lastTime),
		numeric("launch", &r.Launch.At, 0, lastTime),
		numeric("begin", &c.Begin, 0, lastTime),
		numeric("exit", &o.Exit.At, 0, lastTime),
		numeric("wait", &c.Wait, 0, lastTime),
		numeric("attempt", &r.ID.Attempt, 0, math.MaxUint32),
		numeric("sequel", &o.Sequel, 0, int64(model.Continued)),
		numeric("code", &o.Exit.Code, model.NoExitCode, math.MaxInt32),
		numeric("cpu", &c.CPU, 0, math.MaxInt64),
		numeric("runcpu", &r.Usage.CPU, 0, math.MaxInt64),
		numeric("maxmem", &r.Usage.MaxMemory, 0, mostBytes),
		numeric("avgmem", &r.Usage.AverageMemory, 0, mostBytes),
		flag("ran", &c.HasRun),
		flag("first", &c.IsFirst),
		flag("success", &o.Exit.SuccessCode),
		flag("postfailed", &o.Exit.PostFailed),
		reason("reason", &o.Exit.Reason),
		reason("after", &r.Requeued),
		escaped("group", &c.Account.Group),
		escaped("asked", &j.Group),
		escaped("pool", &c.Pool),
		unprintable("user", &j.User),
		unprintable("name", &j.Name),
		unprintable("queue", &c.Account.Queue),
		unprintable("project", &c.Account.Project),
		unprintable("share", &c.Account.Share),
		unprintable("app", application),
		stretches("had", &c.Stretches),
	}
}

func formatDetails(details []detail) string {
	var b strings.Builder
	b.WriteString(exactMark)
	for _, d := range details {
		if value := d.format(); value != "" {
			b.WriteString(" " + d.key + "=" + value)
		}
	}
	return b.String()
}

// readExact completes an outcome that has what LSF's fields tell.
func (f *finish) readExact(o *model.Outcome) error {
	given := map[string]string{}
	for item := range strings.SplitSeq(f.additionalInfo, " ") {
		key, value, _ := strings.Cut(item, "=")
		given[key] = value
	}
	j := o.Job
	account := &o.Charge.Account
	account.Queue = j.Queue
	account.Project = j.Project
	application := j.More().Application
	details := detailsOf(o, &application)
	for _, d := range details {
		if err := d.parse(given[d.key]); err != nil {
			return fmt.Errorf("in additionalInfo, %s is %.40q: %w", d.key, given[d.key], err)
		}
	}
	if formatDetails(details) != f.additionalInfo {
		return errors.New("additionalInfo is not as this version of Scoria writes it")
	} else if !f.agreesWith(o) {
		return errors.New("additionalInfo contradicts the other fields")
	}
	j.Queue = account.Queue
	j.Project = account.Project
	if j.Extras != nil {
		j.Extras.Application = application
	}
	if o.Sequel == model.Continued {
		o.Exit = model.Exit{} // the line has an end only for other tools' sake
	}
	o.Run.Notes = suspensionsIn(&o.Charge)
	return nil
}

func (f *finish) agreesWith(o *model.Outcome) bool {
	c := &o.Charge
	_, end := o.Extent()
	if seconds(end) != f.eventTime || seconds(c.Begin) != f.startTime || seconds(o.Job.SubmittedAt) != f.submitTime ||
		f.idx == severalElements || (o.Sequel == model.Continued) != (o.Exit.At == 0) ||
		strings.ContainsRune(string(o.Job.User), 0) {
		return false
	} else if f.startTime == 0 {
		return o.Sequel == model.Finished && c.Begin == 0 && c.Stretches == nil && c.CPU == 0 && !c.IsFirst &&
			o.Run.ID == model.RunID{}
	}
	return c.HasRun && o.Run.ID.Attempt != 0 && o.Run.AssignedAt != 0
}

// suspensionsIn returns notes for bhist. The charge does not tell whose doing they were.
func suspensionsIn(c *model.Charge) (notes model.Notes) {
	at := c.Begin
	wasSuspended := false
	for _, s := range c.Stretches {
		if s.Suspended && !wasSuspended {
			notes = notes.With(model.Note{At: at, Kind: model.NoteSuspended})
		} else if wasSuspended && !s.Suspended {
			notes = notes.With(model.Note{At: at, Kind: model.NoteRunning})
		}
		wasSuspended = s.Suspended
		at = at.Add(s.Length)
	}
	return notes
}

type integer interface {
	~uint8 | ~int32 | ~uint32 | ~int64 | ~uint64
}

func parseBetween[T integer](into *T, word string, least, most int64) error {
	n, err := strconv.ParseInt(word, 10, 64)
	if err != nil && word != "" || n < least || n > most {
		return fmt.Errorf("it takes whole numbers from %d to %d", least, most)
	}
	*into = T(n)
	return nil
}

func numeric[T integer](key string, value *T, least, most int64) detail {
	return detail{
		key: key,
		format: func() string {
			if *value == 0 {
				return ""
			}
			return strconv.FormatInt(int64(*value), 10)
		},
		parse: func(word string) error { return parseBetween(value, word, least, most) },
	}
}

func flag(key string, value *bool) detail {
	return detail{
		key: key,
		format: func() string {
			if *value {
				return "1"
			}
			return ""
		},
		parse: func(word string) error {
			*value = word != ""
			return nil
		},
	}
}

func reason(key string, value *model.EndReason) detail {
	return detail{
		key:    key,
		format: func() string { return value.String() },
		parse: func(word string) error {
			*value = model.EndReasonNamed(word)
			return nil
		},
	}
}

func escaped[T ~string](key string, value *T) detail {
	return detail{
		key:    key,
		format: func() string { return url.QueryEscape(string(*value)) },
		parse: func(word string) error {
			plain, err := url.QueryUnescape(word)
			*value = T(plain)
			return err
		},
	}
}

// unprintable is escaped, for a text that has a field of its own. It is left out if it is the same there.
func unprintable[T ~string](key string, value *T) detail {
	always := escaped(key, value)
	return detail{
		key: key,
		format: func() string {
			if text.Printable(*value) == string(*value) {
				return ""
			}
			return always.format()
		},
		parse: func(word string) error {
			if word == "" {
				return nil
			}
			return always.parse(word)
		},
	}
}

// suspendedMark takes the place of what a stretch holds.
const suspendedMark = "-"

// stretches have commas between, as in "60000000000/4/mem:1024000/vcs:1000,5000000000/4/-".
func stretches(key string, value *[]model.Stretch) detail {
	return detail{
		key: key,
		format: func() string {
			words := make([]string, len(*value))
			for i, s := range *value {
				words[i] = formatStretch(s)
			}
			return strings.Join(words, ",")
		},
		parse: func(list string) error {
			left := latest * time.Second
			for word := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
				s, err := parseStretch(word, left)
				if err != nil {
					return err
				}
				left -= s.Length
				*value = append(*value, s)
			}
			return nil
		},
	}
}

func formatStretch(s model.Stretch) string {
	word := fmt.Appendf(nil, "%d/%d", s.Length, s.Slots)
	if s.Suspended {
		return string(word) + "/" + suspendedMark
	}
	for _, q := range s.Held {
		word = fmt.Appendf(word, "/%s:%d", url.QueryEscape(string(q.Resource)), int64(q.Amount))
	}
	return string(word)
}

func parseStretch(word string, longest time.Duration) (s model.Stretch, _ error) {
	const mostHeld = 1024
	length, word, _ := strings.Cut(word, "/")
	slots, held, _ := strings.Cut(word, "/")
	if err := parseBetween(&s.Length, length, 0, int64(longest)); err != nil {
		return s, err
	} else if err := parseBetween(&s.Slots, slots, 0, math.MaxInt32); err != nil {
		return s, err
	}
	s.Suspended = held == suspendedMark
	if s.Suspended || held == "" {
		return s, nil
	}
	for item := range strings.SplitSeq(held, "/") {
		var amount model.Amount
		name, digits, _ := strings.Cut(item, ":")
		resource, err := url.QueryUnescape(name)
		if err != nil || resource == "" || len(s.Held) == mostHeld {
			return s, errors.New("it takes a few resources, each with a name")
		} else if err := parseBetween(&amount, digits, 1, int64(model.MaxAmount)); err != nil {
			return s, err
		}
		s.Hold(model.ResourceName(resource), amount)
	}
	return s, nil
}
