package dashboard

import (
	"fmt"
	"html/template"
	"math"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/text"
)

var formats = template.FuncMap{
	"amount": amount, "percent": percent, "seconds": seconds, "ratio": ratio, "resource": resource, "when": when,
	"readable": Readable, "words": words, "clip": clip, "exact": exact, "ending": describeEnd, "moment": describeMoment,
	"output": plainOutput, "reason": reasonParameter,

	"basis": func(b api.Basis) string { return basisTexts[b] },
	"name":  func(s string) string { return clip(shortName, s) },
	"prose": func(t any) string { return clip(longestProse, fmt.Sprint(t)) },

	"count": whole,
	"fixed": func(places int, x float64) string { return grouped(x, places) },
	"hours": func(x float64) string { return amount(math.Round(x*1000) / 1000) },
	"float": func(n int) float64 { return float64(n) },
	"width": func(part float64) string { return fmt.Sprintf("%.1f%%", 100*min(1, max(0, part))) },
	"size":  func(n uint64) string { return size(float64(n)) },
	"span":  func(d time.Duration) string { return seconds(d.Seconds()) },
	"date":  func(t time.Time) string { return t.Local().Format("Jan 2 2006 15:04 MST") },
	"zone":  func() string { return time.Now().Format("MST") },
	"text":  func(t api.Text) string { return Readable(string(t)) },
}

// ParseSpan reads a length of time, which may be in days or weeks: 90m, 7d, 2w.
func ParseSpan(text string) (time.Duration, error) {
	const day, longest = 24 * time.Hour, 100 * 365
	d, err := time.ParseDuration(text)
	for suffix, days := range map[string]float64{"d": 1, "w": 7} {
		if number, found := strings.CutSuffix(text, suffix); found {
			if n, notNumber := strconv.ParseFloat(number, 64); notNumber == nil && n*days < longest {
				d = time.Duration(n * days * float64(day))
				err = nil
			}
		}
	}
	if err != nil || d <= 0 || d > longest*day {
		return 0, fmt.Errorf("%.40q is not a length of time such as 90m or 7d", text)
	}
	return d, nil
}

// Readable is text.Printable for a page, which must be UTF-8 throughout.
func Readable(s string) string { return text.Printable(strings.ToValidUTF8(s, "\ufffd")) }

// shortName is how many letters of a name a table shows, and longestProse how many of any other text a page does.
const shortName, longestProse = 48, 400

// clip is Readable for a text that may be long. It leaves out the middle, since names often differ only at their ends.
func clip(most int, s string) string {
	const longestLetter = 4
	if len(s) <= most {
		return Readable(s)
	}
	window := min(len(s), most*longestLetter)
	head, tail := []rune(s[:window]), []rune(s[len(s)-window:])
	if window == len(s) && len(head) <= most {
		return Readable(s)
	}
	return Readable(string(head[:most/2]) + "…" + string(tail[len(tail)-(most-1)/2:]))
}

func words(code string) string { return strings.ReplaceAll(code, "_", " ") }

var english = message.NewPrinter(language.English)

// grouped puts commas between the thousands.
func grouped(x float64, places int) string { return english.Sprintf("%.*f", places, x) }

func whole(n int) string { return grouped(float64(n), 0) }

func plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return whole(n) + " " + many
}

// exact has all the digits of a count, or of an amount of a resource.
func exact(x float64) string { return strings.TrimSuffix(strings.TrimRight(grouped(x, 3), "0"), ".") }

// amount has three digits that count, or all of the whole part.
func amount(x float64) string {
	if math.Abs(x) >= 100 {
		return grouped(x, 0)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// brief is amount for an axis.
func brief(x float64) string {
	switch {
	case x >= 1e6:
		return amount(x/1e6) + "M"
	case x >= 1e3:
		return amount(x/1e3) + "k"
	}
	return amount(x)
}

func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

func percent(x float64) string { return strings.TrimSuffix(grouped(100*x, 1), ".0") + "%" }

func seconds(s float64) string {
	switch {
	case math.IsNaN(s):
		return "–"
	case s == 0:
		return "0"
	case s < 1:
		return amount(s*1000) + " ms"
	case s < 120:
		return amount(s) + " s"
	case s < 2*3600:
		return amount(s/60) + " min"
	case s < 48*3600:
		return amount(s/3600) + " h"
	}
	return amount(s/86400) + " d"
}

func size(bytes float64) string {
	scaled, unit := text.ScaleSize(bytes, "B", "KB", "MB", "GB", "TB", "PB")
	return amount(scaled) + " " + unit
}

func isSize(resource string) bool { return resource == "mem" || resource == "swp" || resource == "tmp" }

// resource writes an amount of one. The API has sizes in MB.
func resource(name string, x float64) string {
	if isSize(name) {
		return size(x * (1 << 20))
	}
	return amount(x)
}

func when(t time.Time) string {
	if t.IsZero() {
		return ""
	} else if t.Year() != time.Now().Year() {
		return t.Local().Format("Jan 2 2006 15:04")
	}
	return t.Local().Format("Jan 2 15:04:05")
}
