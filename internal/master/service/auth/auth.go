// Package auth issues and revokes the tokens of hosts, masters and users.
//
// The core records them. This package owns a copy of the users' tokens, so that nobody reaches the core without one,
// and tells the agents' server whom to admit. Both follow the log's order, and change before the caller is answered.
package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/transport"
)

// Service answers the calls about tokens.
type Service struct {
	core      *service.Core
	authority *transport.Authority
	agents    *transport.Server

	mu         sync.RWMutex
	userTokens map[model.Digest]model.UserToken
}

// New returns the service for one term, which begins with the users' tokens of the recovered core.
func New(
	core *service.Core, authority *transport.Authority, agents *transport.Server, tokens []model.UserToken,
) *Service {
	s := &Service{core: core, authority: authority, agents: agents}
	s.setUserTokens(tokens)
	return s
}

func (s *Service) setUserTokens(tokens []model.UserToken) {
	byDigest := make(map[model.Digest]model.UserToken, len(tokens))
	for _, token := range tokens {
		byDigest[token.Digest] = token
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.userTokens = byDigest
}

// issue has the agents' server admit a new credential, in the order of the log.
func (s *Service) issue(
	ctx context.Context, issue func(*scheduler.Cluster) (model.Credential, error),
) (api.Token, error) {
	issued, err := service.AskInOrder(ctx, s.core, issue, func(c model.Credential, refusal error) {
		if refusal == nil {
			s.agents.Admit(c.Serial)
		}
	})
	if err != nil {
		return api.Token{}, err
	}
	return api.Token{Token: s.authority.Issue(transport.IdentityOf(issued)).Text()}, nil
}

// AgentToken issues the token of a host, or of a range of hosts.
func (s *Service) AgentToken(ctx context.Context, _ service.Caller, in api.TokenRequest) (api.Token, error) {
	credential := model.Credential{
		Host: model.HostName(in.Host), OnlyUser: model.UserName(in.User), Serial: transport.NewSerial(),
	}
	if err := transport.IdentityOf(credential).Check(); err != nil {
		return api.Token{}, api.Errorf(api.BadRequest, "%v", err)
	}
	return s.issue(ctx, func(c *scheduler.Cluster) (model.Credential, error) { return c.Issue(credential), nil })
}

// MasterToken issues a token with which masters join.
func (s *Service) MasterToken(ctx context.Context) (api.Token, error) {
	credential := model.Credential{Host: model.Masters, Serial: model.MasterSerial + transport.NewSerial()}
	return s.issue(ctx, func(c *scheduler.Cluster) (model.Credential, error) { return c.Issue(credential), nil })
}

// Enrol trades the token of a range for one host's own.
func (s *Service) Enrol(ctx context.Context, caller service.Caller, in api.Enrolment) (api.Token, error) {
	const shortestSecret = 16
	if len(in.Secret) < shortestSecret {
		return api.Token{}, api.Errorf(api.BadRequest, "The secret must have at least %d characters", shortestSecret)
	}
	through := model.Credential{Host: model.HostName(caller.Range.Hosts), Serial: model.Serial(caller.Range.Serial)}
	config := s.core.Config()
	covered, _ := through.Host.Expand() // it was checked when it was issued
	// A machine may well call itself by its full name, in whatever domain.
	firstLabel, _, _ := strings.Cut(in.Host, ".")
	i := slices.IndexFunc(covered, func(name model.HostName) bool {
		return config.ShortName(name) == config.ShortName(model.HostName(in.Host)) || string(name) == firstLabel
	})
	if i < 0 {
		return api.Token{}, api.Errorf(api.Forbidden,
			"The token is for %s, and this host is %.253q; give it one of those names with --name", through.Host,
			in.Host)
	}
	digest := sha256.Sum256([]byte(string(through.Serial) + "\x00" + string(covered[i]) + "\x00" + in.Secret))
	return s.issue(ctx, func(c *scheduler.Cluster) (model.Credential, error) {
		return c.Enrol(through, covered[i], model.Serial(hex.EncodeToString(digest[:16])))
	})
}

// RevokeTokens revokes a host's tokens.
func (s *Service) RevokeTokens(ctx context.Context, _ service.Caller, in api.Revocation) ([]api.Credential, error) {
	revoke := func(c *scheduler.Cluster) ([]model.Credential, error) { return c.Revoke(model.HostName(in.Host)) }
	revoked, err := service.AskInOrder(ctx, s.core, revoke, func(revoked []model.Credential, _ error) {
		for _, credential := range revoked {
			s.agents.Expel(credential)
		}
	})
	return convert.Each(revoked, describeCredential), err
}

// Tokens returns the hosts' tokens that are in force.
func (s *Service) Tokens(ctx context.Context) ([]api.Credential, error) {
	all, err := service.Ask(ctx, s.core, func(c *scheduler.Cluster) ([]model.Credential, error) {
		return c.Keyring().Credentials(), nil
	})
	return convert.Each(all, describeCredential), err
}

func describeCredential(c model.Credential) api.Credential {
	return api.Credential{Host: string(c.Host), User: string(c.OnlyUser), IssuedAt: c.IssuedAt.Std()}
}

const usualTokenLife, longestTokenLife = 12 * time.Hour, 400 * 24 * time.Hour

// digestOf is what the cluster keeps of a pass, and so of its token.
func digestOf(pass Pass) model.Digest { return sha256.Sum256([]byte(pass)) }

// Find returns the token that a pass is of, if that is in force.
func (s *Service) Find(pass Pass) (token model.UserToken, inForce bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	token = s.userTokens[digestOf(pass)]
	return token, token.Expires > model.TimeOf(time.Now())
}

// changeUserTokens brings the copy up to date once a change is durable, before its caller hears of it.
func (s *Service) changeUserTokens(
	ctx context.Context, change func(*scheduler.Cluster) ([]model.UserToken, error),
) ([]api.UserToken, error) {
	var all []model.UserToken
	changed, err := service.AskInOrder(ctx, s.core, func(c *scheduler.Cluster) ([]model.UserToken, error) {
		defer func() { all = c.Keyring().UserTokens() }()
		return change(c)
	}, func([]model.UserToken, error) { s.setUserTokens(all) })
	return convert.Each(changed, describeUserToken), err
}

// UserToken issues a user's token.
func (s *Service) UserToken(
	ctx context.Context, caller service.Caller, in api.UserTokenRequest,
) (api.UserToken, error) {
	user := model.UserName(cmp.Or(in.User, caller.User))
	life := cmp.Or(in.For, usualTokenLife)
	own := string(user) == caller.User
	localAdmin := caller.Admin && !caller.Remote
	switch {
	case caller.ByToken:
		return api.UserToken{}, api.Errorf(api.Forbidden,
			`A token cannot be had with a token; run "scoria token user" on a host of the cluster`)
	case !own && !localAdmin:
		return api.UserToken{}, api.Errorf(api.Forbidden,
			"User permission denied: only an administrator on the master's host can make another's token")
	case life < 0 || life > longestTokenLife:
		return api.UserToken{}, api.Errorf(api.BadRequest, "A token may last up to 400 days")
	case transport.Identity{Host: "any", OnlyUser: user}.Check() != nil:
		return api.UserToken{}, api.Errorf(api.BadRequest, "%.80q cannot be a user's name", user)
	}
	secret := "scoria-user-" + rand.Text()
	// Those whom the configuration makes administrators stay so only as long as it does.
	token := model.UserToken{
		Digest: digestOf(PassOf(secret)), User: user,
		Admin: own && localAdmin && !slices.Contains(s.core.Config().Admins, user),
	}
	issued, err := s.changeUserTokens(ctx, func(c *scheduler.Cluster) ([]model.UserToken, error) {
		token, err := c.Keyring().IssueUserToken(token, life)
		return []model.UserToken{token}, err
	})
	if err != nil {
		return api.UserToken{}, err
	}
	issued[0].Token = secret
	return issued[0], nil
}

func mayKnow(caller service.Caller, token model.UserToken) bool {
	return (caller.Admin || string(token.User) == caller.User) && token.Expires > model.TimeOf(time.Now())
}

// UserTokens returns the caller's tokens, or everybody's for an administrator.
func (s *Service) UserTokens(ctx context.Context, caller service.Caller) ([]api.UserToken, error) {
	all, err := service.Ask(ctx, s.core, func(c *scheduler.Cluster) ([]model.UserToken, error) {
		return c.Keyring().UserTokens(), nil
	})
	all = slices.DeleteFunc(all, func(token model.UserToken) bool { return !mayKnow(caller, token) })
	return convert.Each(all, describeUserToken), err
}

// RevokeUserTokens revokes one token, or all of a user's.
func (s *Service) RevokeUserTokens(
	ctx context.Context, caller service.Caller, in api.UserRevocation,
) ([]api.UserToken, error) {
	if (in.ID == "") == (in.User == "") {
		return nil, api.Errorf(api.BadRequest, "Give either a token's id or a user")
	}
	revoked, err := s.changeUserTokens(ctx, func(c *scheduler.Cluster) ([]model.UserToken, error) {
		return c.Keyring().RevokeUserTokens(func(token model.UserToken) bool {
			return mayKnow(caller, token) && (idOf(token) == in.ID || string(token.User) == in.User)
		}), nil
	})
	if err == nil && len(revoked) == 0 {
		err = api.Errorf(api.NoSuchToken, "%.80s: No such token is in force, or it is not yours", in.ID+in.User)
	}
	return revoked, err
}

func idOf(token model.UserToken) string { return hex.EncodeToString(token.Digest[:6]) }

func describeUserToken(t model.UserToken) api.UserToken {
	return api.UserToken{ID: idOf(t), User: string(t.User), IssuedAt: t.IssuedAt.Std(), Expires: t.Expires.Std()}
}

// Pass is what a browser keeps in a cookie, to be shown pages. It follows from a token, but not that from it:
// cookies go to every port of a host and with requests that other sites make, so none may change anything,
// or show more of a job than anybody may see.
type Pass string

// PassOf returns a token's.
func PassOf(token string) Pass {
	digest := sha256.Sum256([]byte(token))
	return Pass(hex.EncodeToString(digest[:]))
}
