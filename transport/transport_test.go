package transport

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/transport/internal/stream"
)

var quiet = slog.New(slog.DiscardHandler)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// listen admits the tokens that have no serial.
func listen(t *testing.T) (*Server, *Authority) {
	authority := must(NewAuthority())
	server := openPort(t, authority).Lead(7, []model.Credential{{}})
	t.Cleanup(server.Close)
	return server, authority
}

func openPort(t *testing.T, authority *Authority) *Port {
	port := must(Listen("127.0.0.1:0", authority, quiet))
	t.Cleanup(port.Close)
	return port
}

func at(server *Server) Masters {
	return Masters{Addresses: []string{server.carrier.(leadingPort).Address()}}
}

func connOf(c *Client) *nats.Conn { return c.carrier.(*uplinks).leader.Load().nats }

func connect(t *testing.T, server *Server, token Token) *Client {
	client := must(Connect(t.Context(), at(server), must(ParseToken("\ufeff"+token.Text()+"\r\n")), quiet))
	t.Cleanup(client.Close)
	return client
}

func TestARelayCarriesMoreThanAMessageAndSaysWhoseItIs(t *testing.T) {
	server, authority := listen(t)
	identity := Identity{Host: "node1.lab.example", OnlyUser: "ana"}
	conn := must(connect(t, server, authority.Issue(identity)).Dial(t.Context()))
	sent := bytes.Repeat([]byte("0123456789abcde"), 300_000)
	go func() {
		must(conn.Write(sent))
		must(0, conn.Close())
	}()
	relay := must(server.Relays().Accept()).(*Relay)
	if got := must(io.ReadAll(relay)); !bytes.Equal(got, sent) || relay.From != identity {
		t.Errorf("got %d of %d bytes, from %v", len(got), len(sent), relay.From)
	}
}

func TestRelaysHaveAPathOfTheirOwnIfTheMasterOffersIt(t *testing.T) {
	for _, offered := range []bool{true, false} {
		authority := must(NewAuthority())
		port := openPort(t, authority)
		port.announce(func(n *notice) { n.HasRelayPath = offered })
		server := port.Lead(1, nil)
		t.Cleanup(server.Close)
		client := connect(t, server, authority.IssueOwn("h", ""))
		must(0, must(client.OpenSession(t.Context())).Send(model.Update{}))
		<-server.Sessions()
		must(must(client.Dial(t.Context())).Write([]byte("x")))
		must(server.Relays().Accept())
		if got := port.relayConn.Stats().InMsgs; (got > 0) != offered {
			t.Errorf("offered %t: %d packets took it", offered, got)
		}
	}
}

func TestABrokenStreamIsAnErrorNotAnEnd(t *testing.T) {
	server, authority := listen(t)
	client := connect(t, server, authority.Issue(Identity{Host: "h"}))
	must(must(client.Dial(t.Context())).Write([]byte("half")))
	relay := must(server.Relays().Accept())
	client.abortAll("gone")
	if _, err := io.ReadAll(relay); err == nil || err.Error() != "gone" {
		t.Errorf("reading gave %v", err)
	}
}

func TestAnOlderAgentGetsWholeEnvironments(t *testing.T) {
	env, script := model.NewBlob([]byte("A=1\x00B=2\x00")), model.NewBlob([]byte("true"))
	blobs := map[model.Digest][]byte{env.Digest: env.Data, script.Digest: script.Data}
	patch := model.NewEnvPatch([]model.EnvEdit{{Begin: 2, End: 3, Text: "7"}})
	job := &model.Job{ID: 1, Script: script.Digest, Env: env.Digest, EnvPatch: patch}
	start := model.Dispatch{Orders: []model.Order{{Kind: model.OrderStart, Run: model.RunID{Job: 1}, Job: job}}}
	for protocol, want := range map[uint32]model.EnvPatch{1: "", Protocol: patch} {
		server, authority := listen(t)
		agent := must(connect(t, server, authority.Issue(Identity{Host: "h"})).OpenSession(t.Context()))
		must(0, agent.Send(model.Update{}))
		master := <-server.Sessions()
		if master.protocol != Protocol {
			t.Errorf("the session is of protocol %d", master.protocol)
		}
		master.protocol = protocol
		must(0, master.Send(start, func(d model.Digest) ([]byte, error) { return blobs[d], nil }))
		d := must(agent.Receive())
		got := d.Orders[0].Job
		variables := string(got.EnvPatch.Apply(d.Blobs[got.Env]))
		if got.EnvPatch != want || variables != "A=7\x00B=2\x00" || string(d.Blobs[got.Script]) != "true" {
			t.Errorf("protocol %d: the patch is %q, and the variables are %q", protocol, got.EnvPatch, variables)
		}
	}
}

