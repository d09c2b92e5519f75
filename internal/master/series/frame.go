package series

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Key names a series: its family, and then the value of each label behind a NUL.
type Key string

// KeyOf makes one.
func KeyOf(family string, labels ...string) Key {
	return Key(strings.Join(append([]string{family}, labels...), "\x00"))
}

// Family returns the first word of KeyOf.
func (k Key) Family() string {
	family, _, _ := strings.Cut(string(k), "\x00")
	return family
}

// Labels returns the others.
func (k Key) Labels() []string { return strings.Split(string(k), "\x00")[1:] }

// frame has, for each series, all that it has come to so far.
type frame struct {
	// began is when the first of all frames began to count.
	at, began     model.Time
	sums          map[Key]sum
	distributions map[Key]Distribution
}

// sum is a counter's total, or a gauge's integral over seconds, which goes on growing by its level.
type sum struct {
	total, level float64
	// bornAt tells a series that has given up its place and come again from the one that it was.
	bornAt, grewAt model.Time
}

func (f *frame) grow(key Key, by, level float64) {
	s := f.sums[key]
	f.sums[key] = sum{s.total + by, s.level + level, cmp.Or(s.bornAt, f.at), f.at}
}

func (f *frame) totalAt(key Key, t model.Time) float64 {
	s := f.sums[key]
	return s.total + s.level*t.Sub(f.at).Seconds()
}

// encode writes began, and for each series its key behind its length, its total and level as IEEE
// 754 numbers, and its two times. Each distribution follows as an empty key, and then its key and its encoding behind
// their lengths. Release 0.1.0 wrote none.
func (f *frame) encode() []byte {
	data := binary.BigEndian.AppendUint64(nil, uint64(f.began))
	for _, key := range slices.Sorted(maps.Keys(f.sums)) {
		s := f.sums[key]
		data = appendField(data, []byte(key))
		for _, n := range [...]uint64{
			math.Float64bits(s.total), math.Float64bits(s.level), uint64(s.bornAt), uint64(s.grewAt),
		} {
			data = binary.BigEndian.AppendUint64(data, n)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(f.distributions)) {
		data = appendField(appendField(appendField(data, nil), []byte(key)), f.distributions[key].encode())
	}
	return data
}

func appendField(data, field []byte) []byte {
	return append(binary.AppendUvarint(data, uint64(len(field))), field...)
}

func cutField(data []byte) (field, rest []byte, ok bool) {
	size, n := binary.Uvarint(data)
	if n <= 0 || size > uint64(len(data)-n) {
		return nil, nil, false
	}
	return data[n : n+int(size)], data[n+int(size):], true
}

var errDamaged = errors.New("a sample of the time series is damaged")

// choice has families, and single series. A nil one has all.
type choice map[Key]bool

func (c choice) has(key []byte) bool {
	family, _, _ := bytes.Cut(key, []byte{0})
	return c == nil || c[Key(family)] || c[Key(key)]
}

// decode keeps only the chosen series.
func decode(at model.Time, data []byte, chosen choice) (f frame, err error) {
	const numbers = 4 * 8
	f = frame{at: at, sums: map[Key]sum{}, distributions: map[Key]Distribution{}}
	if len(data) < 8 {
		return f, errDamaged
	}
	f.began = model.Time(binary.BigEndian.Uint64(data))
	for data = data[8:]; len(data) > 0 && err == nil; {
		key, rest, ok := cutField(data)
		if ok && len(key) == 0 {
			data, err = f.decodeDistribution(rest, chosen)
			continue
		} else if !ok || len(rest) < numbers {
			return f, errDamaged
		}
		if chosen.has(key) {
			number := func(i int) uint64 { return binary.BigEndian.Uint64(rest[8*i:]) }
			f.sums[Key(key)] = sum{
				math.Float64frombits(number(0)), math.Float64frombits(number(1)), model.Time(number(2)),
				model.Time(number(3)),
			}
		}
		data = rest[numbers:]
	}
	return f, err
}

func (f *frame) decodeDistribution(data []byte, chosen choice) (rest []byte, err error) {
	key, rest, _ := cutField(data)
	encoded, rest, ok := cutField(rest)
	if !ok {
		return nil, errDamaged
	} else if chosen.has(key) {
		f.distributions[Key(key)], err = decodeDistribution(encoded)
	}
	return rest, err
}

// only is decode for a frame that is at hand.
func (f *frame) only(chosen choice) frame {
	part := frame{at: f.at, began: f.began, sums: map[Key]sum{}, distributions: map[Key]Distribution{}}
	for key, s := range f.sums {
		if chosen.has([]byte(key)) {
			part.sums[key] = s
		}
	}
	for key, d := range f.distributions {
		if chosen.has([]byte(key)) {
			part.distributions[key] = d
		}
	}
	return part
}

// Others is the value of each label of a family's series for the rest: for those that find no
// room, and those that have made it.
const Others = "(others)"

// idleAfter is how long a series must have stood still to give up its place.
const idleAfter = time.Minute

func (k Key) rest() Key {
	return KeyOf(k.Family(), slices.Repeat([]string{Others}, len(k.Labels()))...)
}

// room finds places for new series in a frame that is being made.
type room struct {
	*frame
	most  int
	sizes map[string]int
	// idle has those that may give way, the longest still first.
	idle map[string][]Key
}

func roomIn(f *frame, most int) room {
	r := room{f, most, map[string]int{}, map[string][]Key{}}
	for key, s := range f.sums {
		if key == key.rest() {
			continue
		}
		family := key.Family()
		r.sizes[family]++
		if f.at.Sub(s.grewAt) > idleAfter {
			r.idle[family] = append(r.idle[family], key)
		}
	}
	for _, keys := range r.idle {
		slices.SortFunc(keys, func(a, b Key) int {
			return cmp.Or(cmp.Compare(f.sums[a].grewAt, f.sums[b].grewAt), cmp.Compare(a, b))
		})
	}
	return r
}

// place returns the series in which a new one is to be counted.
func (r room) place(key Key) Key {
	switch family, rest := key.Family(), key.rest(); {
	case key == rest:
	case r.sizes[family] < r.most-1:
		r.sizes[family]++
	case len(r.idle[family]) == 0:
		return rest
	default:
		gone := r.idle[family][0]
		r.grow(rest, r.sums[gone].total, 0)
		delete(r.sums, gone)
		r.idle[family] = r.idle[family][1:]
	}
	return key
}
