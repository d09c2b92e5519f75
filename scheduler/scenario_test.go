package scheduler_test

import (
	"cmp"
	"fmt"
	"iter"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"golang.org/x/tools/txtar"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/conf"
	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// TestScenarios runs the stories in testdata; -rewrite updates their results.
// Each line of a "do" is one of the verbs below, and every invariant is checked
// after each.
func TestScenarios(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		if testing.Short() && (path == "testdata/share_tree" || path == "testdata/arrays") {
			t.Skip("it has thousands of jobs")
		}
		s := &story{world: newWorld(t)}
		s.cloud = newCloud(s.world)
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			s.t = t
			s.out = new(strings.Builder)
			if d.Cmd == "configure" {
				result := parseFiles(t, d.Input)
				if warned := len(result.Problems) > 0; result.Config == nil || warned != d.HasArg("warned") {
					t.Fatal(result.Problems)
				}
				s.core.Configure(result.Config)
				s.commit()
				s.check()
				return ""
			}
			for line := range strings.Lines(d.Input) {
				words := word.FindAllString(line, -1)
				verb := verbNamed(words[0])
				verb(s, args(words[1:]))
				s.tell(s.commit())
				s.check()
			}
			return s.out.String()
		})
	})
}

func verbNamed(name string) func(*story, args) {
	for _, some := range []map[string]func(*story, args){verbs, policyVerbs, poolVerbs, ledgerVerbs, stagingVerbs} {
		if verb := some[name]; verb != nil {
			return verb
		}
	}
	panic("no verb " + name)
}

// word may have spaces within quotes.
var word = regexp.MustCompile(`(?:"[^"]*"|\S)+`)

type story struct {
	*world
	cloud *cloud
	out   *strings.Builder
}

var verbs = map[string]func(*story, args){
	"join": func(s *story, a args) {
		info := model.Host{Name: model.HostName(a[0]), CPUs: 2, OnlyUser: model.UserName(a.text("only"))}
		if h := s.hosts[info.Name]; h != nil {
			info = h.info
		}
		info.Slots = int32(a.number("slots", int(info.Slots)))
		info.Journal = cmp.Or(model.JournalID(a.text("journal")),
			info.Journal)
		info.GPUs = int32(a.number("gpus", int(info.GPUs)))
		info.Memory = model.Bytes(a.number("mem", int(info.Memory/model.MB))) * model.MB
		info.CPUs = int32(a.number("threads", int(info.CPUs)))
		info.Cores = int32(a.number("cores", int(info.Cores)))
		info.Sockets = int32(a.number("sockets", int(info.Sockets)))
		s.say(s.join(info))
	},
	"launches": (*story).setLaunches,
	"signal": func(s *story, a args) {
		s.say(s.core.Signal(model.Actor{Admin: true}, target(a[0]), model.Signal(a[1])))
	},
	"reboot":   (*story).reboot,
	"stranger": func(s *story, a args) { s.hosts[model.HostName(a[0])].stranger = model.UserName(a.text("user")) },
	"fault": func(s *story, a args) {
		s.core.Observe(model.HostName(a[0]), nil, &model.Health{Fault: a.text("why")})
	},
	"freeze":      func(s *story, a args) { s.jump(must(time.ParseDuration(a[0]))) },
	"remove":      control(model.Remove),
	"requeue":     control(model.Requeue),
	"runs":        (*story).showRuns,
	"leave":       func(s *story, a args) { s.leave(model.HostName(a[0])) },
	"close-host":  func(s *story, a args) { s.say(s.core.CloseHost(model.HostName(a[0]), "admin", "")) },
	"open-host":   func(s *story, a args) { s.say(s.core.OpenHost(model.HostName(a[0]))) },
	"close":       switchQueue(model.CloseQueue),
	"inactivate":  switchQueue(model.InactivateQueue),
	"activate":    switchQueue(model.ActivateQueue),
	"lose-orders": func(s *story, a args) { s.deaf = a[0] == "on" },
	"restart":     func(s *story, _ args) { s.restart() },
	"wait":        func(s *story, a args) { s.advance(must(time.ParseDuration(a[0]))) },
	"submit":      (*story).submit,
	"schedule":    func(s *story, _ args) { s.tell(s.schedule()) },
	"fill":        func(s *story, _ args) { s.schedule() },
	"finish":      (*story).finish,
	"kill":        control(model.Kill),
	"stop":        control(model.Stop),
	"resume":      control(model.Resume),
	"withdraw":    (*story).withdraw,
	"switch":      (*story).switchJob,
	"churn":       (*story).churn,
	"users":       (*story).showUsers,
	"queues":      (*story).showQueues,
	"shares":      (*story).showShares,
	"why":         (*story).showReasons,
	"history":     (*story).showHistory,
}

