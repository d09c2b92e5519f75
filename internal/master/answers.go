package master

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/backup"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/cluster"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
)

// These methods make a leader a web.Master.

func (l *leader) LoadConfig(ctx context.Context, apply bool) (api.ConfigReport, error) {
	return l.config.LoadConfig(ctx, apply)
}

func (l *leader) Series(ctx context.Context, q api.SeriesQuery) (api.Series, error) {
	if err := l.core.Confirm(ctx); err != nil {
		return api.Series{}, err
	}
	return l.monitor.Series(ctx, q)
}

func (l *leader) HostEvents(ctx context.Context, q cluster.HostEventQuery) (cluster.HostEventPage, error) {
	if err := l.core.Confirm(ctx); err != nil {
		return cluster.HostEventPage{}, err
	}
	return l.monitor.HostEvents(q)
}

func (l *leader) Members(ctx context.Context) (members []api.Member, _ error) {
	throttle.Yield(ctx, func() { members = l.member.Members(ctx) })
	return members, nil
}

func (l *leader) RemoveMember(ctx context.Context, _ service.Caller, member api.MemberRef) (api.MemberRef, error) {
	return member, l.term.Remove(ctx, member.Address)
}

func (l *leader) Invite(context.Context) (api.Invitation, error) { return l.term.Invite() }

func (l *leader) CountQuery(user string) { l.monitor.CountQuery(user) }

func (l *leader) MaxUserRate() int { return l.config.Current().MaxUserRate }

// Backup takes the configuration files as they were when last accepted.
func (l *leader) Backup(ctx context.Context, w io.Writer) error {
	if err := l.core.Confirm(ctx); err != nil {
		return err
	}
	files := map[string][]byte{}
	for name, content := range l.config.acceptedFiles() {
		files[path.Join("conf", name)] = content
	}
	for _, name := range []string{authorityFile, listenFile, httpFile} {
		content, err := os.ReadFile(l.Dir.Path("master", name))
		if err == nil {
			files[path.Join("master", name)] = content
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return backup.Write(w, l.store, files)
}
