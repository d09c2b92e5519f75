// Package golden is for tests of formats. It makes values with every field set, and
// keeps their encodings for later versions to read.
package golden

import (
	"fmt"
	"reflect"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// filler gives every field a value of its own, so that a field which the model
// gains and the format lacks fails a test.
type filler struct {
	count int64
	// text ends every string. Users' text need not be UTF-8.
	text string
}

// Filled returns a value with no field left zero, whose strings end in text.
func Filled[T any](text string) (value T) {
	(&filler{text: text}).fill(reflect.ValueOf(&value).Elem())
	return value
}

func (f *filler) fill(v reflect.Value) {
	f.count++
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[model.IndexSet]():
		v.Set(reflect.ValueOf(model.Indices(0, model.Index(f.count), 1<<30)))
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(f.count, 0)))
	case v.Type() == reflect.TypeFor[[]model.Condition]():
		v.Set(reflect.ValueOf([]model.Condition{{Operands: []model.Condition{{}}}, {Test: Filled[model.Test]("")}}))
	case v.Type() == reflect.TypeFor[model.Relation]():
		v.SetString(fmt.Sprint(f.count))
	case kind == reflect.Struct:
		for i := range v.NumField() {
			f.fill(v.Field(i))
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		f.fill(v.Elem())
	case kind == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		f.fill(key)
		f.fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fallthrough
	case kind == reflect.Array:
		for i := range v.Len() {
			f.fill(v.Index(i))
		}
	case kind == reflect.String:
		v.SetString(fmt.Sprint(f.count, f.text))
	case kind == reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(f.count%100 + 1).Convert(v.Type()))
	}
}
