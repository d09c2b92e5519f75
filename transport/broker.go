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
	"github.com/scoria-sched/scoria/transport/internal/stream"
)

// handshakeTimeout is long because a restarted master meets all hosts at once.
const handshakeTimeout = 30 * time.Second

// Subjects are a prefix and a claim.
const (
	upPrefix     = "up."
	relayPrefix  = "relay." // up, for relays
	downPrefix   = "down."
	noticePrefix = "notice."
	// noticeSubject is for all agents.
	noticeSubject = "notice"
)

// broker is the embedded NATS server and the master's own connections to it.
type broker struct {
	nats *server.Server
	// Relays have a connection of their own, so that requests and hosts' reports do not queue behind each other.
	conn, relayConn *nats.Conn
}

const ownConnections = 2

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
		// A stuck host is cut off. The deadline holds for the master's own connections too, so it must outlast
		// a pause of this process.
		MaxPending: 16 << 20, WriteDeadline: 10 * time.Second,
		MaxSubs: 4,
		// Each host has subjects of its own, so a large cluster would only churn the cache, under a lock for all.
		NoSublistCache:        true,
		DisableShortFirstPing: true,
		// Whoever can reach the port must not use up the descriptors of the store.
		MaxConn: int(min(files.Cur/2, 1<<20)) + ownConnections,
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
		err = b.connect(guard.masterPassword, log)
	}
	if err != nil {
		ns.Shutdown()
		return nil, err
	}
	return b, nil
}

func (b *broker) connect(password string, log *slog.Logger) (err error) {
	options := append(connectionOptions(log), nats.InProcessServer(b.nats), nats.UserInfo(masterUser, password))
	if b.conn, err = nats.Connect("", options...); err != nil {
		return err
	}
	if b.relayConn, err = nats.Connect("", options...); err != nil {
		b.conn.Close()
	}
	return err
}

// connectionOptions turn off what NATS would do to hide a lost connection:
// streams repair losses themselves, and need to know of them. Their heartbeats take the place of its pings.
func connectionOptions(log *slog.Logger) []nats.Option {
	return []nats.Option{
		nats.ReconnectBufSize(-1), nats.MaxReconnects(-1), nats.Timeout(handshakeTimeout),
		nats.PingInterval(0), nats.FlusherTimeout(0),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("messaging", "error", err) }),
	}
}

// sender drops what cannot be sent now: streams send it again.
func (b *broker) sender(to Identity, of service) func(stream.Packet) {
	conn := b.conn
	if of == relayService {
		conn = b.relayConn
	}
	subject := downPrefix + to.claim()
	return func(packet stream.Packet) {
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		*buffer = packet.Append((*buffer)[:0])
		_ = conn.Publish(subject, *buffer)
	}
}

// reaches reports whether the holder of a token is connected.
func (b *broker) reaches(claim string) bool {
	return b.nats.GlobalAccount().SubscriptionInterest(downPrefix + claim)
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
	b.relayConn.Close()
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
		Publish: &server.SubjectPermission{Allow: []string{upPrefix + id.claim(), relayPrefix + id.claim()}},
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
