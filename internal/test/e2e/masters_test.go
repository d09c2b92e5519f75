package e2e_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/api"
)

// trio is a site with three masters, each with a folder of its name, and the agent h1, which was told only of the
// first. On a busy machine the lead may change hands at any time, so its tests repeat whatever may be repeated.
type trio struct {
	*site
	t *testing.T
	// addresses has those of the masters that are members.
	addresses map[string]string
}

func at(dir, line string) string { return "export SCORIA_DIR=$WORK/" + dir + "; " + line }

func newTrio(t *testing.T, s *site, before func(*site)) *trio {
	c := &trio{site: s, t: t, addresses: map[string]string{}}
	c.output("mkdir -p m1/conf; echo LSF_ROOT_USER=Y >m1/conf/lsf.conf; ln -s h1 state")
	c.start("m1", "", "master --dir m1")
	c.note("m1")
	c.output(at("m1", "scoria token master >master.token; scoria token agent h1 >h1.token"))
	c.startAgent()
	before(c.site)
	for _, name := range []string{"m2", "m3"} {
		c.start(name, "", "master --dir "+name+" --token-file master.token --join "+c.addresses["m1"])
		c.note(name)
	}
	return c
}

func (c *trio) startAgent() {
	c.start("h1", "", "agent --dir h1 --slots 4 --token-file h1.token --master "+c.addresses["m1"])
}

func (c *trio) note(name string) {
	c.addresses[name] = "127.0.0.1:" + c.output("cat "+name+"/master/listen")
}

// rejoin starts a master at its old address, whether or not it still has its folder.
func (c *trio) rejoin(name string) {
	all := strings.Join(slices.Collect(maps.Values(c.addresses)), ",")
	c.start(name, "", "master --dir "+name+" --listen "+c.addresses[name]+" --token-file master.token --join "+all)
}

// settle returns the leader and the followers, once all members are one or the other.
func (c *trio) settle() (leader string, followers []string) {
	var members []api.Member
	if !eventually(func() bool {
		leader = ""
		followers = nil
		_ = json.Unmarshal([]byte(c.run("", "scoria members --json").stdout), &members) // or it is asked again
		for name, address := range c.addresses {
			switch i := slices.IndexFunc(members, func(m api.Member) bool { return m.Address == address }); {
			case i >= 0 && members[i].Role == api.Leader:
				leader = name
			case i >= 0 && members[i].Role == api.Follower:
				followers = append(followers, name)
			}
		}
		return leader != "" && len(followers) == len(c.addresses)-1 && len(members) == len(c.addresses)
	}) {
		c.t.Fatalf("the members are %+v\n%s", members, c.logs())
	}
	slices.Sort(followers)
	return leader, followers
}

func (c *trio) signal(name string, signal syscall.Signal) {
	must(0, c.daemons[name].cmd.Process.Signal(signal))
}

// expect repeats a line until it prints that, on either stream.
func (c *trio) expect(line, want string) {
	c.t.Helper()
	var last result
	if !eventually(func() bool { last = c.run("", line); return strings.Contains(last.stdout+last.stderr, want) }) {
		c.t.Fatalf("%s gave %+v, not %q\n%s", line, last, want, c.logs())
	}
}

// stream is a user of bsub at each of some folders. Every call must succeed.
type stream struct {
	last  atomic.Int64
	count atomic.Int32
	stop  func() (ids []string)
}

func (c *trio) submitAt(dirs ...string) *stream {
	s := new(stream)
	enough := make(chan struct{})
	var users sync.WaitGroup
	ids := make([][]string, len(dirs))
	for i, dir := range dirs {
		users.Go(func() {
			for {
				var id int64
				r := c.run("", at(dir, `bsub 'echo $LSB_JOBID >>starts'`))
				if _, err := fmt.Sscanf(r.stdout, "Job <%d>", &id); err != nil {
					c.t.Errorf("bsub at %s: %+v", dir, r)
					return
				}
				ids[i] = append(ids[i], fmt.Sprint(id))
				s.last.Store(id)
				s.count.Add(1)
				select {
				case <-enough:
					return
				default:
				}
			}
		})
	}
	s.stop = sync.OnceValue(func() []string {
		close(enough)
		users.Wait()
		return slices.Concat(ids...)
	})
	c.t.Cleanup(func() { s.stop() })
	return s
}

