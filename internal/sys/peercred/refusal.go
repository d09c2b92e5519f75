package peercred

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/scoria-sched/scoria/api"
)

const refusalTime = time.Second

// refuse answers a connection's first request and closes it, in the background.
func (l *limited) refuse(conn net.Conn) {
	select {
	case l.refusing <- struct{}{}:
	default:
		_ = conn.Close() // without a word
		return
	}
	go func() {
		defer func() { <-l.refusing }()
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(refusalTime)) // any failure shows in the reading
		// A client takes no answer before it has asked.
		if _, err := bufio.NewReaderSize(conn, 64).Peek(1); err == nil {
			answerBusy(conn, "you have as many connections to this host's daemon as one user may")
		}
	}()
}

// answerBusy then reads until the client hangs up, since one that is cut short in its writing may not read.
func answerBusy(conn net.Conn, why string) {
	body, _ := json.Marshal(api.Errorf(api.TooManyRequests, "Too many requests: %s", why)) // it is plain data
	answer := http.Response{
		StatusCode: http.StatusTooManyRequests, ProtoMajor: 1, ProtoMinor: 1, Close: true,
		Header:        http.Header{"Content-Type": {"application/json"}, "Retry-After": {"1"}},
		ContentLength: int64(len(body)), Body: io.NopCloser(bytes.NewReader(body)),
	}
	var whole bytes.Buffer
	_ = answer.Write(&whole) // a buffer takes all
	_ = conn.SetDeadline(time.Now().Add(refusalTime))
	if _, err := whole.WriteTo(conn); err == nil {
		_, _ = io.Copy(io.Discard, conn)
	}
}
