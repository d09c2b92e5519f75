package lsf

import (
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
)

// Every command has -h and -V besides.
const (
	// jobOptions are those that bsub and bmod both have.
	jobOptions = `a alloc_flags app ar B b C c clusters cn_cu cn_mem core_isolation csm cwd D data datachk datagrp E e
		eo Ep eptl ext extsched F f freq G g gpu hl hostfile i is J Jd jobaff jsm k L ln_mem ln_slots Lp M m mig N n Ne
		network nnodes notify o oo outdir P p ptl Q q R r rcacct rn rnc S s sla smt sp stage step_cgroup T t ti U u ul v
		W w wa We wt x Zs`
	controlOptions = "app g J m q sla u"
)

// lsfOptions has the options of LSF 10.1's commands. One that a command's own table lacks is refused by its name, and
// not taken for a slip or for a shorter one with a value. docs/moving.md lists those.
var lsfOptions = map[string]string{
	"bacct":             "aff app b C D d E e f gpu l Lp M m N P q rcacct rcalloc S sla U u UF w x",
	"badmin":            "",
	"badmin ckconfig":   "v",
	"badmin hclose":     "C i",
	"badmin hopen":      "C i",
	"badmin mbdrestart": "C f p s v",
	"badmin qact":       "C",
	"badmin qclose":     "C",
	"badmin qinact":     "C",
	"badmin qopen":      "C",
	"badmin reconfig":   "f v",
	"badmin showconf":   "",
	"bapp":              "alloc l w",
	"bbot":              "",
	"bgadd":             "L sla",
	"bgdel":             "c d sla u",
	"bgmod":             "L Ln sla slan u",
	"bhist":             "a aff app b C cname D d data e f G g gpu hostfile J Jd l Lp m N n P p q r S s T t u UF w",
	"bhosts":            "a aff alloc attr cname e gpu json l loc noheader o R rc rconly s sl w X x",
	"bjgroup":           "N s",
	"bjobs": `A a aff app aps bucket cname d data env fwd G g gpu hms hostfile J Jd json l Lp m N noheader o P p p0 p1
		p2 p3 pe pei pi plan prio psum q r rusage s script sla ss sum U u UF W w WF WL WP X x`,
	"bkill":   controlOptions + " b C d l r s stat",
	"blaunch": "n no-shell u use-login-shell z",
	"blimits": "A a app C c fwd gl json Lp m n o P q u w",
	"bmgroup": "cname cu l r s w",
	"bmod": jobOptions + ` appn aps apsn arn Bn bn Cn cn clustersn cwdn datan Dn En en Epn eptln extn Fn fn freqn Gn gn
		gpun hln hostfilen in isn Jdn Jn kn Ln Lpn Mn mign mn networkn Nn nn notifyn on outdirn Pn pn ptln Qn qn Rn rncn
		slan Sn sn spn tin Tn tn uln Un un vn wan We+ Wen Wep Wn wn wtn xn Z Zsn`,
	"bparams":    "a l",
	"bpeek":      "f J m q",
	"bpost":      "a d i J N",
	"bread":      "a i J N w",
	"brun":       "b c f m",
	"bqueues":    "alloc json l m noheader o r u w",
	"brequeue":   "a d e H J p r u",
	"bresources": "g l m p q s",
	"bresume":    controlOptions + " C",
	"brsvadd":    "b d E e Ep Ept Et f m N n nosusp o p q R s t u unit",
	"brsvdel":    "f",
	"brsvs":      "c l p w z",
	"bsla":       "N",
	"bstop":      controlOptions + " a C",
	"bsub":       jobOptions + " env H I Ip IS Is ISp ISs IX jsdl jsdl_strict json K pack tty XF yaml",
	"bswitch":    "a J m q u",
	"btop":       "",
	"bugroup":    "l r w",
	"busers":     "alloc json noheader o w",
	"bwait":      "t w",
	"lsadmin":    "",
	"lsclusters": "l w",
	"lsgrun":     "f i m n P p R S v",
	"lshosts":    "a cname gpu json l loc mig o R s sl T w",
	"lsid":       "",
	"lsinfo":     "l M m r t w",
	"lsload":     "a cname E gpu gpuload I json l loc N n o R s w",
	"lsrun":      "L l m P R S v",
}

// withRefusals adds to a command's table the options of LSF's that it lacks.
func withRefusals(command string, table option.Table) option.Table {
	for name := range strings.FieldsSeq(lsfOptions[command]) {
		if !slices.ContainsFunc(table, func(o option.Option) bool { return o.Name == name }) {
			table = append(table, option.Option{Name: name})
		}
	}
	return table
}
