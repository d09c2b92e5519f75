package series

import (
	"encoding/binary"
	"math"
)

// Distribution counts values. It has the bars of a histogram that are not empty, by rising value, and never changes.
type Distribution []Bar

// Bar counts the values from its own up to those of the histogram's next.
type Bar struct{ Value, Count int64 }

// Count adds up the bars.
func (d Distribution) Count() (count int64) {
	for _, b := range d {
		count += b.Count
	}
	return count
}

// Percentile returns the Value of the bar with the least value that so many percent do not exceed, or zero of none.
func (d Distribution) Percentile(percent float64) int64 {
	rank := int64(math.Ceil(percent * float64(d.Count()) / 100))
	for _, b := range d {
		rank -= b.Count
		if rank <= 0 {
			return b.Value
		}
	}
	return 0
}

// Since returns what it has counted beyond an earlier state of itself.
func (d Distribution) Since(earlier Distribution) Distribution { return d.plus(earlier, -1) }

func (d Distribution) plus(other Distribution, sign int64) (sum Distribution) {
	for len(d)+len(other) > 0 {
		var b Bar
		switch {
		case len(other) == 0 || len(d) > 0 && d[0].Value < other[0].Value:
			b, d = d[0], d[1:]
		case len(d) == 0 || other[0].Value < d[0].Value:
			b, other = Bar{other[0].Value, sign * other[0].Count}, other[1:]
		default:
			b = Bar{d[0].Value, d[0].Count + sign*other[0].Count}
			d, other = d[1:], other[1:]
		}
		if b.Count > 0 {
			sum = append(sum, b)
		}
	}
	return sum
}

// encode writes for each bar how its distance from the one before differs from that one's, and its count. A histogram's
// bars are evenly spaced for long stretches, so the first mostly takes one byte.
func (d Distribution) encode() (data []byte) {
	var value, gap int64
	for _, b := range d {
		data = binary.AppendVarint(data, b.Value-value-gap)
		data = binary.AppendUvarint(data, uint64(b.Count))
		gap = b.Value - value
		value = b.Value
	}
	return data
}

func decodeDistribution(data []byte) (Distribution, error) {
	d := make(Distribution, 0, len(data)/2)
	var value, gap int64
	for len(data) > 0 {
		change, n := binary.Varint(data)
		count, m := binary.Uvarint(data[max(0, n):])
		if n <= 0 || m <= 0 {
			return nil, errDamaged
		}
		gap += change
		value += gap
		d = append(d, Bar{value, int64(count)})
		data = data[n+m:]
	}
	return d, nil
}
