package transport

import (
	"crypto/hmac"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"syscall"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// handshakeTimeout is long because a restarted master meets all hosts at once.
const handshakeTimeout = 30 * time.Second

// Subjects are a prefix and a claim. A packet for an agent that has no
// connection comes back under gonePrefix.
const (
	upPrefix     = "up."
	downPrefix   = "down."
	gonePrefix   = "gone."
	noticePrefix = "notice."
	// noticeSubject is for all agents.
	noticeSubject = "notice"
)

// broker is the embedded NATS server and the master's own connection to it.
type broker struct {
	nats *server.Server
	conn *nats.Conn
}

func startBroker(address string, guard authenticator, log *slog.Logger) (*broker, error) {
	addr, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	tlsConfig, err := guard.authority.serverTLS()
	if err != nil {
		return nil, err
	}
	files := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) // or the usual limit stands
	opts := &server.Options{
		Port: addr.Port, NoSigs: true, NoSystemAccount: true,
		TLSConfig: tlsConfig, TLSTimeout: handshakeTimeout.Seconds(), AuthTimeout: handshakeTimeout.Seconds(),
		CustomClientAuthentication: guard,
		// A stuck host is cut off soon, rather than stall the master's publishing.
		MaxPending: 16 << 20, WriteDeadline: 2 * time.Second,
		MaxSubs: 4,
		// Whoever can reach the port must not use up the descriptors of the store.
		MaxConn: int(min(files.Cur/2, 1<<20)),
	}
	if addr.IP != nil {
		opts.Host = addr.IP.String()
	}
	if addr.Port == 0 {
		opts.Port = server.RANDOM_PORT
	}
	ns, err := server.NewServer(opts)
	if err != nil {
		return nil, err
	}
	logger := brokerLogger{log: log, fatal: make(chan error, 1)}
	ns.SetLogger(logger, false, false)
	ns.Start() // returns once it listens, or has failed to
	b := &broker{nats: ns}
	select {
	case err = <-logger.fatal:
	default:
		b.conn, err = nats.Connect("", append(connectionOptions(log),
			nats.InProcessServer(ns), nats.UserInfo(masterUser, guard.masterPassword))...)
	}
	if err != nil {
		ns.Shutdown()
		return nil, err
	}
	return b, nil
}

// connectionOptions turn off what NATS would do to hide a lost connection:
// streams repair losses themselves, and need to know of them.
func connectionOptions(log *slog.Logger) []nats.Option {
	return []nats.Option{
		nats.ReconnectBufSize(-1), nats.MaxReconnects(-1), nats.Timeout(handshakeTimeout),
		nats.PingInterval(10 * time.Second), nats.FlusherTimeout(10 * time.Second),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("messaging", "error", err) }),
	}
}

// sender drops what cannot be sent now: streams send it again.
func (b *broker) sender(to Identity) func([]byte) {
	subject, ifGone := downPrefix+to.claim(), gonePrefix+to.claim()
	return func(data []byte) { _ = b.conn.PublishRequest(subject, ifGone, data) }
}

// Address returns the address that the port listens on.
func (b *broker) Address() string {
	addr := b.nats.Addr().(*net.TCPAddr)
	return net.JoinHostPort(addr.IP.String(), strconv.Itoa(addr.Port))
}

// Close closes the port. Close its Server first.
func (b *broker) Close() {
	_ = b.conn.FlushTimeout(time.Second) // last words to agents, who can do without
	b.conn.Close()
	b.nats.Shutdown()
	b.nats.WaitForShutdown()
}

// masterUser cannot be a claim: base64 has no such character.
const masterUser = "$master"

// authenticator admits the holders of tokens, each to its own subjects.
type authenticator struct {
	authority      *Authority
	admits         func(model.Serial) bool
	masterPassword string
}

func (g authenticator) Check(client server.ClientAuthentication) bool {
	name := client.GetOpts().Username
	password := []byte(client.GetOpts().Password)
	if client.Kind() != server.CLIENT {
		return false
	}
	if name == masterUser {
		return hmac.Equal(password, []byte(g.masterPassword))
	}
	id, ok := parseClaim(name)
	if !ok || !hmac.Equal(password, encoding.AppendEncode(nil, g.authority.sign(id))) || !g.admits(id.Serial) {
		return false
	}
	client.RegisterUser(&server.User{Username: name, Permissions: &server.Permissions{
		Publish: &server.SubjectPermission{Allow: []string{upPrefix + id.claim()}},
		Subscribe: &server.SubjectPermission{
			Allow: []string{downPrefix + id.claim(), noticePrefix + id.claim(), noticeSubject},
		},
	}})
	return true
}

type brokerLogger struct {
	log   *slog.Logger
	fatal chan error
}

func (l brokerLogger) Noticef(string, ...any) {}
func (l brokerLogger) Debugf(string, ...any)  {}
func (l brokerLogger) Tracef(string, ...any)  {}

func (l brokerLogger) Warnf(format string, args ...any) { l.log.Debug(fmt.Sprintf(format, args...)) }

func (l brokerLogger) Errorf(format string, args ...any) { l.log.Warn(fmt.Sprintf(format, args...)) }

func (l brokerLogger) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
		l.Errorf(format, args...)
	}
}
