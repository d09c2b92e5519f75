package acct_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/internal/ledger/acct"
	"github.com/scoria-sched/scoria/internal/ledger/acct/accttest"
)

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write([]byte(text)))
	must(0, w.Close())
	return out.String()
}

func inFolderWith(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		must(0, os.WriteFile(name, []byte(text), 0o600))
	}
}

func TestFilesAreReadOldestFirstHoweverUntidy(t *testing.T) {
	at := func(time int) string { return fmt.Sprintf(`"A" "1" %d`, time) }
	cut := gzipped(at(40) + "\n" + at(41))
	inFolderWith(t, map[string]string{
		"lsb.acct":       at(50) + "\n" + strings.Repeat("x", 3<<20) + "\n" + at(51),
		"lsb.acct.1.gz":  cut[:len(cut)-4],
		"lsb.acct.2":     "\ufeff" + at(20) + "\r\n\r\n" + at(21) + "\r\n",
		"lsb.acct.10":    at(20) + "\n",
		"old.lsb.acct":   gzipped("junk\n" + at(10) + "\n"),
		"lsb.acct.empty": "",
		"lsb.events":     at(1),
	})
	log := must(acct.Open([]string{"."}))
	var got []string
	var read bytes.Buffer
	for line := range log.Lines(&read) {
		got = append(got, fmt.Sprint(line.Place(), " ", line.Text, " ", line.Err))
	}
	want := []string{
		"old.lsb.acct:1 junk <nil>", `old.lsb.acct:2 "A" "1" 10 <nil>`, `lsb.acct.10:1 "A" "1" 20 <nil>`,
		`lsb.acct.2:1 "A" "1" 20 <nil>`, `lsb.acct.2:3 "A" "1" 21 <nil>`, `lsb.acct.1.gz:1 "A" "1" 40 <nil>`,
		"lsb.acct.1.gz:2  the file cannot be read from here on: unexpected EOF",
		`lsb.acct:1 "A" "1" 50 <nil>`, "lsb.acct:2  the line is over the limit of 1 MB", `lsb.acct:3 "A" "1" 51 <nil>`,
	}
	if diff := cmp.Diff(want, got); diff != "" || int64(read.Len()) != log.Size {
		t.Errorf("read %d bytes of %d (-want +got):\n%s", read.Len(), log.Size, diff)
	}
}

func TestWhatIsNoLogIsRefusedAtOnce(t *testing.T) {
	inFolderWith(t, map[string]string{"notes": strings.Repeat("some words\n", 100)})
	for path, want := range map[string]string{
		"notes":   "notes is no lsb.acct, plain or gzipped: none of its first 100 lines is a record",
		".":       "the folder . has no file with lsb.acct in its name",
		"missing": "stat missing: no such file or directory",
	} {
		if _, err := acct.Open([]string{path}); fmt.Sprint(err) != want {
			t.Errorf("%s gives %v", path, err)
		}
	}
}

func TestALastLineThatIsBeingWrittenIsNotTakenForWhole(t *testing.T) {
	whole := accttest.Job{ID: 1, Submit: 1, Start: 2, End: 3}.Line()
	short, _, _ := strings.Cut(whole, " 0.00 0.00 0.00 0.00")
	for content, want := range map[string]string{
		whole: "<nil>", short + "\n": "<nil>", short: "the line may be cut short; if it is whole, give it a line end",
	} {
		inFolderWith(t, map[string]string{"lsb.acct": content})
		lines := slices.Collect(must(acct.Open([]string{"."})).Lines(io.Discard))
		if len(lines) != 1 || fmt.Sprint(lines[0].Err) != want {
			t.Errorf("got %+v, want the error %s", lines, want)
		}
	}
}