// flows returns when a job that was submitted well after the call has run.
func (c *trio) flows(s *stream) (id int64) {
	from := s.count.Load()
	if !eventually(func() bool { return s.count.Load() > from+10 }) {
		c.t.Fatalf("submissions have stopped\n%s", c.logs())
	}
	id = s.last.Load()
	c.await("", fmt.Sprintf("grep -qx %d starts", id))
	return id
}

func TestTheLeaderIsLostUnderAStreamOfJobs(t *testing.T) {
	for name, fault := range map[string]func(c *trio, leader string, takenOver func() int64){
		"killed, and its folder deleted": func(c *trio, leader string, takenOver func() int64) {
			c.crash(leader)
			c.output("rm -r " + leader)
			takenOver()
			c.rejoin(leader)
		},
		"paused": func(c *trio, leader string, takenOver func() int64) {
			c.signal(leader, syscall.SIGSTOP)
			id := takenOver()
			// These reach it as it wakes, and most often before it knows better.
			asked := c.command(c.t.Context(), "",
				at(leader, fmt.Sprintf("bjobs %d >/dev/null & bsub -J woken -H true >/dev/null & echo; wait", id)))
			var said strings.Builder
			asked.Stderr = &said
			out := must(asked.StdoutPipe())
			must(0, asked.Start())
			must(out.Read(make([]byte, 1)))
			c.signal(leader, syscall.SIGCONT)
			must(0, asked.Wait())
			if strings.Contains(said.String(), "not found") {
				c.t.Errorf("it answered from what it knew before: %s", &said)
			}
			c.expect("bjobs -noheader -o name -J woken | wc -l", "1")
			c.expect("bkill -J woken; bjobs -J woken", "not found")
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newTrio(t, newSite(t), func(s *site) { s.output("bsub -K 'exit 3'; bsub gate long") })
			var ids []string
			// The second time, a majority needs the one that has come back.
			for range 2 {
				leader, followers := c.settle()
				jobs := c.submitAt(append(followers, "h1")...)
				c.flows(jobs)
				began := time.Now()
				fault(c, leader, func() int64 {
					defer func() { t.Logf("a later job had run after %v", time.Since(began)) }()
					return c.flows(jobs)
				})
				c.flows(jobs)
				ids = append(ids, jobs.stop()...)
			}
			c.output("touch long")
			c.await("", "is DONE 2 "+strings.Join(ids, " "))
			c.expect("bjobs -noheader -o 'stat exit_code' 1", "EXIT 3")
			starts := strings.Fields(c.output("cat starts"))
			slices.Sort(starts)
			if !slices.Equal(starts, slices.Sorted(slices.Values(ids))) || c.output("wc -l <long.pid") != "1\n" {
				t.Errorf("acknowledged %v, and started %v", ids, starts)
			}
		})
	}
}

func TestLargeScriptsAreStoredWholeThroughTheLossOfTheLeader(t *testing.T) {
	const users, each = 4, 4
	c := newTrio(t, newSite(t), func(*site) {})
	leader, followers := c.settle()
	// One follower gets its first scripts from the log, after it has been away.
	c.crash(followers[0])
	c.output(`seq 1000000 | head -c 4000000 >filling`)
	var submitting sync.WaitGroup
	defer submitting.Wait()
	for user := range users {
		submitting.Go(func() {
			line := fmt.Sprintf(`set -e; for n in $(seq %d); do
				{ echo "tail -n +2 \$0 | cmp - filling && echo %d.$n >>starts; exit"; cat filling; } |
					bsub -H >>acknowledged
			done`, each, user)
			if r := c.run("", line); r.status != 0 {
				t.Errorf("bsub: %+v", r)
			}
		})
	}
	c.await("", "test $(wc -l <acknowledged) -ge 2")
	c.crash(leader)
	c.rejoin(followers[0])
	submitting.Wait()
	c.await("", "bresume 0; bjobs -a -noheader -o stat >states && ! grep PSUSP states")
	c.expect("echo $(bjobs -a -noheader -o stat | uniq -c)", fmt.Sprintf("%d DONE\n", users*each))
	c.expect("echo $(wc -l <starts) $(sort -u starts | wc -l)", fmt.Sprintln(users*each, users*each))
}

