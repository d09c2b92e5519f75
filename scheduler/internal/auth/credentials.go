// Package auth owns the credentials that are in force: hosts' and users' tokens.
//
// It holds no secret. A host's follows from the cluster's key, and of a user's token there is only a digest.
package auth

import (
	"iter"
	"maps"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Keyring is all of them. Host names must be the ones by which the cluster knows those hosts.
type Keyring struct {
	*base.Context
	byHost map[model.HostName][]model.Credential
	// revokedAt keeps a range's token from enrolling a host again that was revoked since.
	revokedAt  map[model.HostName]model.Time
	userTokens map[model.Digest]model.UserToken
}

// NewKeyring returns an empty one.
func NewKeyring(ctx *base.Context) *Keyring {
	return &Keyring{
		Context: ctx, byHost: map[model.HostName][]model.Credential{}, revokedAt: map[model.HostName]model.Time{},
		userTokens: map[model.Digest]model.UserToken{},
	}
}

// Has reports whether a host, or exactly that range, has a credential.
func (k *Keyring) Has(name model.HostName) bool { return len(k.byHost[name]) > 0 }

// Names yields those that have one, in no order.
func (k *Keyring) Names() iter.Seq[model.HostName] { return maps.Keys(k.byHost) }

// Find returns a host's credential with that serial.
func (k *Keyring) Find(name model.HostName, serial model.Serial) (_ model.Credential, found bool) {
	for _, credential := range k.byHost[name] {
		if credential.Serial == serial {
			return credential, true
		}
	}
	return model.Credential{}, false
}

// Credentials returns all, by name and then by age.
func (k *Keyring) Credentials() (all []model.Credential) {
	for _, name := range base.SortedKeys(k.byHost) {
		all = append(all, k.byHost[name]...)
	}
	return all
}

// Issue puts a credential for a host or a range in force, and returns it with its time.
func (k *Keyring) Issue(credential model.Credential) model.Credential {
	credential.IssuedAt = k.Now
	k.Record(model.CredentialIssued{Credential: credential})
	return credential
}

// Applicant is a host that asks for a credential of its own.
type Applicant struct {
	Name              model.HostName
	Serial            model.Serial
	InPool, Connected bool
}

// Enrol is Issue on the strength of a range's credential, which the caller has checked to cover the host.
// A repeat with the same serial gets the same credential; otherwise a name can be had only once.
func (k *Keyring) Enrol(through model.Credential, host Applicant) (model.Credential, error) {
	through, inForce := k.Find(through.Host, through.Serial)
	earlier, repeated := k.Find(host.Name, host.Serial)
	switch {
	case !inForce:
		return earlier, api.Errorf(api.Forbidden, "The token has been revoked")
	case repeated:
		return earlier, nil
	case host.InPool:
		return earlier, api.Errorf(api.Forbidden,
			"Host <%s> is a pool's, and only the pool's machines may join as that", host.Name)
	case host.Connected || k.Has(host.Name):
		return earlier, api.Errorf(api.Forbidden,
			`Host <%s> has a token already; to replace it, run "scoria token revoke %[1]s" and make a new one`,
			host.Name)
	case through.IssuedAt <= k.revokedAt[host.Name]:
		return earlier, api.Errorf(api.Forbidden, "Host <%s> was revoked after this token was made; make a new one",
			host.Name)
	}
	return k.Issue(model.Credential{Serial: host.Serial, Host: host.Name, OnlyUser: through.OnlyUser}), nil
}

// Revoke ends the credentials of a host, or those made for exactly that range, and returns them.
func (k *Keyring) Revoke(name model.HostName) []model.Credential {
	held := k.byHost[name]
	if len(held) > 0 {
		k.Record(model.CredentialsRevoked{Host: name, At: k.Now})
	}
	return held
}

// Apply applies an event about credentials or tokens.
func (k *Keyring) Apply(event model.Event) {
	switch e := event.(type) {
	case model.CredentialIssued:
		k.byHost[e.Credential.Host] = append(k.byHost[e.Credential.Host], e.Credential)
	case model.CredentialsRevoked:
		delete(k.byHost, e.Host)
		k.revokedAt[e.Host] = e.At
	case model.UserTokenIssued:
		k.userTokens[e.Token.Digest] = e.Token
	case model.UserTokenRevoked:
		delete(k.userTokens, e.Digest)
	}
}

// Checkpoint adds the events that rebuild the Keyring.
func (k *Keyring) Checkpoint(add func(model.Event)) {
	for _, name := range base.SortedKeys(k.revokedAt) {
		add(model.CredentialsRevoked{Host: name, At: k.revokedAt[name]})
	}
	for _, credential := range k.Credentials() {
		add(model.CredentialIssued{Credential: credential})
	}
	for _, token := range k.UserTokens() {
		add(model.UserTokenIssued{Token: token})
	}
}
