package conf

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// withLimits adds the keys for what the jobs of a queue or an application may use.
func (p *parser) withLimits(usual, most *model.Limits, honoured handlers) handlers {
	kilobytes := func(_ syntax.Setting, word string) (model.Bytes, error) { return model.ParseSize(word, model.KB) }
	honoured["RUNLIMIT"] = limit(p, &usual.Run, &most.Run, minutes)
	honoured["CPULIMIT"] = limit(p, &usual.CPU, &most.CPU, minutes)
	honoured["MEMLIMIT"] = limit(p, &usual.Memory, &most.Memory, p.size)
	honoured["PROCESSLIMIT"] = limit(p, &usual.Processes, &most.Processes, count)
	honoured["CORELIMIT"] = limit(p, &usual.Core, &most.Core, p.size)
	honoured["STACKLIMIT"] = limit(p, &usual.Stack, &most.Stack, p.size)
	honoured["DATALIMIT"] = limit(p, &usual.Data, &most.Data, kilobytes)
	honoured["FILELIMIT"] = limit(p, &usual.File, &most.File, kilobytes)
	return honoured
}

// spacedUnit is the blank in "4 GB", which does not separate two values.
var spacedUnit = regexp.MustCompile(`(\d)\s+(\pL)`)

// limit reads "[default] maximum".
func limit[N ~int32 | ~int64 | ~uint64](
	p *parser, usual, most *N, parse func(syntax.Setting, string) (N, error),
) func(syntax.Setting) {
	return func(s syntax.Setting) {
		words := strings.Fields(spacedUnit.ReplaceAllString(bare(s), "$1$2"))
		var err error
		if len(words) == 2 {
			*usual, err = parse(s, words[0])
		} else if len(words) != 1 {
			err = errors.New("it takes one or two values")
		}
		if err == nil {
			*most, err = parse(s, words[len(words)-1])
		}
		if err == nil && *usual > *most {
			err = errors.New("the default is over the maximum")
		}
		if err != nil {
			p.Errorf(s.Pos, "%s is %q: %v; write [default] maximum", s.Key, s.Value, err)
		}
	}
}

func (p *parser) estimate(into *time.Duration) func(syntax.Setting) {
	return func(s syntax.Setting) {
		var err error
		*into, err = minutes(s, bare(s))
		if err != nil {
			p.Errorf(s.Pos, "%s is %q: %v", s.Key, s.Value, err)
		}
	}
}

// minutes passes over a "/host", since all hosts have the same CPU factor.
func minutes(_ syntax.Setting, word string) (time.Duration, error) {
	word, _, _ = strings.Cut(word, "/")
	if strings.Trim(word, "0123456789.:") == "" {
		word = strings.Replace(word, ":", "h", 1) + "m"
	}
	d, err := time.ParseDuration(word)
	if err != nil || d <= 0 {
		return 0, errors.New("a time is [hours:]minutes, or has a unit as in 90s")
	}
	return d, nil
}

func count(_ syntax.Setting, word string) (int32, error) {
	n, err := strconv.ParseInt(word, 10, 32)
	if err != nil || n < 1 {
		return 0, errors.New("a count is a positive whole number")
	}
	return int32(n), nil
}
