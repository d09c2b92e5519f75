package release_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/conf"
	"github.com/scoria-sched/scoria/internal/sys/hook"
	"github.com/scoria-sched/scoria/internal/test/golden"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// sections has a line for each: its file, its name, and whether it is a table.
const sections = `lsf.conf
lsb.params Parameters
lsb.queues Queue
lsb.applications Application
lsb.resources Limit
lsb.resources GuaranteedResourcePool
lsb.serviceclasses ServiceClass
lsb.users UserGroup table
lsb.users User table
lsb.hosts Host table
lsb.hosts HostGroup table
lsb.pools InstanceType table
lsb.pools Pool
lsf.shared Resource table
lsf.cluster.c ClusterAdmins
lsf.cluster.c Host table`

// TestConfigurationKeysAreKept tries every word that the parser spells in every section, and takes those of which it
// does not say that they have no effect.
func TestConfigurationKeysAreKept(t *testing.T) {
	words := strings.Fields("R15S R1M R15M UT PG IO LS IT")
	for _, file := range must(filepath.Glob("../../../conf/*.go")) {
		words = append(words, regexp.MustCompile(`\b[A-Z][A-Z_/]+\b`).FindAllString(string(must(os.ReadFile(file))),
			-1)...)
	}
	words = slices.Compact(slices.Sorted(slices.Values(words)))
	idle := regexp.MustCompile(
		`^(?:this version does not act on |)([A-Z][A-Z0-9_/]+)(?:, so it is NOT|; it has no effect| is not a known key)`)
	var lines []string
	for row := range strings.SplitSeq(sections, "\n") {
		where := strings.Fields(row)
		dir := t.TempDir()
		must(0, os.WriteFile(filepath.Join(dir, where[0]), []byte(sectionWith(words, where[1:])), 0o644))
		var refused []string
		for _, problem := range must(conf.Open(dir)).Parse(time.Time{}, new(hook.Directory)).Problems {
			if m := idle.FindStringSubmatch(problem.Text); m != nil {
				refused = append(refused, m[1])
			}
		}
		if len(refused) == 0 {
			t.Errorf("%s took every word", row)
		}
		for _, key := range golden.Without(words, refused) {
			lines = append(lines, strings.Join(where[:min(2, len(where))], " ")+" "+key)
		}
	}
	if resourceMapIsRead(t.TempDir()) {
		lines = append(lines, "lsf.cluster.c ResourceMap RESOURCENAME LOCATION")
	}
	hold(t, "keys", lines)
}

// resourceMapIsRead tries a row, since that section's columns go by position and no word is refused.
func resourceMapIsRead(dir string) bool {
	for name, text := range map[string]string{
		"lsf.shared":    "Begin Resource\nRESOURCENAME TYPE\nverilog Numeric\nEnd Resource\n",
		"lsf.cluster.c": "Begin ResourceMap\nRESOURCENAME LOCATION\nverilog (10@[all])\nEnd ResourceMap\n",
	} {
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	parsed := must(conf.Open(dir)).Parse(time.Time{}, new(hook.Directory))
	return len(parsed.Problems) == 0 && slices.ContainsFunc(parsed.Config.Resources, func(r model.Resource) bool {
		return r.Name == "verilog" && len(r.Pools) == 1 && r.Pools[0].Value == "10"
	})
}

func sectionWith(keys, where []string) string {
	body := strings.Join(keys, " = 1\n") + " = 1\n"
	switch len(where) {
	case 0:
		return body
	case 1:
		body += map[string]string{"Pool": "PROVIDER = ec2\n"}[where[0]] // another would take any key
	case 2:
		body = strings.Join(keys, " ") + "\n" + strings.Repeat("a ", len(keys)) + "\n"
	}
	return fmt.Sprintf("Begin %s\n%sEnd %[1]s\n", where[0], body)
}
