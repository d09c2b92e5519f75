package resreq_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

var largeHost = host{
	"mem": resreq.Number(2048), "maxmem": resreq.Number(8192), "ncpus": resreq.Number(4), "tmp": resreq.Number(100),
	"ssd": resreq.Number(1), "a-b": resreq.Number(7), "rack": resreq.Text("n-1+2"), "zero": resreq.Number(0),
}

func TestArithmetic(t *testing.T) {
	for text, want := range map[string]bool{
		"maxmem/ncpus==2GB": true, "maxmem/ncpus>2GB": false, "2+ncpus*3==14": true, "(2+ncpus)*3==18": true,
		"16/ncpus/2==2": true, "10 - ncpus - 1 == 5": true, "-ncpus<-3": true, "ncpus>-1": true, "3<ncpus": true,
		"mem<maxmem": true, "mem==maxmem/4": true, "mem>(maxmem-mem)/2": false, "maxmem-mem-1GB==5GB": true,
		"ncpus==5-1": true, "a-b*2==14": true, "a-b==ncpus + 3": true, "rack==n-1+2": true, "(ncpus)=4": true,
		"!(ncpus*2>8) && (ssd || (ncpus+1)>9)": true, "((ncpus+1)*2>9)": true, "ncpus*2>8 rusage[mem=1]": false,
		"ncpus/zero>0": false, "ncpus/zero<=0": false, "lacking+1>0": false, "lacking+1!=0": true,
		"mem<'5000'": false, "mem>'maxmem'": true,
	} {
		r, err := resreq.Parse(text, model.MB)
		if err != nil || r.Selects(largeHost, "") != want {
			t.Errorf("%q should be %t (%v)", text, want, err)
		}
		if again, err := resreq.Parse(r.String(), model.MB); err != nil || again.Selects(largeHost, "") != want {
			t.Errorf("%q is shown as %q (%v)", text, r.String(), err)
		}
	}
}

func TestAFormulaReckonsInTheSitesUnit(t *testing.T) {
	for _, text := range []string{"maxmem/ncpus==2", "mem+1==3GB", "mem==ncpus*512MB", "tmp*2==200", "tmp+924==1GB"} {
		r, err := resreq.ParseRequest(model.Request{Resources: text, Unit: 1024 * model.MB, TempUnit: model.MB})
		if err != nil || !r.Selects(largeHost, "") {
			t.Errorf("%q does not hold (%v)", text, err)
		}
	}
}

func TestAFormulaReadsItsResources(t *testing.T) {
	r, err := resreq.Parse("maxmem-mem > 2*(swap+x)", model.MB)
	if got := fmt.Sprint(slices.Collect(r.Reads())); err != nil || got != "[maxmem mem swp x]" {
		t.Errorf("got %s (%v)", got, err)
	}
}

func TestBadFormulas(t *testing.T) {
	none := func(model.ResourceName) (model.Resource, bool) { return model.Resource{}, false }
	unknown := func(name model.ResourceName) error { return fmt.Errorf("%s is unknown", name) }
	for text, want := range map[string]string{
		"select[mem*2]": "expected a comparison", "select[mem*>2]": "column 12", "mem>(1+2": `expected ")"`,
		"type*2>1": "type is a string", "mem>2*x": "x is unknown",
		"mem>" + strings.Repeat("(", 100): "deeper than the limit", strings.Repeat("-", 100): "deeper than the limit",
		strings.Repeat("1+", 1<<14): "over the limit",
	} {
		r, err := resreq.Parse(text, model.MB)
		if err == nil {
			err = r.Check(none, unknown)
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}
