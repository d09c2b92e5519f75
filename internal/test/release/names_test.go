package release_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// variable matches a name that is a whole string, or that is assigned in one.
const variable = `\b((?:LSB|LSF|LS)_[A-Z_]+)[="]`

// spelled says where the source spells names that no package exports. Each pattern has one group.
var spelled = []struct {
	kind, files, pattern string
	// several says that the group is a list of words.
	several bool
}{
	{kind: "route", files: "internal/web/site.go", pattern: `"([A-Z]+ /[^"]*)"`},
	{kind: "reason", files: "scheduler/pend/codes.go", pattern: `(?:declare\(|Code = )"(\w+)"`},
	{kind: "metric", files: "internal/master/monitor/*.go", pattern: `\bdeclare(?:Seconds\(|\(\w+, )"(\w+)"`},
	{kind: "metric", files: "internal/master/monitor/*.go", pattern: `Name: "scoria_(\w+)"`},
	{kind: "metric prefix", files: "internal/master/monitor/*.go", pattern: `NewDesc\("(\w+)"\+`},
	{
		kind: "bjobs -o", files: "internal/lsf/internal/jobview/fields.go",
		pattern: `\b(?:field|absent|limit|usage)\("([^"]+)"`, several: true,
	},
	{kind: "job variable", files: "internal/agent/supervisor/internal/launch/*.go", pattern: variable},
	{kind: "job variable", files: "internal/agent/supervisor/*.go", pattern: variable},
	{kind: "command variable", files: "internal/lsf/*.go", pattern: variable},
	{kind: "command variable", files: "internal/lsf/internal/submit/*.go", pattern: variable},
	{kind: "esub LSB_SUB", files: "internal/lsf/internal/submit/*.go", pattern: `"(\d?_[A-Z_]+)"`},
}

func TestNamesThatScriptsUseAreKept(t *testing.T) {
	var lines []string
	for _, place := range spelled {
		found := spelledIn(place.files, place.pattern)
		if len(found) == 0 {
			t.Errorf("nothing in %s matches %s", place.files, place.pattern)
		}
		if place.several {
			found = strings.Fields(strings.Join(found, " "))
		}
		for _, name := range found {
			lines = append(lines, place.kind+" "+name)
		}
	}
	hold(t, "names", lines)
}

// spelledIn returns the pattern's group from each match outside tests.
func spelledIn(files, pattern string) (found []string) {
	for _, file := range must(filepath.Glob("../../../" + files)) {
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(must(os.ReadFile(file))), -1) {
			found = append(found, m[1])
		}
	}
	return found
}