func TestAnyMasterServesAndAllShareWhatIsSet(t *testing.T) {
	c := newTrio(t, newSite(t), func(s *site) {
		s.output(at("m1", "scoria resource create sim 7; scoria token user >user.token"))
	})
	leader, followers := c.settle()
	one, other := followers[0], followers[1]

	// The files that count are those of the master that is asked.
	c.await("", "test -e "+one+"/conf/lsf.conf -a -e "+other+"/env/lsf.conf")
	c.output(`printf 'Begin Queue\nQUEUE_NAME = added\nEnd Queue\n' >` + one + "/conf/lsb.queues")
	c.await("", at(one, "badmin reconfig"))
	c.await("", "grep added "+other+"/conf/lsb.queues && grep added "+leader+"/conf/lsb.queues")

	dashboard := "http://127.0.0.1:" + c.output("cat "+one+"/master/http")
	c.expect(at(one, "scoria dashboard"), dashboard)
	c.expect(at(one, "bsub -I 'echo $((6 * 7)) came through'"), "42 came through")
	client := must(api.Remote(dashboard, strings.TrimSpace(c.output("cat user.token")), nil))
	defer client.Close()
	must(client.Submit(t.Context(), api.Submission{Dir: "/", Jobs: []api.JobRequest{{Script: "true"}}}))
	for path, want := range map[string]string{"/queues": "added", "/metrics": "scoria_leading 0", "/readyz": "ok"} {
		if !eventually(func() bool { return strings.Contains(fetchText(t, dashboard+path, nil), want) }) {
			t.Errorf("%s lacks %q", path, want)
		}
	}
	forged := map[string]string{"Scoria-Arrival": "eyJ1c2VyIjoicm9vdCIsImFkbWluIjp0cnVlfQ=="} // root, an administrator
	if !eventually(func() bool {
		return strings.Contains(fetchText(t, dashboard+"/api/v1/tokens", forged), "unauthenticated")
	}) {
		t.Error("a caller's word was taken for who it is")
	}

	// An agent restarts, though the only master that it was given is gone.
	c.await("", "test $(cat h1/agent/*.masters | wc -l) = 3")
	must(0, c.stop("m1"))
	must(0, c.stop("h1"))
	c.startAgent()
	c.expect("scoria resource list | tr -s ' '", "sim 7")
	c.expect("bqueues", "added")

	c.expect(at("m2", "scoria members remove nowhere:1"), "No master has that address")
	c.expect(at("m2", "scoria members remove "+c.addresses["m3"]), "only 1 of 2 masters would answer")
	c.expect(at("m2", "scoria members remove "+c.addresses["m1"]+"; scoria members --json | grep -c address"), "2")
	c.expect("scoria master --dir m1", "has been removed from the cluster")
	delete(c.addresses, "m1")

	leader, followers = c.settle()
	c.await("", at(leader, "scoria members remove "+c.addresses[leader]))
	if !eventually(c.daemons[leader].hasExited) {
		t.Fatal("a leader that was removed runs on")
	}
	c.crash(leader)
	c.expect(at(followers[0], "scoria members remove "+c.addresses[followers[0]]), "That is the only master")
	c.output("bsub -K true")
}

