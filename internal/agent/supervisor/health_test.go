package supervisor

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Each letter of a story is a failed launch of that user's, in upper case one
// that the host declined, and a digit one that was stranded. "+" is a good launch of a's,
// "!" breaks or mends the host,
// and "." lets a minute pass.
func TestWhenAHostClosesAndOpensItself(t *testing.T) {
	for story, want := range map[string]string{
		"aaaaaaaaaaaaaaaaaaaa.":  "",
		"AAAAAAAAAAAAAAAAAAAA.":  "",
		"aaaaaaaaaabaaaaaaaaaa.": "",
		"aaab+baaa.":             "",
		"aaabb.":                 "closed@0s open@5s",
		"aaabb.aaaaabbbbb.":      "closed@0s open@5s",
		"11122.11122.":           "closed@0s open@5s closed@1m0s open@1m10s",
		"abcde.fghij.+aklmn.":    "closed@0s open@5s closed@1m0s open@1m10s closed@2m0s open@2m5s",
		"!A..!.":                 "closed@0s open@2m2s",
		"!aaabb..!.":             "closed@0s open@2m1s",
	} {
		synctest.Test(t, func(t *testing.T) {
			var broken atomic.Bool
			start := time.Now()
			changes := make(chan string, 10)
			h := &health{probe: func() error { return map[bool]error{true: errors.New("broken")}[broken.Load()] }}
			h.changed = func() {
				changes <- fmt.Sprintf("%s@%v", map[bool]string{true: "open", false: "closed"}[h.state().Fault == ""],
					time.Since(start))
			}
			for _, step := range story {
				switch user := strings.ToLower(string(step)); {
				case step == '+':
					h.launched("a")
				case step == '!':
					broken.Store(!broken.Load())
				case step == '.':
					time.Sleep(time.Minute)
					synctest.Wait()
				case user == string(step):
					h.failed(model.UserName(user), failure{
						reason: model.LaunchFailed, cause: errors.New("typo"), stranded: step <= '9',
					})
				default:
					h.failed(model.UserName(user), failure{reason: model.HostUnable, cause: errors.New("no room")})
				}
			}
			var got []string
			for len(changes) > 0 {
				got = append(got, <-changes)
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%s: got %v, want %s", story, got, want)
			}
		})
	}
}
