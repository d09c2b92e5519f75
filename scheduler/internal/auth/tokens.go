package auth

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// maxUserTokens bounds those of one user that are in force.
const maxUserTokens = 100

// IssueUserToken puts a token in force for that long and returns it with its times, or refuses.
func (k *Keyring) IssueUserToken(token model.UserToken, life time.Duration) (model.UserToken, error) {
	k.RevokeUserTokens(func(other model.UserToken) bool { return other.Expires <= k.Now })
	held := 0
	for _, other := range k.userTokens {
		if other.User == token.User {
			held++
		}
	}
	if held >= maxUserTokens {
		return token, api.Errorf(api.LimitExceeded, "User <%s> has %d tokens, which is the limit; revoke some",
			token.User, held)
	}
	token.IssuedAt, token.Expires = k.Now, k.Now.Add(life)
	k.Record(model.UserTokenIssued{Token: token})
	return token, nil
}

// RevokeUserTokens voids those that are chosen, and returns them.
func (k *Keyring) RevokeUserTokens(chosen func(model.UserToken) bool) (revoked []model.UserToken) {
	for _, token := range k.UserTokens() {
		if chosen(token) {
			revoked = append(revoked, token)
			k.Record(model.UserTokenRevoked{Digest: token.Digest})
		}
	}
	return revoked
}

// UserTokens returns all, the oldest first. Some may have expired.
func (k *Keyring) UserTokens() []model.UserToken {
	return slices.SortedFunc(maps.Values(k.userTokens), func(a, b model.UserToken) int {
		return cmp.Or(cmp.Compare(a.IssuedAt, b.IssuedAt), bytes.Compare(a.Digest[:], b.Digest[:]))
	})
}
