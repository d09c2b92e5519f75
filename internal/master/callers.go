package master

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/auth"
	"github.com/scoria-sched/scoria/internal/sys/nss"
	"github.com/scoria-sched/scoria/internal/sys/peercred"
	"github.com/scoria-sched/scoria/internal/web"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/transport"
)

// callerInfo is what only the master that a request first reaches can know of its caller.
type callerInfo struct {
	// User, Group and Admin are by the kernel's word. Over TCP there is none, and Secure tells of TLS.
	User   string `json:"user,omitempty"`
	Group  string `json:"group,omitempty"`
	Admin  bool   `json:"admin,omitempty"`
	Secure bool   `json:"secure,omitempty"`
	Host   string `json:"host"`
	// Dashboard is that master's, and Through its peer address, if it has forwarded the request.
	Dashboard string `json:"dashboard"`
	Through   string `json:"through,omitempty"`
}

// callerInfoHeader is believed only on a connection from another master. Masters of every release share its name.
const callerInfoHeader = "Scoria-Arrival"

type callerInfoKey struct{}

// callerInfoOf is empty for a request that an agent has relayed.
func callerInfoOf(ctx context.Context) callerInfo {
	info, _ := ctx.Value(callerInfoKey{}).(callerInfo)
	return info
}

// bySocket believes the kernel. Root and whoever runs a master administer the cluster.
func (f *frontend) bySocket(r *http.Request) (callerInfo, error) {
	conn := web.ConnOf(r).(*peercred.Conn)
	who, err := f.users.Identify(conn.UID, conn.GID)
	if errors.Is(err, nss.ErrNotFound) {
		return callerInfo{}, api.Errorf(api.Forbidden, "Cannot tell who is calling: %v", err)
	} else if err != nil {
		return callerInfo{}, api.Errorf(api.Unavailable, "Cannot tell who is calling: %v", err)
	}
	admin := conn.UID == 0 || int(conn.UID) == os.Geteuid()
	return callerInfo{User: who.User, Group: who.Group, Host: f.master.Name, Admin: admin, Dashboard: f.dashboard}, nil
}

// byTCP checks the Host header, or a web page could reach the address through a name of its own.
func (f *frontend) byTCP(r *http.Request) (callerInfo, error) {
	name := (&url.URL{Host: r.Host}).Hostname()
	scheme := "http://"
	certificate := f.master.Certificate
	if certificate != nil {
		scheme = "https://"
	}
	switch origin := r.Header.Get("Origin"); {
	case certificate == nil && !isLoopback(name):
		return callerInfo{}, api.Errorf(api.Forbidden, "Ask for this address by a loopback name")
	case certificate != nil && certificate.Leaf.VerifyHostname(name) != nil:
		return callerInfo{}, api.Errorf(api.Forbidden, "Ask for this address by a name that its certificate has")
	case origin != "" && origin != scheme+r.Host:
		return callerInfo{}, api.Errorf(api.Forbidden, "Requests that pages of other sites make are refused")
	}
	from, _, _ := net.SplitHostPort(r.RemoteAddr)
	return callerInfo{Host: from, Secure: certificate != nil, Dashboard: f.dashboard}, nil
}

// byPeer believes another master, which has the cluster's key.
func byPeer(r *http.Request) (info callerInfo, err error) {
	data, err := base64.StdEncoding.DecodeString(r.Header.Get(callerInfoHeader))
	if err == nil {
		err = json.Unmarshal(data, &info)
	}
	return info, err
}

func (info callerInfo) header() string {
	data, _ := json.Marshal(info) // it is plain data
	return base64.StdEncoding.EncodeToString(data)
}

// dashboardFor names the dashboard of the master that was asked, since the leader's may be on its own loopback.
func (m *master) dashboardFor(ctx context.Context) string {
	return cmp.Or(callerInfoOf(ctx).Dashboard, m.frontend.dashboard)
}

// identifyDirect believes a token, or else the master that the request first reached.
func (l *leader) identifyDirect(r *http.Request) (service.Caller, error) {
	info := callerInfoOf(r.Context())
	if info.User != "" {
		return l.withRoles(service.Caller{
			User: info.User, UnixGroup: info.Group, Host: info.Host, Admin: info.Admin,
		}), nil
	}
	secret, pass := web.Credentials(r)
	if secret == "" {
		if viewer, inForce := l.services.Auth.Find(pass); inForce {
			return service.Caller{Viewer: string(viewer.User), Secure: info.Secure}, nil
		}
		return service.Caller{Stranger: info.Secure, Secure: info.Secure}, nil
	}
	token, inForce := l.services.Auth.Find(auth.PassOf(secret))
	if !inForce {
		return service.Caller{}, api.Errorf(api.Unauthenticated,
			`The token is not known, has expired or was revoked; make one with "scoria token user"`)
	}
	return l.withRoles(service.Caller{
		User: string(token.User), Host: info.Host, Admin: token.Admin, Remote: true, ByToken: true, Secure: info.Secure,
	}), nil
}

// identifyRelayed believes the host, as far as its token goes.
func (l *leader) identifyRelayed(r *http.Request) (service.Caller, error) {
	from := web.ConnOf(r).(*transport.Relay).From
	if from.Serial.OfMaster() {
		return service.Caller{Joiner: true}, nil
	} else if from.Host.IsRange() {
		return service.Caller{Range: &service.Range{Hosts: string(from.Host), Serial: string(from.Serial)}}, nil
	}
	user, err := url.QueryUnescape(r.Header.Get(api.UserHeader))
	if err != nil || user == "" || strings.ContainsRune(user, 0) {
		return service.Caller{}, api.Errorf(api.Forbidden, "Host <%s> did not say who is calling", from.Host)
	}
	if from.OnlyUser != "" && user != string(from.OnlyUser) {
		return service.Caller{}, api.Errorf(api.Forbidden, "Host <%s> serves only user <%s>", from.Host, from.OnlyUser)
	}
	group, err := url.QueryUnescape(r.Header.Get(api.GroupHeader))
	if err != nil || strings.ContainsRune(group, 0) {
		return service.Caller{}, api.Errorf(api.Forbidden, "Host <%s> did not say under which group it is called",
			from.Host)
	}
	return l.withRoles(service.Caller{User: user, UnixGroup: group, Host: string(from.Host), Remote: true}), nil
}

func (l *leader) withRoles(caller service.Caller) service.Caller {
	config := l.config.Current()
	user := model.UserName(caller.User)
	caller.Admin = caller.Admin || slices.Contains(config.Admins, user)
	for i := range config.Queues {
		caller.QueueAdmin = caller.QueueAdmin || slices.Contains(config.Queues[i].Admins, user)
	}
	return caller
}