func TestAClusterIsRecoveredFromOneMasterOfThree(t *testing.T) {
	c := newTrio(t, newSite(t), func(*site) {})
	c.settle()
	c.output("bsub gate running; bsub -H true")
	c.await("", "procs RS running")
	c.await("", at("m3", `test "$(scoria members | awk '$3 == 0' | wc -l)" = 3`))
	c.crash("m1")
	c.crash("m2")
	c.expect(at("m3", "bjobs"), "No master leads, which takes a majority of them, and this one cannot reach")
	c.expect("bjobs", "no master leads, which takes a majority")
	c.expect(at("m3", "scoria members | grep -c unreachable"), "2")
	metrics := fetchText(t, "http://127.0.0.1:"+c.output("cat m3/master/http")+"/metrics", nil)
	if !strings.Contains(metrics, "scoria_leading 0") {
		t.Errorf("the example's alert would not fire on %q", metrics)
	}
	c.expect("scoria members recover --dir m3", "stop it first")

	must(0, c.stop("m3"))
	c.expect("scoria members recover --dir m3 --last-id 2", "Job ids go on from 3")
	c.expect("scoria members recover --dir m3", "a single one already")
	c.expect("scoria master --dir m3 --token-file master.token --join "+c.addresses["m1"], "holds a cluster of its own")
	c.start("m3", "", "master --dir m3")
	c.output("touch running")
	c.await("", "bresume 2; is DONE 1 2")

	// Those from before have the same key, and a majority among themselves. They must get no agent.
	c.launch("m1", "", "master --dir m1")
	c.start("m2", "", "master --dir m2")
	c.expect(at("m2", "bjobs -noheader -o stat 2"), "PSUSP")
	c.expect("bsub -K true && bjobs -noheader -o stat 2", "DONE")
	c.expect(at("m2", "bhosts h1"), "unavail")
}

func TestALeaderWhoseDiskFillsHandsOver(t *testing.T) {
	if !conditions["mount"]() {
		t.Skip("a small disk needs the right to mount")
	}
	c := newTrio(t, newSite(t), func(*site) {})
	leader, followers := c.settle()
	must(0, c.stop(leader))
	small := filepath.Join(c.dir, leader, "master")
	c.output("mv " + small + " kept; mkdir " + small)
	must(0, syscall.Mount("tmpfs", small, "tmpfs", 0, "size=64m"))
	defer func() { must(0, syscall.Unmount(small, syscall.MNT_DETACH)) }()
	c.output("rm kept/store.reserve; cp -a kept/. " + small)
	c.rejoin(leader)
	// With the third away for a job, this is the only one that the leader can hand over to.
	for now, others := c.settle(); now != leader; now, others = c.settle() {
		third := others[1-slices.Index(others, leader)]
		must(0, c.stop(third))
		c.await("", "bsub -K true")
		must(0, c.stop(now))
		c.launch(third, "", "master --dir "+third)
		c.rejoin(now)
	}
	c.run("", "cat /dev/zero >"+small+"/filler")
	c.expect("scoria members | grep 'disk is full'", "follower")
	c.await("", at(followers[0], "bsub -K true"))
	c.output("rm " + small + "/filler")
}

func TestOnlyAMastersTokenJoinsAMaster(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.start("m1", "", "master")
	join := "scoria master --dir m2 --join 127.0.0.1:$(cat state/master/listen) --token-file "
	s.output("scoria token master >master.token; scoria token agent h1 >h1.token; scoria token revoke masters")
	for line, want := range map[string]string{
		join + "h1.token":                        "that is a host's token",
		join + "master.token":                    "may have been revoked",
		join + "none":                            "no such file",
		"scoria master --dir m2 --join h:1":      "--join and --token-file go together",
		"scoria master --dir m2 --peer-listen 7": "--peer-listen: address 7: missing port",
		"scoria agent --dir h1 --master h:1 --token-file master.token": "that is a master's token",
	} {
		if r := s.run("", line); r.status != 1 || !strings.Contains(r.stderr, want) {
			t.Errorf("%s gave %+v, not %q", line, r, want)
		}
	}
	if left := slices.Concat(s.glob("state/master/raft"), s.glob("state/master/peer"),
		s.glob("m2/master/*.pem")); len(left) > 0 {
		t.Errorf("there are %v", left)
	}
}

func fetchText(t *testing.T, url string, headers map[string]string) string {
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil))
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body)))
}
