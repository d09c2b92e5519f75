package jobview

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/tabular"
	"github.com/scoria-sched/scoria/internal/text"
)

// Whatever the format and the job's name, a row is one line without escapes, and JSON is JSON.
func FuzzFormats(f *testing.F) {
	f.Add("jobid name:-8 STAT:3 delimiter='|'", "a\nb\x1b[2J\x9b")
	f.Fuzz(func(t *testing.T, format, name string) {
		row := Row{Job: &api.Job{ID: 1, Name: api.Text(name), Command: api.Text(name), State: api.Pending}}
		var out bytes.Buffer
		(&Table{NoHeader: true}).Print(&out, row, true)
		if fields, _ := JobFields(false).Parse(format, ""); fields != nil {
			document := &tabular.JSON[Row]{Columns: fields}
			document.Print(nil, row, true)
			var written bytes.Buffer
			document.Finish(&written)
			if !json.Valid(written.Bytes()) {
				t.Errorf("not JSON: %s", &written)
			}
			out.Truncate(out.Len() - 1)
			if text.Printable(format) == format {
				fields.Print(&out, row, false)
			}
		}
		if line := strings.TrimSuffix(out.String(), "\n"); strings.ContainsFunc(line, unicode.IsControl) {
			t.Errorf("printed %q", line)
		}
	})
}
