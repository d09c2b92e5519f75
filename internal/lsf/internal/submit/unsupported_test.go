package submit

import (
	"reflect"
	"strings"
	"testing"

	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
)

// These are the options of LSF 10.1's bsub, and those that its bmod has besides.
const (
	lsfFlags     = `ar B datachk H hl I Ip Is IS ISp ISs IX K N Ne r rn ti tty ul x XF Zs`
	lsfWithValue = `a alloc_flags app b C c clusters cn_cu cn_mem core_isolation csm cwd D data datagrp E e env eo Ep
		eptl ext extsched F f freq G g gpu hostfile i is J Jd jobaff jsdl jsdl_strict jsm json k L ln_mem ln_slots Lp M
		m mig n network nnodes notify o oo outdir P p pack ptl Q q R rcacct rnc S s sla smt sp stage step_cgroup T t U u
		v W w wa We wt yaml`
	lsfChangeFlags = `an appn apsn arn Bn bn Cn cn clustersn cwdn Dn datan En en Epn eptln extn Fn fn freqn Gn gn gpun
		hln hostfilen in isn Jn Jdn kn Ln Lpn Mn mn mign Nn nn networkn notifyn on outdirn Pn pn ptln Qn qn Rn rncn Sn
		slan sn spn Tn tn tin Un un uln vn Wn wan Wen wn wtn xn Zsn`
	lsfChangeWithValue = `aps We+ Wep`
)

// checkOptions fails for one that is unknown, read as another, or refused without advice.
func checkOptions(t *testing.T, table option.Table, names string, value ...string) {
	t.Helper()
	for name := range strings.FieldsSeq(names) {
		uses, rest, err := table.Scan(append([]string{"-" + name}, value...))
		if err != nil {
			refused, advice, _ := strings.Cut(err.Error(), ": Option is not supported by this version; ")
			if advice == "" || refused != "-"+name && refused+"n" != "-"+name {
				t.Errorf("-%s: %v", name, err)
			}
		} else if len(uses) != 1 || uses[0].Option.Name != name || len(rest) > 0 {
			t.Errorf("-%s is read as %d options, and leaves %q", name, len(uses), rest)
		}
	}
}

func TestEveryOptionOfLSFsIsKnown(t *testing.T) {
	for _, table := range []option.Table{new(Job).Options(), new(Change).Options()} {
		checkOptions(t, table, lsfFlags)
		checkOptions(t, table, lsfWithValue, "1")
	}
	checkOptions(t, new(Change).Options(), lsfChangeFlags)
	checkOptions(t, new(Change).Options(), lsfChangeWithValue, "1")
}

func TestAnIdleOptionWarnsOnceAndChangesNothing(t *testing.T) {
	for _, r := range new(Job).withIdleRows(nil) {
		header := "#BSUB -" + r.name + "\n#BSUB -" + r.name
		if r.value != "" {
			header = "#BSUB -" + r.name + " 'a b'\n#BSUB -" + r.name + " c"
		}
		job := mustComplete(t, "", header+"\ntrue\n")
		want := "-" + r.name + " is accepted, but has no effect."
		if len(job.Warnings) != 1 || !strings.HasPrefix(job.Warnings[0], want) {
			t.Errorf("-%s warns %q", r.name, job.Warnings)
		}
		job.Script = ""
		if !reflect.ValueOf(job.JobRequest).IsZero() {
			t.Errorf("-%s gives %+v", r.name, job.JobRequest)
		}
	}
}
