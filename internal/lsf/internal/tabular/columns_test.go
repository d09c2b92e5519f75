package tabular

import (
	"fmt"
	"strings"
	"testing"
)

type disk struct {
	name string
	size uint64
}

var diskFields = Fields[disk]{
	Text("name n", 6, func(d disk) string { return d.name }).KeepingEnd(),
	Text("size", 5, func(disk) string { return "some" }).Sized(func(d disk) uint64 { return d.size }),
	Absent[disk]("spin", 4),
}

func TestFormats(t *testing.T) {
	for _, c := range []struct {
		format string
		unit   Unit
		want   string
	}{
		{"all", "", "NAME SIZE SPIN\nscratch1 some -\n"},
		{"all:-2 delimiter='|'", "", "NA|SI|SP\n*1|so| -\n"},
		{"N: s*", "", "NAME   SIZE SPIN\nscratch1 some -\n"},
		{"size:0:g size:0:KB size:0:S spin:0:G", "", "SIZE SIZE SIZE SPIN\n0.01G 10240.00K 10.00M -\n"},
		{"size size::M name", "G", "SIZE SIZE  NAME\n0.01G 10.00M scratch1\n"},
		{"size:5:X", "", "[<x> is not a unit; give one of K, M, G, T, P, E, Z and S]"},
		{"q*", "", "[<q*> in the format string is not a valid field name]"},
		{"size:G", "", "[<size:g> in the format string is not field[:[-][width][:unit]]]"},
	} {
		var got strings.Builder
		if columns, faults := diskFields.Parse(c.format, c.unit); faults != nil {
			fmt.Fprint(&got, faults)
		} else {
			columns.Print(&got, disk{"scratch1", 10 << 20}, true)
		}
		if got.String() != c.want {
			t.Errorf("%q gives %q, want %q", c.format, &got, c.want)
		}
	}
}
