package scheduler_test

import (
	"go/build"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// mayCall says which parts each may import, beside base. Each row names only rows above it, so calls run one way.
var mayCall = []struct{ part, others string }{
	{"base", ""},
	{"place", ""},
	{"auth", ""},
	{"queues", ""},
	{"hosts", "place auth"},
	{"pending", "place queues"},
	{"deps", ""},
	{"jobs", "place queues hosts pending deps"},
	{"groups", "place jobs"},
	{"resources", "place hosts"},
	{"runs", "place hosts pending jobs"},
	{"autoscale", "place auth queues hosts pending jobs resources runs"},
	{"admit", "place queues hosts pending jobs resources"},
	{"query", "place queues hosts pending jobs resources autoscale"},
}

func TestPartsImportOnlyThoseBelowThem(t *testing.T) {
	dirs := map[string]string{"query": "query"}
	for _, dir := range must(filepath.Glob("internal/*")) {
		dirs[filepath.Base(dir)] = dir
	}
	if len(dirs) != len(mayCall) {
		t.Errorf("the parts are %v, and the table has %d", dirs, len(mayCall))
	}
	var below []string
	for _, row := range mayCall {
		allowed := strings.Fields(row.others)
		for _, imported := range must(build.ImportDir(dirs[row.part], 0)).Imports {
			name := path.Base(imported)
			isOfCore := name == "scheduler" || dirs[name] != "" && strings.Contains(imported, "/scheduler/")
			if isOfCore && name != "base" && (!slices.Contains(allowed, name) || !slices.Contains(below, name)) {
				t.Errorf("%s imports %s", row.part, imported)
			}
		}
		below = append(below, row.part)
	}
}

// A subject that needs more belongs in a part.
func TestTheClusterStaysSmall(t *testing.T) {
	const most = 100
	methods := 0
	for _, file := range must(filepath.Glob("*.go")) {
		methods += len(regexp.MustCompile(`(?m)^func \(\w+ \*Cluster\)`).FindAll(must(os.ReadFile(file)), -1))
	}
	if methods == 0 || methods > most {
		t.Errorf("it has %d methods, and may have %d", methods, most)
	}
}
