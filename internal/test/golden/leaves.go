package golden

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// walk visits each value below v that has no parts, and the length of each list and map. v must be settable.
func walk(v reflect.Value, path string, visit func(path string, leaf reflect.Value)) {
	// What an interface or a map holds can be set only through a copy.
	walkCopy := func(held reflect.Value, path string) reflect.Value {
		copied := reflect.New(held.Type()).Elem()
		copied.Set(held)
		walk(copied, path, visit)
		return copied
	}
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[model.IndexSet]():
		visit(path, reflect.ValueOf(slices.Collect(v.Addr().Interface().(*model.IndexSet).All())))
	case v.Type() == reflect.TypeFor[time.Time]():
		visit(path, v)
	case (kind == reflect.Pointer || kind == reflect.Interface) && v.IsNil():
	case kind == reflect.Pointer:
		walk(v.Elem(), path, visit)
	case kind == reflect.Interface:
		v.Set(walkCopy(v.Elem(), path+"."+v.Elem().Type().Name()))
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			walk(value, path+"."+field.Name, visit)
		}
	case kind == reflect.Map:
		visit(path+" length", reflect.ValueOf(v.Len()))
		for _, key := range v.MapKeys() {
			v.SetMapIndex(key, walkCopy(v.MapIndex(key), path+"["+spell(key)+"]"))
		}
	case (kind == reflect.Slice || kind == reflect.Array) && v.Type().Elem().Kind() != reflect.Uint8:
		visit(path+" length", reflect.ValueOf(v.Len()))
		for i := range v.Len() {
			walk(v.Index(i), fmt.Sprintf("%s[%d]", path, i), visit)
		}
	default:
		visit(path, v)
	}
}

// spell passes over String methods, whose wording may change.
func spell(leaf reflect.Value) string {
	switch {
	case leaf.Kind() == reflect.String:
		return fmt.Sprintf("%q", leaf.String())
	case leaf.Kind() == reflect.Bool:
		return fmt.Sprint(leaf.Bool())
	case leaf.CanFloat():
		return fmt.Sprint(leaf.Float())
	}
	return fmt.Sprintf("%d", leaf.Interface())
}

// leaves returns a line for each: its path and its value.
func leaves[T any](value *T) (lines []string) {
	walk(reflect.ValueOf(value).Elem(), "", func(path string, leaf reflect.Value) {
		lines = append(lines, path+" = "+spell(leaf))
	})
	return lines
}

// EachChanged yields a Filled value for each of its leaves, with that one zero.
func EachChanged[T any](yield func(path string, value T) bool) {
	for chosen, more := 0, true; more; chosen++ {
		value := Filled[T]("")
		number, changed := 0, ""
		walk(reflect.ValueOf(&value).Elem(), "", func(path string, leaf reflect.Value) {
			if !leaf.CanSet() {
				return
			} else if number == chosen {
				leaf.SetZero()
				changed = path
			}
			number++
		})
		more = changed != "" && yield(changed, value)
	}
}

// setFlags numbers the booleans, and sets those whose number has the bit. It reports whether any has.
func setFlags[T any](value *T, bit int) (some bool) {
	number := 0
	walk(reflect.ValueOf(value).Elem(), "", func(_ string, leaf reflect.Value) {
		if leaf.Kind() == reflect.Bool {
			leaf.SetBool(number>>bit&1 == 1)
			some = some || leaf.Bool()
			number++
		}
	})
	return some
}
