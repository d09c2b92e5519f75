package submit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/lazy"
)

// The functions here read the value of one option each, for the rows of options.go.

func setOutput(into *api.OutputFile, overwrite bool) func(string) error {
	return func(path string) error {
		*into = api.OutputFile{Path: api.Text(path), Overwrite: overwrite}
		return nil
	}
}

func (j *Job) setInteractive(way api.Interaction) func(string) error {
	return func(string) error {
		if j.Interactive != api.ByTerminal {
			j.Interactive = way
		}
		return nil
	}
}

func (j *Job) setMailAtEnd(onlyFailure bool) func(string) error {
	return func(string) error {
		j.MailAtEnd = true
		j.MailOnlyFailure = onlyFailure
		return nil
	}
}

// setMailTo passes over stray commas.
func (j *Job) setMailTo(text string) error {
	isBlank := func(address string) bool { return strings.TrimSpace(address) == "" }
	addresses := slices.DeleteFunc(strings.Split(text, ","), isBlank)
	j.MailTo = api.Text(strings.TrimSpace(strings.Join(addresses, ",")))
	return nil
}

// setMemoryLimit passes over LSF's mark of a limit that kills at once, as every limit here does.
func (j *Job) setMemoryLimit(text string) error {
	j.Limits.Memory = api.Size(cmp.Or(strings.TrimSuffix(text, "!"), text))
	return nil
}

func (j *Job) setWarnSignal(text string) error { return ParseSignal(text, &j.WarnSignal) }

// ParseSignal reads a name, with SIG or without, or a number.
func ParseSignal(text string, into *string) error {
	signals := api.Signals()
	*into = strings.TrimPrefix(strings.ToUpper(text), "SIG")
	if number, err := strconv.Atoi(text); err == nil && number >= 1 && number <= len(signals) {
		*into = signals[number-1]
	}
	if !slices.Contains(signals, *into) {
		return fmt.Errorf("%s: Illegal signal value", text)
	}
	return nil
}

func (j *Job) setRerunnable(is bool) func(string) error {
	return func(string) error {
		j.Rerunnable = &is
		return nil
	}
}

func (j *Job) setQueues(names string) error {
	j.Queues = strings.Fields(names)
	return nil
}

func (j *Job) setSlots(text string) error {
	least, most, isRange := strings.Cut(text, ",")
	if !isRange {
		most = least
	}
	j.MinSlots, j.MaxSlots = positive(least), positive(most)
	if j.MinSlots == 0 || j.MaxSlots == 0 {
		return errors.New("The number of processors must be a positive integer")
	}
	return nil
}

func setPositive(into *int32, refusal string) func(string) error {
	return func(text string) error {
		*into = positive(text)
		if *into == 0 {
			return fmt.Errorf("%s: %s", text, refusal)
		}
		return nil
	}
}

// positive returns 0 for what is not a positive integer. One too large to hold
// becomes the largest, for the master to name the limit.
func positive(text string) int32 {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0
	}
	return int32(n)
}

var hoursAndMinutes = lazy.Regexp(`^(?:(\d+):)?(\d+(?:\.\d+)?)$`)

// setTime passes over a "/host", since all hosts have the same CPU factor.
func setTime(name string, into *time.Duration) func(string) error {
	return func(text string) (err error) {
		limit, _, _ := strings.Cut(strings.TrimSpace(text), "/")
		if m := hoursAndMinutes().FindStringSubmatch(limit); m != nil {
			limit = "0" + m[1] + "h" + m[2] + "m"
		}
		*into, err = time.ParseDuration(limit)
		if err != nil || *into <= 0 {
			return fmt.Errorf("%s: Bad %s specification", text, name)
		}
		return nil
	}
}

var (
	// arraySuffix takes in the misspelt too, such as "[1-" and "[$N]", so that they are refused and not run once.
	arraySuffix = lazy.Regexp(`\[(?:[^\pL\[\]][^\[\]]*)?(?:\](?:%[^\[\]]*)?)?$`)
	indexList   = lazy.Regexp(`\[\d[\d,:-]*\]`)
	// parenthesised is how workflow managers add a task's inputs to its name, as in "align_([1,2])".
	parenthesised = lazy.Regexp(`\([^()]*\)`)
)

// setName takes brackets for an array's only at the end, and not around a word. The master checks the indices.
func (j *Job) setName(text string) error {
	j.Name = api.Text(text)
	j.Array = ""
	if !strings.Contains(text, "[") {
		return nil // as for most names, which so compile no expression
	}
	trimmed := strings.TrimSpace(text)
	switch at := arraySuffix().FindStringIndex(trimmed); {
	case at != nil && at[0] == 0:
		return errors.New("Bad job name: an array is written name[indices] or name[indices]%limit")
	case at != nil:
		j.Name = api.Text(trimmed[:at[0]])
		j.Array = trimmed[at[0]:]
	case indexList().MatchString(parenthesised().ReplaceAllString(text, "()")):
		return errors.New("Bad job name: an array has its indices at the end, as in name[1-5]")
	case indexList().MatchString(text):
		j.warnf("%q is the name of one job. An array has its indices at the end, as in name[1-5].", text)
	}
	return nil
}
