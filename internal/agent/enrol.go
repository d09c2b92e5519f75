package agent

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
	"github.com/scoria-sched/scoria/transport"
)

// Enrolment trades the token of a range for one of this host's own.
type Enrolment struct {
	Masters transport.Masters
	Range   transport.Token
	Host    string
	// Dir, which must be private, is where the host's own token is kept.
	Dir string
	Log *slog.Logger
}

// Connect connects with the host's own token. It trades for one only if there
// is none yet, or the master no longer takes it.
func (e Enrolment) Connect(ctx context.Context) (*transport.Client, error) {
	path := filepath.Join(e.Dir, "token")
	kept, _ := os.ReadFile(path) // without it there is a trade to make
	if own, err := transport.ParseToken(string(kept)); err == nil {
		if client, err := transport.Connect(ctx, e.Masters, own, e.Log); !errors.Is(err, transport.ErrRejected) {
			return client, err
		}
	}
	text, err := e.trade(ctx)
	if err != nil {
		return nil, err
	}
	own, err := transport.ParseToken(text)
	if err == nil {
		err = statedir.WriteFile(path, []byte(text+"\n"), 0o600)
	}
	if err != nil {
		return nil, err
	}
	e.Log.Info("enrolled", "host", own.Identity().Host)
	return transport.Connect(ctx, e.Masters, own, e.Log)
}

func (e Enrolment) trade(ctx context.Context) (string, error) {
	secret, err := e.secret()
	if err != nil {
		return "", err
	}
	link, err := transport.Connect(ctx, e.Masters, e.Range, e.Log)
	if err != nil {
		return "", err
	}
	defer link.Close()
	token, err := api.NewClient(link.Dial).Enrol(ctx, api.Enrolment{Host: e.Host, Secret: secret})
	if code := api.CodeOf(err); code == api.Forbidden || code == api.BadRequest {
		err = fmt.Errorf("%w: %w", transport.ErrRejected, err)
	}
	return token.Token, err
}

// secret is on disk before it is sent, so that a trade whose answer is lost can be made again.
func (e Enrolment) secret() (string, error) {
	path := filepath.Join(e.Dir, "enrolment")
	secret, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		secret = []byte(rand.Text())
		err = errors.Join(os.MkdirAll(e.Dir, 0o700), statedir.WriteFile(path, secret, 0o600))
	}
	return string(secret), err
}