func TestASessionSendsEachBlobOnceWhileItFitsTheCache(t *testing.T) {
	server, authority := listen(t)
	agent := must(connect(t, server, authority.Issue(Identity{Host: "h"})).OpenSession(t.Context()))
	must(0, agent.Send(model.Update{Host: &model.Host{Slots: 3}}))
	master := <-server.Sessions()
	if got := must(master.Receive()); got.Host.Slots != 3 {
		t.Fatalf("got %+v", got)
	}

	env := model.NewBlob([]byte("A=1\x00"))
	blobs := map[model.Digest][]byte{}
	var orders []model.Order
	for i := range 5 {
		script := model.NewBlob(bytes.Repeat([]byte{byte(i)}, 3<<20))
		blobs[script.Digest], blobs[env.Digest] = script.Data, env.Data
		job := &model.Job{ID: model.JobID(1 + i), Script: script.Digest, Env: env.Digest}
		for range 200 {
			orders = append(orders, model.Order{
				Kind: model.OrderStart, Run: model.RunID{Job: job.ID, Index: model.Index(len(orders))}, Job: job,
			})
		}
	}
	loads := make(chan int)
	go func() {
		count := 0
		must(0, master.Send(model.Dispatch{Orders: orders}, func(d model.Digest) ([]byte, error) {
			count++
			return blobs[d], nil
		}))
		loads <- count
	}()
	for next := 0; next < len(orders); {
		d := must(agent.Receive())
		for _, got := range d.Orders {
			if want := orders[next]; got.Run != want.Run || len(d.Blobs[want.Job.Script]) != 3<<20 ||
				d.Blobs[env.Digest] == nil {
				t.Fatalf("order %d came as %v, or without its blobs", next, got.Run)
			}
			next++
		}
	}
	// Five scripts and the environment, of which two again after each time that the cache was full.
	if count := <-loads; count < 6 || count > 10 {
		t.Errorf("blobs were loaded %d times", count)
	}
}