// args are a verb's words: some by position, and the rest as key=value.
type args []string

func (a args) text(key string) string {
	for _, word := range a {
		if value, found := strings.CutPrefix(word, key+"="); found {
			return strings.Trim(value, `"`)
		}
	}
	return ""
}

func (a args) number(key string, fallback int) int {
	return must(strconv.Atoi(cmp.Or(a.text(key), strconv.Itoa(fallback))))
}

func (a args) duration(key string) time.Duration {
	return must(time.ParseDuration(cmp.Or(a.text(key), "0")))
}

func (a args) actor() model.Actor {
	return model.Actor{User: model.UserName(a.text("by")), Admin: a.text("by") == "admin"}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func indices(list api.IndexList) (set model.IndexSet) {
	for _, r := range list {
		set.AddRange(model.Index(r.First), model.Index(r.Last), model.Index(r.Step))
	}
	return set
}

func target(text string) model.Target {
	var ref api.JobRef
	must(0, ref.UnmarshalText([]byte(text)))
	return model.Target{Job: model.JobID(ref.ID), Elements: indices(ref.Elements)}
}

func element(id model.RunID) string {
	return strings.TrimSuffix(fmt.Sprintf("%d[%d]", id.Job, id.Index), "[0]")
}

func (s *story) printf(format string, args ...any) { fmt.Fprintf(s.out, format+"\n", args...) }

func (s *story) say(err error) {
	if err != nil {
		s.printf("refused: %v", err)
	}
}

func (s *story) tell(orders []model.Order) {
	for _, o := range orders {
		if o.Kind == model.OrderRecall {
			s.printf("%s: recall", s.hostOf(o.Session).info.Name)
			continue
		}
		verb := [...]string{"", "start", "suspend", "resume", "kill", "signal", "amend", "peek", "signal again"}[o.Kind]
		if o.SlotLimit > 0 {
			verb = "stage"
		}
		detail := ""
		if o.Signal != "" {
			detail = fmt.Sprintf(" (%s, number %d)", o.Signal, o.Serial)
		}
		if o.IsTaskHost {
			verb = "accompany"
		} else if o.Job != nil {
			detail = fmt.Sprintf(" (%s, %s, %d slot)", o.Job.User, o.Job.Queue, o.Slots)
			if len(o.Parts) > 1 || len(o.Parts) == 1 && o.Parts[0].GPUs != nil {
				detail += " " + strings.ReplaceAll(fmt.Sprint(o.Parts), " []", "")
			}
			if o.Pinning.Count > 0 {
				detail += fmt.Sprintf(" on %d %s", o.Pinning.Count, cmp.Or(o.Pinning.Unit, "cores"))
			}
			if o.Requirement != "" {
				detail += " " + o.Requirement
			}
		}
		s.printf("%s: %s %s%s", s.hostOf(o.Session).info.Name, verb, element(o.Run), detail)
	}
}

func switchQueue(action model.QueueAction) func(*story, args) {
	return func(s *story, a args) {
		s.say(s.core.SwitchQueue(model.Actor{Admin: true}, model.QueueName(a[0]), action, ""))
	}
}

func control(c model.Control) func(*story, args) {
	return func(s *story, a args) { s.say(s.core.Control(a.actor(), target(a[0]), c)) }
}

func (s *story) switchJob(a args) {
	t := target(a[0])
	s.say(s.core.Modify(model.Actor{Admin: true}, scheduler.Modification{
		Target: t, Queues: []model.QueueName{model.QueueName(a[1])},
	}))
	j := s.core.Query().JobsByID([]model.Target{t}, false, 1)[0].Job
	s.printf("%d is in %s, with limits of %v and %d MB", j.ID, j.Queue, j.Limits.Run, j.Limits.Memory/model.MB)
}

// submit takes users, with commas between, and submits the same for each.
func (s *story) submit(a args) {
	for user := range strings.SplitSeq(a[0], ",") {
		slots := int32(a.number("slots", 1))
		n := scheduler.NewJob{Elements: model.Indices(0), Held: a.text("held") != "",
			NeverRerun: a.text("rerun") == "no", Job: &model.Job{
				Group: model.GroupName(a.text("group")), Priority: int32(a.number("priority", 0)),
				Rerunnable: a.text("rerun") == "yes", Limits: model.Limits{Run: a.duration("limit-run")},
				MinSlots: slots, MaxSlots: int32(a.number("most", int(slots))),
			}}
		s.addPolicy(&n, a)
		for queue := range strings.FieldsFuncSeq(a.text("queue"), func(r rune) bool { return r == ',' }) {
			n.Queues = append(n.Queues, model.QueueName(queue))
		}
		if list := a.text("array"); list != "" {
			n.Elements = indices(must(api.ParseIndexList(list)))
			n.Job.Array = &model.Array{
				Limit: int32(a.number("limit", 0)),
			}
		}
		receipt, err := s.submitAll(scheduler.Submission{
			User: model.UserName(user), Request: model.RequestID(a.text("request")), Jobs: []scheduler.NewJob{n},
		})
		s.say(err)
		if a.text("request") != "" {
			s.printf("job %d", receipt.First)
		}
	}
}

// finish ends the runs of a job, of some of its elements, or of "all".
func (s *story) finish(a args) {
	for _, run := range s.runs() {
		if a[0] != "all" {
			if t := target(a[0]); t.Job != run.ID.Job || !t.Elements.Empty() && !t.Elements.Has(run.ID.Index) {
				continue
			}
		}
		s.end(run, int32(a.number("code", 0)), a.duration("cpu"))
	}
}

// setLaunches says how a host's launches go from now on.
func (s *story) setLaunches(a args) {
	s.hosts[model.HostName(a[0])].failure = map[string]model.Exit{
		"fail":  {Reason: model.LaunchFailed, Code: model.NoExitCode},
		"veto":  {Reason: model.PreExecFailed, Code: model.NoExitCode},
		"abort": {Reason: model.PreExecFailed, Code: model.PreExecAbortCode},
	}[a[1]]
}

func (s *story) reboot(a args) {
	s.say(s.rebootHost(model.HostName(a[0]), model.JournalID(a.text("journal"))))
}

func (s *story) showRuns(args) {
	for _, view := range s.jobs() {
		for _, run := range view.Runs {
			s.printf("%s", strings.TrimSpace(fmt.Sprintf("%s on %s attempt=%d unknown=%t limit=%v %v",
				element(run.ID), run.Host, run.ID.Attempt, run.Unknown, view.Job.Limits.Run, run.Requeued)))
		}
		for _, retry := range view.Retries {
			s.printf("%s", strings.TrimSpace(fmt.Sprintf("%s waits again held=%t %v",
				element(model.RunID{Job: view.Job.ID, Index: retry.Index}), view.Held.Has(retry.Index),
				retry.Requeued)))
		}
	}
}

// withdraw kills a job and lets its runs end, without telling of each.
func (s *story) withdraw(a args) {
	s.say(s.core.Control(model.Actor{Admin: true}, target(a[0]), model.Kill))
	s.commit()
	s.finish(a)
}

// churn lets jobs run for about 10 s each, or for as long as user=time says, and
// shows each user's mean slots after a minute of warming up.
func (s *story) churn(a args) {
	const warmUp = 60
	seconds := int(must(time.ParseDuration(a[0])).Seconds())
	held := map[model.UserName]float64{}
	for second := range warmUp + seconds {
		s.schedule()
		s.advance(time.Second)
		for _, view := range s.jobs() {
			usual := cmp.Or(a.duration(string(view.Job.User)), 10*time.Second)
			for _, run := range view.Runs {
				if second >= warmUp {
					held[view.Job.User] += float64(run.Slots) / float64(seconds)
				}
				if s.now.Sub(run.AssignedAt) >= usual*time.Duration(8+run.ID.Index%5)/10 {
					s.end(run, 0, 0)
				}
			}
		}
	}
	for _, user := range sortedKeys(held) {
		s.printf("%s holds %.0f", user, held[user])
	}
}

func (s *story) showUsers(args) {
	users := s.core.Query().Users()
	for _, user := range sortedKeys(users) {
		s.printf("%s run=%d pend=%d susp=%d", user, users[user].Running, users[user].Pending, users[user].Suspended)
	}
}

func (s *story) showQueues(args) {
	for _, q := range s.core.Query().Queues(false) {
		s.printf("%s run=%d pend=%d open=%t", q.Name, q.Slots.Running, q.Slots.Pending, !q.Closed)
	}
}

func (s *story) showShares(a args) {
	for _, q := range s.core.Query().Queues(true) {
		for path, account := range accounts(string(q.Name), q.Standings) {
			if string(q.Name) == a[0] {
				s.printf("%s priority=%.3f slots=%d cpu=%.0f run=%.0f", path, account.Priority, account.Slots,
					account.CPUSeconds, account.RunSeconds)
			}
		}
	}
}

// accounts yields every account of a tree with its path.
func accounts(path string, level []fairshare.Standing) iter.Seq2[string, fairshare.Standing] {
	return func(yield func(string, fairshare.Standing) bool) {
		for _, account := range level {
			yield(path+"/"+account.Name, account)
			accounts(path+"/"+account.Name, account.Below)(yield)
		}
	}
}

func (s *story) showReasons(args) {
	for _, view := range s.jobs() {
		if len(view.Reasons) > 0 {
			var reasons []string
			for _, r := range view.Reasons {
				reasons = append(reasons, s.formatReason(r))
			}
			s.printf("%d waits: %s", view.Job.ID, strings.Join(reasons, ", "))
		}
	}
}

func (s *story) formatReason(r pend.Reason) string {
	text := strings.TrimSpace(fmt.Sprint(r.Code, " ", r.Subject))
	if r.Need != 0 {
		text += fmt.Sprintf(" need=%v free=%v", r.Need, r.Free)
	}
	if r.Count != 0 {
		text += fmt.Sprintf(" %d", r.Count)
	}
	if r.Code == pend.HoldsSlots {
		text += fmt.Sprintf(" of %v", r.Total)
	}
	if r.At != 0 {
		text += fmt.Sprintf(" in %v", r.At.Sub(s.now))
	}
	if r.Hosts != 0 {
		text += fmt.Sprintf(" (%d)", r.Hosts)
	}
	return text
}

func (s *story) showHistory(args) {
	for _, o := range s.outcomes {
		what := element(o.Run.ID)
		if !o.Unstarted.Empty() {
			what = fmt.Sprintf("%d, %d unstarted,", o.Job.ID, o.Unstarted.Len())
		}
		s.printf("%s", strings.TrimSpace(fmt.Sprintf("%s ended: code=%d %v", what, o.Exit.Code, o.Exit.Reason)))
	}
	s.outcomes = nil
}

// everyoneIsAUser is a conf.Directory without groups.
type everyoneIsAUser struct{}

func (everyoneIsAUser) IsUser(string) (bool, error)                 { return true, nil }
func (everyoneIsAUser) GroupMembers(string) ([]string, bool, error) { return nil, false, nil }

func (everyoneIsAUser) Ask(string, ...string) (string, error) { return "", nil }

func parseFiles(t *testing.T, archive string) conf.Result {
	dir := t.TempDir()
	must(0, os.CopyFS(dir, must(txtar.FS(txtar.Parse([]byte(archive))))))
	return must(conf.Open(dir)).Parse(time.Time{}, everyoneIsAUser{})
}

func parseConfig(t *testing.T, archive string) *model.Config {
	t.Helper()
	result := parseFiles(t, archive)
	if len(result.Problems) > 0 {
		t.Fatal(result.Problems)
	}
	return result.Config
}
