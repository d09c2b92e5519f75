package hosts_test

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/scoria-sched/scoria/internal/master/hosts"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/transport"
)

// atOnce is a pipeline whose rounds are durable as soon as they are decided.
type atOnce struct {
	sync.Mutex
	core *scheduler.Cluster
}

func (p *atOnce) Post(_ context.Context, decide func(*scheduler.Cluster), then func()) error {
	p.Lock()
	defer p.Unlock()
	decide(p.core)
	if then != nil {
		then()
	}
	return nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A dead agent's first update may arrive after its successor has started runs,
// of which it knows nothing.
func TestAnOvertakenSessionIsRefused(t *testing.T) {
	network := transport.MemNetwork{Carry: func(_ model.HostName, _ bool, deliver func()) { go deliver() }}
	server := network.Listen(1, []model.Credential{{}})
	defer server.Close()
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	defer serving.Wait()
	defer cancel()
	serving.Go(func() {
		hosts.New(&atOnce{core: scheduler.New()}, nil, "master", slog.New(slog.DiscardHandler)).Serve(ctx,
			server.Sessions())
	})

	client := network.Connect(transport.Identity{Host: "h"})
	defer client.Close()
	older, newer := must(client.OpenSession(ctx)), must(client.OpenSession(ctx))
	must(0, newer.Send(model.Update{Host: &model.Host{Slots: 1}}))
	must(newer.Receive())
	must(0, older.Send(model.Update{Host: &model.Host{Slots: 1}}))
	if _, err := older.Receive(); err == nil || !strings.Contains(err.Error(), "newer session") {
		t.Errorf("the older session got %v", err)
	}
}
