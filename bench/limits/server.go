package limits

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/transport"
)

const (
	authorityFile = "authority.pem"
	// roundBytes is where a round takes no more messages, so that hosts work while the next one syncs.
	roundBytes = 1 << 20
)

// Serve is the whole life of the process that Pipeline starts. It prints its address, serves
// until stdin ends, and then prints how many ends it reads back from its log.
func Serve(ctx context.Context, dir string, stdin io.Reader, stdout io.Writer) (err error) {
	// These are the settings of a master's store.
	db, err := pebble.Open(filepath.Join(dir, "log"), &pebble.Options{
		FormatMajorVersion: pebble.FormatTableFormatV6, MemTableSize: 16 << 20, MemTableStopWritesThreshold: 4,
		L0StopWritesThreshold: 1000,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	broker, err := startBroker(dir)
	if err != nil {
		return err
	}
	defer broker.Shutdown()
	conn, err := nats.Connect("", nats.InProcessServer(broker))
	if err != nil {
		return err
	}
	defer conn.Close()
	inbox := make(chan *nats.Msg, maxHosts) // never full, as a host sends one at a time
	_, err = conn.ChanSubscribe(upPrefix+"*", inbox)
	if err := errors.Join(err, conn.Flush()); err != nil {
		return err
	}
	fmt.Fprintln(stdout, broker.Addr())

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, stdin) // an error is an end too
		stop()
	}()
	group, ctx := errgroup.WithContext(ctx)
	synced := make(chan []answer, maxHosts)
	group.Go(func() error {
		defer close(synced)
		return commitRounds(ctx, db, inbox, synced)
	})
	group.Go(func() error { return release(conn, synced) })
	if err := group.Wait(); err != nil {
		return err
	}
	ends, err := countEnds(db)
	fmt.Fprintln(stdout, ends)
	return err
}

func startBroker(dir string) (*server.Server, error) {
	text, err := os.ReadFile(filepath.Join(dir, authorityFile))
	if err != nil {
		return nil, err
	}
	var authority transport.Authority
	if err := authority.UnmarshalText(text); err != nil {
		return nil, err
	}
	config, err := authority.PeerTLS()
	if err != nil {
		return nil, err
	}
	broker, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, NoLog: true, NoSystemAccount: true,
		TLSConfig: config, TLSTimeout: stepTimeout.Seconds(), MaxPending: 1 << 30,
	})
	if err != nil {
		return nil, err
	}
	broker.Start()
	if broker.Addr() == nil {
		broker.Shutdown()
		return nil, errors.New("cannot listen on loopback")
	}
	return broker, nil
}

type answer struct {
	subject string
	message message
}

// commitRounds logs, as one value, the messages that came during the last sync and the answers to them.
func commitRounds(ctx context.Context, db *pebble.DB, inbox chan *nats.Msg, synced chan<- []answer) error {
	var value []byte
	var lastJob uint64
	for round := uint64(1); ; round++ {
		var answers []answer
		ends := 0
		value = append(value[:0], newMessage(0, nil)...)
		for len(answers) == 0 || len(inbox) > 0 && len(value) < roundBytes {
			select {
			case received := <-inbox:
				in := message(received.Data)
				mark := len(value)
				for range in.count() {
					lastJob++
					value = append(binary.BigEndian.AppendUint64(value, lastJob), make([]byte, recordBytes-8)...)
				}
				answers = append(answers, answer{
					downPrefix + strings.TrimPrefix(received.Subject, upPrefix), newMessage(in.jobs(), value[mark:]),
				})
				value = append(value, in.records()...)
				ends += in.jobs()
			case <-ctx.Done():
				return nil
			}
		}
		binary.BigEndian.PutUint64(value, uint64(ends))
		if err := db.Set(binary.BigEndian.AppendUint64(nil, round), value, pebble.Sync); err != nil {
			return err
		}
		synced <- answers
	}
}

func release(conn *nats.Conn, synced <-chan []answer) error {
	for answers := range synced {
		for _, a := range answers {
			if err := conn.Publish(a.subject, a.message); err != nil {
				return err
			}
		}
	}
	return nil
}

// countEnds also checks that the log has an order for each end.
func countEnds(db *pebble.DB) (ends int, err error) {
	rounds, err := db.NewIter(nil)
	if err != nil {
		return 0, err
	}
	records := 0
	for rounds.First(); rounds.Valid(); rounds.Next() {
		round := message(rounds.Value())
		ends, records = ends+round.count(), records+round.jobs()
	}
	err = rounds.Close()
	if err == nil && records != 2*ends {
		err = fmt.Errorf("the log has %d orders and %d ends", records-ends, ends)
	}
	return ends, err
}
