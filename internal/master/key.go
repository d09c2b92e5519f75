package master

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/replica"
	"github.com/scoria-sched/scoria/internal/sys/retry"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
	"github.com/scoria-sched/scoria/transport"
)

// obtainKey reads the cluster's key. At first start it makes one or, with an invitation, is given it.
func (m *master) obtainKey(ctx context.Context) (invitation *api.Invitation, err error) {
	path := m.Dir.Path("master", authorityFile)
	isMember := replica.IsMember(m.Dir.Path("master"))
	key, err := os.ReadFile(path)
	missing := errors.Is(err, fs.ErrNotExist)
	switch {
	case isMember || err != nil && !missing:
	case len(m.Join) > 0:
		invitation, err = m.seekInvitation(ctx)
		if invitation == nil {
			return nil, err
		} else if !missing && !bytes.Equal(key, []byte(invitation.Key)) {
			return nil, fmt.Errorf("%s was a master of another cluster; name another folder with --dir", m.Dir)
		}
		key = []byte(invitation.Key)
	case missing:
		key, err = newKey()
	}
	m.authority = new(transport.Authority)
	if err == nil {
		err = m.authority.UnmarshalText(key)
	}
	if err == nil && missing {
		err = statedir.WriteFile(path, key, 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("the cluster's key in %s: %w", path, err)
	}
	return invitation, nil
}

func newKey() ([]byte, error) {
	authority, err := transport.NewAuthority()
	if err != nil {
		return nil, err
	}
	return authority.MarshalText()
}

// seekInvitation goes on until a master that leads has answered. It returns neither if ctx ends first.
func (m *master) seekInvitation(ctx context.Context) (*api.Invitation, error) {
	if err := replica.CheckVacant(m.Dir.Path("master"), m.Storage); err != nil {
		return nil, err
	}
	token, err := transport.ReadToken(m.TokenFile)
	if err == nil && !token.Identity().Serial.OfMaster() {
		err = errors.New(`that is a host's token; make one with "scoria token master"`)
	}
	if err != nil {
		return nil, fmt.Errorf("--token-file: %w", err)
	}
	var invitation api.Invitation
	var said string
	err = retry.Do(ctx, backoff.NewConstantBackOff(500*time.Millisecond), func() (err error) {
		invitation, err = m.askToJoin(ctx, token)
		if code := api.CodeOf(err); errors.Is(err, transport.ErrRejected) || code != "" && code != api.Unavailable {
			return backoff.Permanent(err)
		}
		return err
	}, backoff.WithNotify(func(err error, _ time.Duration) {
		if err.Error() != said {
			said = err.Error()
			m.Log.Warn("cannot join yet; trying again", "cause", err)
		}
	}))
	if ctx.Err() != nil {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &invitation, nil
}

func (m *master) askToJoin(ctx context.Context, token transport.Token) (api.Invitation, error) {
	link, err := transport.Connect(ctx, transport.Masters{Addresses: m.Join}, token, m.Log)
	if err != nil {
		return api.Invitation{}, err
	}
	defer link.Close()
	client := api.NewClient(link.Dial)
	defer client.Close()
	return client.Invite(ctx)
}
