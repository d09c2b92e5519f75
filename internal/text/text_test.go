package text_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/scoria-sched/scoria/internal/text"
)

func TestDecode(t *testing.T) {
	for _, c := range []struct {
		content, want string
		isUTF16       bool
	}{
		{"", "", false},
		{"a", "a", false},
		{"caf\xe9\r\n", "caf\xe9\r\n", false},
		{"\ufeff", "", false},
		{"\ufeffa\xff", "a\xff", false},
		{"\xff\xfe", "", true},
		{"\xff\xfea\x00\xe9\x00", "aé", true},
		{"\xfe\xff\x00a\xd8\x3d\xde\x00", "a😀", true},
		{"\xff\xfea\x00b", "a\ufffd", true},
	} {
		streamed, err := io.ReadAll(text.NewReader(strings.NewReader(c.content)))
		if got := text.Decode([]byte(c.content)); got != c.want || string(streamed) != c.want || err != nil {
			t.Errorf("%q is %q, and streamed %q (%v); want %q", c.content, got, streamed, err, c.want)
		}
		if text.IsUTF16([]byte(c.content)) != c.isUTF16 {
			t.Errorf("IsUTF16(%q) is not %t", c.content, c.isUTF16)
		}
	}
}

func TestScaleSize(t *testing.T) {
	for amount, want := range map[float64]string{0: "0K", 1023: "1023K", 1024: "1M", 1536: "1.5M", 1 << 31: "2048G"} {
		if scaled, unit := text.ScaleSize(amount, "K", "M", "G"); fmt.Sprint(scaled, unit) != want {
			t.Errorf("%v is %v%s, want %s", amount, scaled, unit, want)
		}
	}
}

func TestPrintable(t *testing.T) {
	for given, want := range map[string]string{
		"plain 作业":                  "plain 作业",
		"a\nb\tc\rd":                "a;b c?d",
		"\x1b[2J\x7f\u009b":         "?[2J??",
		"a\u202eb":                  "a?b",
		"\u2066a\u2069\u200f\u061c": "?a???",
		"ad\u200bmin\u200d\u00ad\ufeff\u2060\U000e0041": "ad?min?????",
		"caf\u00e9\u200bs": "caf\u00e9?s",
		"a\u2028b\u2029":   "a?b?",
		"ا\u202eب":         "ا?ب",
		"caf\xe9\xad":      "caf\xe9\xad",
		"caf\xe9 \x9b":     "caf\xe9 ?",
	} {
		if got := text.Printable(given); got != want {
			t.Errorf("%q is shown as %q, want %q", given, got, want)
		}
	}
}

func TestPrintableKeepsWhatAScriptOrAnEmojiNeeds(t *testing.T) {
	for name, written := range map[string]string{
		"Persian":                        "نامه\u200cها",
		"a Latin word, Persian's plural": "PDF\u200cها",
		"an Arabic number sign":          "\u0600١٢",
		"Devanagari":                     "क्\u200dष",
		"Thai":                           "งาน\u200bใหม่",
		"a scientist":                    "👩\u200d🔬",
		"a rainbow flag":                 "🏳\ufe0f\u200d🌈",
		"the flag of Wales":              "🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",
	} {
		if got := text.Printable(written); got != written {
			t.Errorf("%s is shown as %+q", name, got)
		}
	}
}

func TestEscapedJSONHasTheSameValue(t *testing.T) {
	const value = "é\x7f\u009b\u202e\U000e0041"
	plain, _ := json.Marshal(value) // a string always encodes
	escaped := text.EscapeJSON(plain)
	var read string
	if err := json.Unmarshal(escaped, &read); err != nil || read != value ||
		string(escaped) != `"é\u007f\u009b\u202e\udb40\udc41"` {
		t.Errorf("%s is read as %+q (%v)", escaped, read, err)
	}
}

func TestAShellReadsQuotedWordsBack(t *testing.T) {
	words := []string{"/bin/c++", "", "a b", "it's", `"$HOME"`, "a;b", "*", "~", "#", "a=b", "a\nb", `\`, "caf\xe9"}
	line := text.ShellQuote(words...)
	got, err := exec.Command("sh", "-c", `printf '%s|' `+line).Output()
	if want := strings.Join(words, "|") + "|"; string(got) != want || err != nil {
		t.Errorf("the shell read %q (%v), want %q", got, err, want)
	}
	if !strings.HasPrefix(line, "/bin/c++ ") {
		t.Errorf("a plain word has quotes in %s", line)
	}
}