func TestOnlyThisClustersTokensAreAdmitted(t *testing.T) {
	server, authority := listen(t)
	renamed := authority.Issue(Identity{Host: "mine", OnlyUser: "ana"})
	renamed.identity.OnlyUser = ""
	for want, token := range map[string]Token{
		"does not accept this token":     renamed,
		"may have been revoked":          authority.Issue(Identity{Host: "h", Serial: "not admitted"}),
		"not of the cluster that issued": must(NewAuthority()).Issue(Identity{Host: "h"}),
	} {
		if _, err := Connect(t.Context(), at(server), token, quiet); !errors.Is(err, ErrRejected) ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAHostIsConfinedToItsOwnSubjects(t *testing.T) {
	server, authority := listen(t)
	conn := connOf(connect(t, server, authority.Issue(Identity{Host: "mine"})))
	refusals := make(chan error, 3)
	conn.SetErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err })
	other := Identity{Host: "other"}.claim()
	must(0, conn.Publish(upPrefix+other, nil))
	must(0, conn.Publish(relayPrefix+other, nil))
	must(conn.SubscribeSync(downPrefix + ">"))
	for range 3 {
		if err := <-refusals; !errors.Is(err, nats.ErrPermissionViolation) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAnAgentRefusesAnOlderMasterAndAnUnknownProtocol(t *testing.T) {
	server, authority := listen(t)
	client := connect(t, server, authority.Issue(Identity{Host: "h"}))
	must(client.OpenSession(t.Context()))
	for want, g := range map[string]greeting{
		"epoch 6":                     {protocol: Protocol, epoch: 6},
		`Scoria "9.1.0" (protocol 9)`: {protocol: 9, epoch: 7, release: "9.1.0"},
	} {
		if _, _, err := client.adopt(stream.Packet{Kind: stream.Accept, Data: g.marshal()}); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want it to name %s", err, want)
		}
	}
}

func TestAnAuthoritySurvivesBeingSaved(t *testing.T) {
	server, authority := listen(t)
	var loaded Authority
	must(0, loaded.UnmarshalText(must(authority.MarshalText())))
	token := loaded.Issue(Identity{Host: "h"})
	connect(t, server, token)
	for _, damaged := range []string{"", "hello", token.Text()[:len(token.Text())-5]} {
		if _, err := ParseToken(damaged); err == nil {
			t.Errorf("%q was taken for a token", damaged)
		}
	}
}

func TestAnExpelledHostIsCutOffAndToldWhy(t *testing.T) {
	server, authority := listen(t)
	credential := model.Credential{Host: "h", Serial: NewSerial()}
	server.Admit(credential.Serial)
	client := connect(t, server, authority.Issue(IdentityOf(credential)))
	must(must(client.Dial(t.Context())).Write([]byte("x")))
	relay := must(server.Relays().Accept())
	server.Expel(credential)
	if _, err := io.ReadAll(relay); err == nil {
		t.Error("its stream went on")
	}
	if _, err := client.OpenSession(t.Context()); !errors.Is(err, ErrRejected) {
		t.Errorf("opening a session gave %v", err)
	}
}

func TestARangeOpensNoSession(t *testing.T) {
	server, authority := listen(t)
	if _, err := connect(t, server, authority.Issue(Identity{Host: "n[1-2]"})).OpenSession(t.Context()); err == nil {
		t.Error("it did")
	}
}

func TestAKilledAgentIsNoticedBeforeItsStreamFallsSilent(t *testing.T) {
	server, authority := listen(t)
	client := connect(t, server, authority.Issue(Identity{Host: "h"}))
	must(must(client.Dial(t.Context())).Write([]byte("x")))
	relay := must(server.Relays().Accept())
	client.carrier.(*uplinks).cancel() // without last words
	if _, err := io.ReadAll(relay); err == nil || err.Error() != "its connection has closed" {
		t.Errorf("reading gave %v", err)
	}
}

func TestAnAgentLearnsAllMastersAndFollowsTheLatest(t *testing.T) {
	authority := must(NewAuthority())
	ports := []*Port{openPort(t, authority), openPort(t, authority)}
	all := []string{ports[0].Address(), ports[1].Address()}
	for i, port := range ports {
		port.SetMasters(all[i], all)
	}
	old := ports[1].Lead(1, nil)
	defer old.Close()
	learned := make(chan []string, 1)
	masters := Masters{Addresses: all[:1], Learned: func(all []string) { learned <- all }}
	client := must(Connect(t.Context(), masters, authority.IssueOwn("h", ""), quiet))
	defer client.Close()
	session := must(client.OpenSession(t.Context()))
	if got := <-learned; !slices.Equal(got, all) {
		t.Errorf("it learned %v", got)
	}

	// The old one goes on as if it led.
	latest := ports[0].Lead(2, nil)
	defer latest.Close()
	if _, err := session.Receive(); err == nil || !strings.Contains(err.Error(), "another master has taken over") {
		t.Errorf("the old session gave %v", err)
	}
	must(0, must(client.OpenSession(t.Context())).Send(model.Update{}))
	<-latest.Sessions()
}
