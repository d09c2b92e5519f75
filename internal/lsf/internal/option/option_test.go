package option_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
)

var table = option.Table{
	option.Text("q", "QUEUE", "", new(string)), option.Text("J", "NAME", "", new(string)),
	option.Flag("K", "", new(bool)),
}

// In the cases, ~ is a no-break space and | parts a command line's arguments.
var spell = strings.NewReplacer("~", "\u00a0")

func show(uses []option.Use, rest []string, err error) string {
	if err != nil {
		return err.Error()
	}
	var words []string
	for _, use := range uses {
		words = append(words, use.Option.Name+"="+use.Value)
	}
	return fmt.Sprint(strings.Join(words, "|"), " > ", strings.Join(rest, "|"))
}

func TestACommandLineAndAFileFollowOneRule(t *testing.T) {
	for text, want := range map[string]string{
		"–q long true":                   "q=long > true",
		"—K −q long ‐Jx \u00adK －K true": "K=|q=long|J=x|K=|K= > true",
		"-q~long~–K~echo hi":             "q=long|K= > echo|hi",
		"-q long~–J x true":              "q=long|J=x > true",
		"-qlong~-K true":                 "q=long|K= > true",
		"~-q ~ ~long~ \u200b-K ~true":    "q=long|K= > true",
		"-q\u2009long\u3000-K\u202ftrue": "q=long|K= > true",
		"-K echo –n a~–K “b” ~":          "K= > echo|–n|a~–K|“b”|~",
		"-K~echo~a":                      "K= > echo~a",
		"-J –x -J Ana’s –– –K":           "J=–x|J=Ana’s > –K",
		"–Y true":                        "-Y: Unknown option",
		"-q~":                            "-q: Option requires an argument (QUEUE)",
		"-J “my job” true": `-J: “my has the curly quote “ (U+201C), ` +
			`which does not quote; type " or ' instead`,
		"-J„x“ true": `-J: „x“ has the curly quote „ (U+201E), ` +
			`which does not quote; type " or ' instead`,
		"-J~a=‘b’ true": `-J: a=‘b’ has the curly quote ‘ (U+2018), ` +
			`which does not quote; type " or ' instead`,
	} {
		text, want = spell.Replace(text), spell.Replace(want)
		if got := show(table.Scan(strings.Split(text, " "))); got != want {
			t.Errorf("the arguments %q give %q, want %q", text, got, want)
		}
		if got := show(table.ScanLine(text)); got != want {
			t.Errorf("the line %q gives %q, want %q", text, got, want)
		}
	}
}

func TestQuotedValuesAreUntouched(t *testing.T) {
	for _, value := range []string{"a~b", "a~–~b", "“a” b", "~a b~", "test~-K x", "a~-z", "–", ""} {
		value = spell.Replace(value)
		want := "J=" + value + " > true"
		if got := show(table.Scan([]string{"-J", value, "true"})); got != want {
			t.Errorf("the argument %q gives %q", value, got)
		}
		if got := show(table.ScanLine("–J '" + value + "' true")); got != want {
			t.Errorf("%q in a line gives %q", value, got)
		}
	}
	if got, want := show(table.ScanLine("-J '“a”\u00a0-K'")), "J=“a”\u00a0-K > "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOperandsAreAmongTheOptions(t *testing.T) {
	var queue string
	operands, err := option.Table{option.Text("q", "QUEUE", "", &queue)}.Parse([]string{
		spell.Replace("1~2~–q~long~3"), "4",
	})
	if got := fmt.Sprint(queue, operands, err); got != "long[1 2 3 4] <nil>" {
		t.Errorf("got %s", got)
	}
	if _, err := table.Parse([]string{"“1[2]”"}); !strings.Contains(fmt.Sprint(err), "curly quote") {
		t.Errorf("got %v", err)
	}
}
