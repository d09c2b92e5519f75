package reference

import (
	"regexp"
	"strings"
	"testing"
)

func TestTheListIsWellFormed(t *testing.T) {
	const keys = `( [A-Z][A-Z0-9_/]*)+`
	form := regexp.MustCompile(`^(|#.*|\[ls[bf]\.[a-z]+( \w+)?\]( restricts)?|` +
		`(never:|always:|(if|unless)( [A-Z0-9_*.]+)+:| )` + keys + `)$`)
	written := 0
	for line := range strings.SplitSeq(text, "\n") {
		if !form.MatchString(line) {
			t.Errorf("cannot be read: %s", line)
		}
		if line != "" && line[0] != '#' && line[0] != '[' {
			written += len(strings.Fields(line[strings.Index(line, ":")+1:]))
		}
	}
	kept := 0
	for _, section := range Sections() {
		kept += len(section.Keys)
	}
	if kept != written {
		t.Errorf("%d keys are listed twice in a section", written-kept)
	}
}
