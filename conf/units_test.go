package conf_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/scoria-sched/scoria/conf"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// bareSizes has the number 1024 wherever a size can be.
const bareSizes = `-- lsb.queues --
Begin Queue
QUEUE_NAME = q
MEMLIMIT = 1024
RES_REQ = rusage[mem=1024:tmp=1024]
mem = 1024
tmp = 1024
End Queue
-- lsb.resources --
Begin Limit
USERS = all
MEM = 1024
TMP = 1024
End Limit
-- lsf.conf --
`

// unitsOf tells in which unit each of bareSizes was read, and which one clients are told.
func unitsOf(t *testing.T, result conf.Result) string {
	t.Helper()
	c := result.Config
	if c == nil {
		return fmt.Sprint(result.Problems)
	}
	q := c.Queues[0]
	r, err := resreq.ParseRequest(c.RequestFor(q.Requirement))
	if err != nil {
		t.Fatal(err)
	}
	names := map[float64]string{1: "KB", 1 << 10: "MB", 1 << 20: "GB"} // by the megabytes in 1024
	_, published, _ := strings.Cut(string(c.ClientFiles["lsf.conf"]), "LSF_UNIT_FOR_LIMITS=")
	return fmt.Sprintf("limit %s, rusage %s/%s, threshold %s/%s, Limit %s/%s, published %.2q",
		names[float64(q.MaxLimits.Memory/model.MB)],
		names[r.Usage[0][0].Amount.Units()], names[r.Usage[0][1].Amount.Units()],
		names[q.Thresholds[0].Value], names[q.Thresholds[1].Value],
		names[c.Limits[0].Caps[0].Amount.Units()], names[c.Limits[0].Caps[1].Amount.Units()], published)
}

func parseSizes(t *testing.T, lsfConf string) conf.Result {
	t.Helper()
	return parse(t, txtar.Parse([]byte(bareSizes+strings.ReplaceAll(lsfConf, " ", "\n"))).Files, mondayMorning)
}

const (
	allInMB = `limit MB, rusage MB/MB, threshold MB/MB, Limit MB/MB, published "MB"`
	asInLSF = `limit KB, rusage MB/MB, threshold MB/MB, Limit MB/MB, published ""`
)

func TestBareSizesMeanWhatTheyDidInLSF(t *testing.T) {
	const inGB = `limit GB, rusage GB/MB, threshold GB/MB, Limit GB/MB, published "GB"`
	for lsfConf, want := range map[string]string{
		"":                                    allInMB,
		"LSF_CONFDIR=/lsf":                    asInLSF,
		"SCORIA_LSF_UNITS=Y":                  asInLSF,
		"LSF_CONFDIR=/lsf SCORIA_LSF_UNITS=N": allInMB,
		"LSF_TOP=/lsf LSF_UNIT_FOR_LIMITS=MB": allInMB,
		"LSF_UNIT_FOR_LIMITS=GB":              inGB,
		"LSF_UNIT_FOR_LIMITS=GB LSF_ENABLE_TMP_UNIT=Y": strings.ReplaceAll(inGB, "MB", "GB"),
		"LSF_UNIT_FOR_LIMITS=GB SCORIA_LSF_UNITS=Y": "[lsf.conf:2: SCORIA_LSF_UNITS=Y is for a site without " +
			"LSF_UNIT_FOR_LIMITS; keep one]",
	} {
		if got := unitsOf(t, parseSizes(t, lsfConf)); got != want {
			t.Errorf("with %q:\n got %s\nwant %s", lsfConf, got, want)
		}
	}
}

func TestALimitThatIsSurelyInKBIsNotTakenForMB(t *testing.T) {
	const files = "-- lsb.queues --\nBegin Queue\nQUEUE_NAME = q\nMEMLIMIT = 4000000\nEnd Queue\n-- lsf.conf --\n"
	for lsfConf, want := range map[string]model.Bytes{
		"": 0, "LSB_SHAREDIR=/lsf": 4000000 * model.KB, "LSF_UNIT_FOR_LIMITS=MB": 4000000 * model.MB,
	} {
		var got model.Bytes
		if c := parse(t, txtar.Parse([]byte(files+lsfConf)).Files, mondayMorning).Config; c != nil {
			got = c.Queues[0].MaxLimits.Memory
		}
		if got != want {
			t.Errorf("with %q the limit is %d, and not %d, where 0 is a refusal", lsfConf, got, want)
		}
	}
}

func TestUnitsInForceChangeOnlyWhenALineSaysSo(t *testing.T) {
	for _, test := range []struct {
		before, after string
		accepted      bool
	}{
		{"", "LSF_CONFDIR=/lsf", false},
		{"LSF_CONFDIR=/lsf", "", false},
		{"LSF_CONFDIR=/lsf", "LSF_TOP=/lsf", true},
		{"", "LSF_CONFDIR=/lsf SCORIA_LSF_UNITS=Y", true},
		{"LSF_CONFDIR=/lsf", "LSF_UNIT_FOR_LIMITS=MB", true},
		{"LSF_CONFDIR=/lsf LSF_UNIT_FOR_LIMITS=KB", "LSF_CONFDIR=/lsf", true},
		{"LSF_UNIT_FOR_LIMITS=GB", "", true},
	} {
		result := parseSizes(t, test.after)
		result.KeepUnits(parseSizes(t, test.before).Config)
		if accepted := result.Config != nil; accepted != test.accepted {
			t.Errorf("%+v gives %v", test, result.Problems)
		}
	}
}

func TestFilesStoredByTheFirstReleaseKeepTheirUnits(t *testing.T) {
	for lsfConf, want := range map[string]string{
		"LSF_CONFDIR=/lsf":       allInMB,
		"LSF_UNIT_FOR_LIMITS=GB": `limit GB, rusage GB/GB, threshold MB/MB, Limit GB/GB, published "GB"`,
	} {
		files := map[string][]byte{}
		for _, file := range txtar.Parse([]byte(bareSizes + lsfConf)).Files {
			files[file.Name] = file.Data
		}
		var stored any = map[string]any{"dir": t.TempDir(), "cluster": "c", "files": files}
		for range 2 { // a master stores them again
			source := new(conf.Source)
			data, err := json.Marshal(stored)
			if err != nil || json.Unmarshal(data, source) != nil {
				t.Fatal("the files cannot be stored")
			}
			if got := unitsOf(t, source.Parse(mondayMorning, site{})); got != want {
				t.Errorf("with %q:\n got %s\nwant %s", lsfConf, got, want)
			}
			stored = source
		}
	}
}
