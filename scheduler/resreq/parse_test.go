package resreq_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

func TestUsage(t *testing.T) {
	mb := func(n model.Amount) resreq.Use { return resreq.Use{Resource: model.Memory, Amount: n * model.One} }
	one := func(name model.ResourceName) resreq.Use { return resreq.Use{Resource: name, Amount: model.One} }
	for text, want := range map[string][][]resreq.Use{
		"rusage[mem=4GB]":                  {{mb(4096)}},
		`"rusage[ mem = 0.5 G ]"`:          {{mb(512)}},
		"rusage[mem=2, a-b=1]":             {{mb(2), one("a-b")}},
		"rusage[a=1 || b=1:mem=3]":         {{one("a")}, {one("b"), mb(3)}},
		"rusage[mem=1:a=1]\nrusage[mem=2]": {{mb(2), one("a")}},
		"rusage[swap=1/task]":              {{{Resource: model.Swap, Amount: model.One, Per: resreq.PerSlot}}},
		"rusage[a=1:duration=5, b=1]":      {{{Resource: "a", Amount: model.One, For: 5 * time.Minute}, one("b")}},
		"select[] rusage[]":                nil,
	} {
		if got, err := resreq.Parse(text, model.MB); err != nil || !cmp.Equal(want, got.Usage) {
			t.Errorf("%q reserves %+v (%v)", text, got.Usage, err)
		}
	}
}

type host map[model.ResourceName]resreq.Value

func (h host) Value(name model.ResourceName) resreq.Value { return h[name] }
func (host) IsNamed(name model.HostName) bool             { return name == "h1" }

var someHost = host{
	"mem": resreq.Number(2048), "ssd": resreq.Number(1), "gpu": resreq.Number(0), "type": resreq.Text("LINUX"),
	"os": resreq.Text("8.10"),
}

func TestSelection(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, "ssd": true, "!ssd": false, "gpu || ssd && mem>1GB": true, "(gpu || ssd) && mem>2GB": false,
		"select[mem>=2G]": true,
		"type==any":       true, "type=linux": true, "type==local": false, "hname!='h1'": false, "os==8.10": true,
		"os==8.1":                     false,
		"defined(gpu) && !defined(x)": true, "x<1": false, "ssd\ngpu": false,
	} {
		if r, err := resreq.Parse(text, model.MB); err != nil || r.Selects(someHost, "AIX") != want {
			t.Errorf("%q should be %t (%v)", text, want, err)
		}
	}
}

func TestErrorsPointAtTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"select[mem>]":                          "column 12",
		"rusage[mem=4XB]":                       `column 13, near "XB]"`,
		"rusage[a=1:a=2]":                       "a is given twice",
		"span[hosts=2]":                         "column 12",
		"span[ptile=0]":                         "column 12",
		"order[mem] order[ut]":                  "duplicate section",
		"2*{select[a]}":                         "not supported",
		"rusage[ngpus=0.5]":                     "whole number",
		strings.Repeat("(", 100):                "deeper than the limit",
		strings.Repeat("a", 1<<20):              "over the limit",
		strings.Repeat("rusage[a=1||b=1]\n", 5): "over 16 alternatives",
	} {
		if _, err := resreq.Parse(text, model.MB); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestStraySeparatorsArePassedOver(t *testing.T) {
	for request, want := range map[model.Request]string{
		{GPU: ":num=2::mode=shared:"}:                                "rusage[ngpus=2/host]",
		{Resources: "rusage[,a=1::b=2,, c=3: || d=1,]"}:              "rusage[a=1:b=2:c=3 || d=1]",
		{Resources: "rusage[a=1:duration=2:,b=1]"}:                   "rusage[a=1:duration=2,b=1]",
		{Resources: "order[:ut::-mem,], span[hosts=1,],same[type:]"}: "order[ut:-mem] span[hosts=1] same[type]",
	} {
		if r, err := resreq.ParseRequest(request); err != nil || r.String() != want {
			t.Errorf("%+v gives %q (%v), want %q", request, r.String(), err, want)
		}
	}
}

func TestHostPreferences(t *testing.T) {
	hosts, err := resreq.ParseHosts("n[1-2]+2 rack+1 gpu* ~n2", func(name model.HostName) model.HostName {
		return name
	})
	if err != nil {
		t.Fatal(err)
	}
	got := []int{
		hosts.Preference("n1", nil), hosts.Preference("n2", []model.GroupName{"rack"}),
		hosts.Preference("n3", []model.GroupName{"rack"}),
		hosts.Preference("gpu7", nil), hosts.Preference("n4", nil),
	}
	if want := []int{2, -1, 1, 0, -1}; !cmp.Equal(want, got) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// FuzzRequirement also checks that a test, as a reason shows it, means what was written.
func FuzzRequirement(f *testing.F) {
	f.Add("select[!(a || mem>1G) && os=='8.10'] rusage[a=1:duration=2 || b=2/host] span[ptile=2] " +
		"order[-ut:mem] same[type]")
	f.Add("!((maxmem-mem)/ncpus >= -2*1GB) || ssd<gpu")
	f.Add("num=2:mode=shared")
	f.Add("n[1-2]+2 ~a* others")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = resreq.ParseRequest(model.Request{GPU: text})
		_, _ = resreq.ParseHosts(model.HostList(text), func(name model.HostName) model.HostName { return name })
		r, _ := resreq.Parse(text, model.MB)
		for _, test := range r.Select {
			again, err := resreq.Parse("select["+test.String()+"]", model.MB)
			if tooBig := strings.Contains(fmt.Sprint(err), "limit"); !tooBig &&
				(err != nil || again.Selects(someHost, "") != test.Holds(someHost, "")) {
				t.Errorf("%q is shown as %q (%v)", text, test.String(), err)
			}
		}
	})
}
