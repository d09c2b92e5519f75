package model_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestSizes(t *testing.T) {
	for text, want := range map[string]model.Bytes{
		"500": 500 << 20, "4GB": 4 << 30, "16g": 16 << 30, "1.5 G": 3 << 29, "1024KB": 1 << 20, "2GiB": 2 << 30, "0": 1,
		"": 0, "-1": 0, "1e3": 0, "4XB": 0, "1,5G": 0, "8E": 0, "G": 0,
	} {
		if got, err := model.ParseSize(text, model.MB); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q is %d (%v)", text, got, err)
		}
	}
}

func TestRanges(t *testing.T) {
	for name, want := range map[model.HostName]string{
		"n[08-10,3].lab": "[n08.lab n09.lab n10.lab n3.lab]", "n1": "[n1]", "n[2-1]": "[]", "n[]": "[]", "[1]": "[]",
		"n[1][2]": "[]", "../n": "[]",
	} {
		if got, err := name.Expand(); fmt.Sprint(got) != want || (err != nil) != (want == "[]") {
			t.Errorf("%q is %v (%v)", name, got, err)
		}
	}
}

func FuzzSizesAndRanges(f *testing.F) {
	f.Add("1.5 GB")
	f.Add("node[001-020,25].lab")
	f.Fuzz(func(t *testing.T, text string) {
		if size, err := model.ParseSize(text, model.MB); err == nil && (size == 0 || size >= 1<<63) {
			t.Errorf("%q is %d bytes", text, size)
		}
		names, err := model.HostName(text).Expand()
		if err == nil && (len(names) == 0 || len(names) > model.MaxRangeHosts ||
			slices.ContainsFunc(names, model.HostName.IsRange)) {
			t.Errorf("%q is %d names", text, len(names))
		}
		r, _ := model.HostName(text).Range()
		for _, name := range names[:min(len(names), 20)] {
			for _, near := range [...]model.HostName{
				name, name + "0", model.HostName(strings.Replace(string(name), "0", "", 1)),
			} {
				if r.Has(near) != slices.Contains(names, near) {
					t.Errorf("%q is wrong about %s", text, near)
				}
			}
		}
	})
}
