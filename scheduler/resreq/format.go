package resreq

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// String writes the requirement in the language of -R. Amounts have their units, and tests are as they were written.
func (r *Requirement) String() string {
	var sections []string
	add := func(name, text string) {
		if text != "" {
			sections = append(sections, name+"["+text+"]")
		}
	}
	add("select", r.selection())
	add("order", join(r.Order, ":", Key.String))
	add("rusage", strings.Trim(join(r.Usage, " || ", formatUses)+":"+r.GPUs.String(), ":"))
	add("span", r.Span.String())
	add("same", join(r.Same, ":", func(name model.ResourceName) string { return string(name) }))
	add("affinity", r.Affinity.String())
	return strings.Join(sections, " ")
}

func join[T any](items []T, separator string, format func(T) string) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = format(item)
	}
	return strings.Join(words, separator)
}

func (r *Requirement) selection() string {
	if len(r.Select) == 1 {
		return r.Select[0].String()
	}
	all := Test{Connective: model.All, Operands: r.Select}
	return all.String()
}

func (k Key) String() string {
	if k.Reversed {
		return "-" + string(k.Resource)
	}
	return string(k.Resource)
}

// formatUses begins a new group wherever the duration changes.
func formatUses(uses []Use) string {
	var text strings.Builder
	for i, use := range uses {
		text.WriteString(use.String())
		last := i == len(uses)-1
		if !last && uses[i+1].For == use.For {
			text.WriteString(":")
			continue
		}
		if use.For > 0 {
			text.WriteString(":duration=" + strconv.FormatFloat(use.For.Minutes(), 'g', 6, 64))
		}
		if !last {
			text.WriteString(",")
		}
	}
	return text.String()
}

// String leaves out the duration.
func (u Use) String() string {
	unit := ""
	if u.Resource.IsSize() {
		unit = "MB"
	}
	per := [...]string{PerJob: "/job", PerHost: "/host", PerSlot: "/task"}[u.Per]
	return fmt.Sprintf("%s=%v%s%s", u.Resource, u.Amount, unit, per)
}

func (s Span) String() string {
	switch {
	case s.Kind == SpanAny:
		return "hosts=-1"
	case s.Kind == SpanOneHost:
		return "hosts=1"
	case s.Kind == SpanTile && s.Slots == 0:
		return "ptile='!'"
	case s.Kind == SpanTile:
		return fmt.Sprint("ptile=", s.Slots)
	case s.Kind == SpanBlock:
		return fmt.Sprint("block=", s.Slots)
	case s.Kind == SpanStripe:
		return "stripe"
	}
	return ""
}
