package tabular

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/scoria-sched/scoria/internal/text"
)

// JSON is the layout of -o with -json. It gathers its records, since their count comes first.
type JSON[T any] struct {
	Columns *Columns[T]
	// Counted is the key of the count.
	Command, Counted string

	count   int
	records bytes.Buffer
}

// Print adds a record, which only Finish prints.
func (j *JSON[T]) Print(_ io.Writer, record T, _ bool) {
	var pairs []string
	for i := range j.Columns.columns {
		col := &j.Columns.columns[i]
		pairs = append(pairs, col.Title, col.value(record))
	}
	j.Add(pairs...)
}

// Add adds a record that has other keys than the columns'.
func (j *JSON[T]) Add(keysAndValues ...string) {
	j.count++
	if j.count > 1 {
		j.records.WriteByte(',')
	}
	encoder := json.NewEncoder(&j.records)
	encoder.SetEscapeHTML(false)
	for i, text := range keysAndValues {
		if i == 0 {
			j.records.WriteByte('{')
		} else {
			j.records.WriteByte(",:"[i%2])
		}
		_ = encoder.Encode(text)                // a string always encodes
		j.records.Truncate(j.records.Len() - 1) // its newline
	}
	j.records.WriteByte('}')
}

// Finish prints the whole document.
func (j *JSON[T]) Finish(w io.Writer) {
	fmt.Fprintf(w, `{"COMMAND":%q,%q:%d,"RECORDS":[%s]}`+"\n",
		j.Command, j.Counted, j.count, text.EscapeJSON(j.records.Bytes()))
}
