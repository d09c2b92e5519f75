// Package transport connects agents to their master, over a NATS server that
// the master embeds.
//
// All of it is TLS. A Token pins the cluster's certificate authority and, until it is
// revoked, admits one host, which NATS confines to subjects of its own; the
// subject on which a packet arrives therefore says who sent it.
//
// NATS may lose, repeat or delay any message, so everything travels in streams:
// numbered, acknowledged, resent and flow-controlled. A stream delivers all, in
// order and once, or fails. Its id is drawn by the master when it opens, so no
// late packet of an older stream or an older master can be taken for part of it.
//
// A stream's heartbeats are the only sign of life that is sent while there is one, and any other packet takes their
// place. Acknowledgements wait for the next packet too.
//
// A cluster may have several masters, each with a Port. An agent stays connected to
// all, and so is told at once when one begins to lead, even if the last has only gone silent.
//
// A session is a stream of model.Dispatch one way and model.Update the other. A
// relay is a plain byte stream, on which an agent forwards its users' requests.
package transport

// Protocol is the version of all that master and agent say to each other. Each
// side refuses a peer whose version is outside [oldestProtocol, Protocol+1]; of
// two neighbouring releases, the newer speaks as the older does.
const (
	Protocol       = 2
	oldestProtocol = 1
)
