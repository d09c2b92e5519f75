package web

import (
	"context"
	"io"
	"net/http"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
)

// openChannel takes the connection over once the other side is there, and copies until either ends.
func openChannel(s Services) handler {
	return func(w http.ResponseWriter, r *http.Request, caller service.Caller) error {
		if r.Header.Get("Upgrade") != api.ChannelProtocol {
			return api.Errorf(api.BadRequest, "Ask for an upgrade to %s", api.ChannelProtocol)
		}
		query := r.URL.Query()
		peer, err := s.Jobs.OpenChannel(r.Context(), caller, api.Channel{
			Run: query.Get("run"), To: api.Party(query.Get("to")), Host: query.Get("host"),
			Accept: query.Get("accept") == "true",
		})
		if err != nil {
			return err
		}
		defer peer.Close()
		conn, buffered, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return err
		}
		defer conn.Close()
		defer context.AfterFunc(r.Context(), func() { _ = conn.Close() })()
		// Whatever fails from here on, the two ends see the stream break.
		_, _ = io.WriteString(conn,
			"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: "+api.ChannelProtocol+"\r\n\r\n")
		go func() {
			defer peer.Close()
			_, _ = io.Copy(peer, buffered.Reader)
		}()
		_, _ = io.Copy(conn, peer)
		return nil
	}
}
