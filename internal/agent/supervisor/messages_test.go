package supervisor

import (
	"encoding"
	"encoding/gob"
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"
	"testing"

	"github.com/scoria-sched/scoria/internal/test/golden"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// A line that is gone is a field that the previous release would lose. Keep its name, as messages.go says.
func TestMessagesKeepTheirSchema(t *testing.T) {
	lines := slices.Concat(
		schema("hello", reflect.TypeFor[hello]()),
		schema("welcome", reflect.TypeFor[welcome]()),
		schema("instruction", reflect.TypeFor[instruction]()),
		schema("update", reflect.TypeFor[update]()),
	)
	// With a checksum on each line, a search and replace that reaches the file too does not hide a rename.
	for i, line := range lines {
		lines[i] = fmt.Sprintf("%s %08x", line, crc32.ChecksumIEEE([]byte(line)))
	}
	golden.KeepLines(t, "testdata/schema.txt", lines)
}

// schema has a line for each value that gob sends of a type, with its path and kind. Gob ignores the names of types.
func schema(path string, t reflect.Type, enclosing ...reflect.Type) (lines []string) {
	pointer := reflect.PointerTo(t)
	switch kind := t.Kind(); {
	case slices.Contains(enclosing, t):
		return []string{path + " recursive"}
	case pointer.Implements(reflect.TypeFor[gob.GobEncoder]()),
		pointer.Implements(reflect.TypeFor[encoding.BinaryMarshaler]()):
		return []string{path + " self-encoded"}
	case kind == reflect.Pointer:
		return schema(path, t.Elem(), enclosing...)
	case kind == reflect.Slice, kind == reflect.Array:
		return schema(path+"[]", t.Elem(), enclosing...)
	case kind == reflect.Map:
		return append(schema(path+"[key]", t.Key(), enclosing...), schema(path+"[value]", t.Elem(), enclosing...)...)
	case kind == reflect.Struct:
		for field := range t.Fields() {
			if field.IsExported() {
				lines = append(lines, schema(path+"."+field.Name, field.Type, append(enclosing, t)...)...)
			}
		}
		return lines
	}
	return []string{path + " " + t.Kind().String()}
}

func TestAnOrderReachesTheSupervisorWhole(t *testing.T) {
	want := golden.Filled[model.Order]("")
	got := newDispatch(model.Dispatch{Orders: []model.Order{want}}).Orders[0].toModel()
	got.Session = want.Session     // only the master reads it
	got.SlotLimit = want.SlotLimit // and only the agent this
	if !reflect.DeepEqual(got, want) {
		t.Errorf("sent %+v, and got %+v", want, got)
	}
}
