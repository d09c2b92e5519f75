package peercred

import (
	"container/list"
	"net/http"
	"sync"
)

// idleConns has, by caller and the oldest first, the connections that give way and have no request under way.
type idleConns struct {
	mu       sync.Mutex
	byCaller map[string]*list.List
}

func (all *idleConns) follow(c *Conn, state http.ConnState) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.remove(c)
	if state != http.StateNew && state != http.StateIdle {
		return
	}
	if all.byCaller == nil {
		all.byCaller = map[string]*list.List{}
	}
	if all.byCaller[c.caller] == nil {
		all.byCaller[c.caller] = list.New()
	}
	c.idleAt = all.byCaller[c.caller].PushBack(c)
}

func (all *idleConns) remove(c *Conn) {
	if c.idleAt == nil {
		return
	}
	conns := all.byCaller[c.caller]
	conns.Remove(c.idleAt)
	c.idleAt = nil
	if conns.Len() == 0 {
		delete(all.byCaller, c.caller)
	}
}

// closeOldest reports whether the caller had one.
func (all *idleConns) closeOldest(caller string) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	conns := all.byCaller[caller]
	if conns == nil {
		return false
	}
	oldest := conns.Front().Value.(*Conn)
	all.remove(oldest)
	_ = oldest.Close() // its server finds out
	return true
}
