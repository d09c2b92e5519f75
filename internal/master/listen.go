package master

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/scoria-sched/scoria/internal/sys/peercred"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
	"github.com/scoria-sched/scoria/internal/web"
	"github.com/scoria-sched/scoria/transport"
)

// checkAddresses is called before anything is stored or started.
func (o *Options) checkAddresses() error {
	host, _, err := net.SplitHostPort(o.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w; write HOST:PORT, with port 0 for any", err)
	}
	o.PeerListen = cmp.Or(o.PeerListen, net.JoinHostPort(host, "0"))
	if _, _, err := net.SplitHostPort(o.PeerListen); err != nil {
		return fmt.Errorf("--peer-listen: %w; write HOST:PORT, with port 0 for any", err)
	}
	if _, _, err := net.SplitHostPort(cmp.Or(o.Advertise, o.Listen)); err != nil ||
		strings.ContainsAny(o.Advertise, " ,") {
		return fmt.Errorf("--advertise is %q; write HOST:PORT", o.Advertise)
	}
	host, _, err = net.SplitHostPort(o.HTTP)
	if err != nil {
		return fmt.Errorf("--http: %w; write HOST:PORT, with port 0 for any", err)
	}
	if !isLoopback(host) && o.Certificate == nil {
		return fmt.Errorf("--http %s would show the cluster to other hosts without a login; give a loopback "+
			"address, or add --tls-cert and --tls-key", o.HTTP)
	}
	return nil
}

// listenOnKeptPort calls listen with the address. A port of 0 stands for the one
// noted in the file, since others have been told of it, or at first for any.
func listenOnKeptPort(file, address string, listen func(address string) (bound string, err error)) error {
	host, port, _ := net.SplitHostPort(address) // see checkAddresses
	if port != "0" {
		_, err := listen(address)
		return err
	}
	if kept, err := os.ReadFile(file); err == nil {
		if _, err = listen(net.JoinHostPort(host, string(kept))); err != nil {
			return fmt.Errorf("%w; free that port, name another, or remove %s to have one chosen again", err, file)
		}
		return nil
	}
	bound, err := listen(address)
	if err != nil {
		return err
	}
	_, port, _ = net.SplitHostPort(bound)
	return statedir.WriteFile(file, []byte(port), 0o600)
}

func (m *master) listenForAgents() error {
	return listenOnKeptPort(m.Dir.Path("master", listenFile), m.Listen, func(address string) (bound string, err error) {
		if m.agents, err = transport.Listen(address, m.authority, m.Log); err != nil {
			return "", err
		}
		m.address = cmp.Or(m.Advertise, m.agents.Address())
		return m.agents.Address(), nil
	})
}

// relaysOf returns the listener for the requests that agents pass on.
func relaysOf(agents *transport.Server) net.Listener {
	return peercred.LimitHeads(agents.Relays(), func(conn net.Conn) string {
		return string(conn.(*transport.Relay).From.Host)
	})
}

func (m *master) listenTCP(file, address string) (listener net.Listener, port string, err error) {
	err = listenOnKeptPort(m.Dir.Path("master", file), address, func(address string) (bound string, err error) {
		if listener, err = net.Listen("tcp", address); err != nil {
			return "", err
		}
		_, port, _ = net.SplitHostPort(listener.Addr().String())
		return listener.Addr().String(), nil
	})
	return listener, port, err
}

func (m *master) listenForBrowsers() (_ net.Listener, dashboard string, _ error) {
	listener, port, err := m.listenTCP(httpFile, m.HTTP)
	if err != nil {
		return nil, "", err
	} else if c := m.Certificate; c != nil {
		secure := tls.NewListener(peercred.Limit(listener), &tls.Config{Certificates: []tls.Certificate{*c}})
		return secure, "https://" + net.JoinHostPort(nameIn(c.Leaf, m.HTTP, m.Name), port), nil
	}
	return peercred.Limit(listener), "http://" + listener.Addr().String(), nil
}

// listenForPeers has them dial the host that agents do, unless --peer-listen names another.
func (m *master) listenForPeers() (_ net.Listener, address string, _ error) {
	listener, port, err := m.listenTCP(peerFile, m.PeerListen)
	if err != nil {
		return nil, "", fmt.Errorf("listening for other masters: %w", err)
	}
	host, _, _ := net.SplitHostPort(m.PeerListen)
	if forAgents, _, _ := net.SplitHostPort(m.Listen); host == forAgents || isAny(host) {
		host, _, _ = net.SplitHostPort(m.member.Address)
	}
	return listener, net.JoinHostPort(host, port), nil
}

// dialable puts the machine's name in place of "all its addresses".
func dialable(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if name, err := os.Hostname(); isAny(host) && err == nil {
		return net.JoinHostPort(name, port)
	}
	return address
}

func isAny(host string) bool { return host == "" || net.ParseIP(host).IsUnspecified() }

// nameIn returns a name by which a browser would take the certificate.
func nameIn(certificate *x509.Certificate, address, own string) string {
	host, _, _ := net.SplitHostPort(address)
	names := append([]string{host, own}, certificate.DNSNames...)
	for _, ip := range certificate.IPAddresses {
		names = append(names, ip.String())
	}
	return names[max(0, slices.IndexFunc(names, func(name string) bool {
		return certificate.VerifyHostname(name) == nil
	}))]
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// handshakeFilter keeps from the log what any stranger can cause.
type handshakeFilter struct{ log *slog.Logger }

func (f handshakeFilter) Write(line []byte) (int, error) {
	if !bytes.Contains(line, []byte("TLS handshake error")) {
		f.log.Error(string(bytes.TrimSpace(line)))
	}
	return len(line), nil
}

// serveHTTP returns only when no handler runs any more, since handlers read the store.
func (m *master) serveHTTP(ctx context.Context, handler http.Handler, listener net.Listener) error {
	server := web.NewServer(handler)
	server.ErrorLog = log.New(handshakeFilter{m.Log}, "", 0)
	var connections sync.WaitGroup
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		peercred.ConnState(conn, state)
		switch state {
		case http.StateNew:
			connections.Add(1)
		case http.StateClosed, http.StateHijacked: // a channel reads nothing of ours
			connections.Done()
		}
	}
	server.BaseContext = func(net.Listener) context.Context { return ctx }
	shutDown := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(shutDown)
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = server.Shutdown(grace) // Close sees to whoever is left
	})
	err := server.Serve(listener)
	if !stop() {
		<-shutDown
	}
	_ = server.Close()
	connections.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}
