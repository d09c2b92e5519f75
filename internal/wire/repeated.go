package wire

import (
	"slices"
	"unsafe"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/scoria-sched/scoria/internal/wire/internal/pb"
)

// Long lists are written and read an item at a time, through one message that is used again.
// The bytes are those that the whole message would have, and no garbage is made for each item.

// The numbers of those lists in scoria.proto.
const (
	batchRecords   protowire.Number = 4
	outcomesRuns   protowire.Number = 2
	dispatchJobs   protowire.Number = 6
	dispatchOrders protowire.Number = 7
	updateReports  protowire.Number = 2
)

type message interface {
	SizeVT() int
	MarshalToSizedBufferVT([]byte) (int, error)
	UnmarshalVT([]byte) error
}

func appendSized(b []byte, m message, size int) []byte {
	b = slices.Grow(b, size)[:len(b)+size]
	must(m.MarshalToSizedBufferVT(b))
	return b
}

func appendMessage(b []byte, m message) []byte { return appendSized(b, m, m.SizeVT()) }

func appendItem(b []byte, list protowire.Number, m message) []byte {
	size := m.SizeVT()
	return appendSized(protowire.AppendVarint(protowire.AppendTag(b, list, protowire.BytesType), uint64(size)), m, size)
}

// items are those of one list, in a message whose fields are known to be whole.
type items struct {
	data  []byte
	list  protowire.Number
	count int
}

// split puts all of data but one list into rest, and returns the items of that.
func split(data []byte, list protowire.Number, rest message) (found items, err error) {
	found = items{data: data, list: list}
	for len(data) > 0 && err == nil {
		number, kind, size := protowire.ConsumeField(data)
		switch {
		case size < 0:
			return items{}, protowire.ParseError(size)
		case number == list && kind == protowire.BytesType:
			found.count++
		default:
			err = rest.UnmarshalVT(data[:size])
		}
		data = data[size:]
	}
	return found, err
}

// all yields each with its position.
func (s items) all(yield func(int, []byte) bool) {
	for i, data := 0, s.data; i < s.count; {
		number, kind, tagSize := protowire.ConsumeTag(data)
		value := data[tagSize:]
		data = value[protowire.ConsumeFieldValue(number, kind, value):]
		if number != s.list || kind != protowire.BytesType {
			continue
		}
		if item, _ := protowire.ConsumeBytes(value); !yield(i, item) {
			return
		}
		i++
	}
}

// nextRun returns a message that is good until the next call.
func (d *decoder) nextRun(item []byte) *pb.Run {
	m := &d.scratch
	*m = pb.Run{Home: m.Home[:0], Dir: m.Dir[:0]}
	d.fail(m.UnmarshalVT(item))
	return m
}

// view is for a message that is only marshalled, and so never writes to its bytes.
func view[S ~string](s S) []byte { return unsafe.Slice(unsafe.StringData(string(s)), len(s)) }

func convertIDs[To, From ~uint64 | ~int64](ids []From) []To {
	converted := make([]To, len(ids))
	for i, id := range ids {
		converted[i] = To(id)
	}
	return converted
}

// each converts the items of a list. An empty one becomes nil.
func each[From, To any](list []From, convert func(From) To) (converted []To) {
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}

func convertName[To, From ~string](name From) To { return To(name) }
