package transport

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/transport/internal/stream"
)

const (
	maxMessage = 64 << 20
	// blobCache bounds the scripts and environments that an agent keeps so that
	// they need not be sent again. One message may pass it by one job's.
	blobCache = 8 << 20
	// maxOrders bounds a message of jobs with long commands to well under maxMessage.
	maxOrders = 256
)

// NextBeat returns when, soon after t, other hosts too send what is in no hurry. The master then wakes once for all.
func NextBeat(t time.Time) time.Time { return stream.OnBeat(t.Add(stream.Beat)) }

// ErrNameInUse, as the reason for closing a HostSession, comes out of the
// MasterSession as itself.
var ErrNameInUse = errors.New(
	"another agent is connected under this host's name; stop it, or give this one a token of its own")

// HostSession is the master's end of a session. One goroutine may Receive while
// another Sends.
type HostSession struct {
	From Identity
	// Opened rises with each session that the server opens. They may be heard from in another order.
	Opened   uint64
	conn     *stream.Conn
	epoch    model.Epoch
	protocol uint32
	// What the agent has in its cache of blobs.
	cached      map[model.Digest]bool
	cachedBytes int
}

// Receive returns the agent's next update.
func (s *HostSession) Receive() (model.Update, error) { return readMessage(s.conn, wire.DecodeUpdate) }

// BlobLoader returns a script or an environment.
type BlobLoader func(model.Digest) ([]byte, error)

// Send sends d, in several messages if it is large. It ignores d.Blobs, and
// calls load for each blob that the agent lacks.
func (s *HostSession) Send(d model.Dispatch, load BlobLoader) error {
	if s.protocol == 1 {
		return s.sendByProtocol1(d, load)
	}
	return s.send(d, load, wire.AppendDispatch)
}

// sendByProtocol1 uses neither patches of environments nor ranges of elements.
func (s *HostSession) sendByProtocol1(d model.Dispatch, load BlobLoader) (err error) {
	d.Blobs = map[model.Digest][]byte{}
	for _, order := range d.Orders {
		if job := order.Job; job != nil && job.EnvPatch != "" {
			if d.Blobs[job.Env], err = load(job.Env); err != nil {
				return fmt.Errorf("job %d: %w", job.ID, err)
			}
		}
	}
	d = d.WithoutPatches()
	return s.send(d, func(digest model.Digest) ([]byte, error) {
		if data, has := d.Blobs[digest]; has {
			return data, nil
		}
		return load(digest)
	}, wire.AppendDispatchWithoutRanges)
}

func (s *HostSession) send(d model.Dispatch, load BlobLoader, encode func([]byte, wire.Dispatch) []byte) error {
	for orders := d.Orders; ; d.Settings = nil {
		m := wire.Dispatch{Epoch: s.epoch, Recorded: d.Recorded, Settings: d.Settings}
		m.ForgetBlobs = s.cachedBytes > blobCache
		if m.ForgetBlobs {
			clear(s.cached)
			s.cachedBytes = 0
		}
		most := wire.OrdersThatFit(orders[:min(len(orders), maxOrders)])
		count := 0
		for ; count < most && s.cachedBytes <= blobCache; count++ {
			if count > 0 && orders[count].Job == orders[count-1].Job {
				continue
			} else if err := s.attachBlobs(&m, orders[count].Job, load); err != nil {
				return err
			}
		}
		m.Orders, orders = orders[:count], orders[count:]
		if err := writeMessage(s.conn, encode, m); err != nil || len(orders) == 0 {
			return err
		}
	}
}

func (s *HostSession) attachBlobs(m *wire.Dispatch, job *model.Job, load BlobLoader) error {
	for _, digest := range blobsOf(job) {
		if digest == (model.Digest{}) || s.cached[digest] {
			continue
		}
		data, err := load(digest)
		if err != nil {
			return fmt.Errorf("job %d: %w", job.ID, err)
		}
		m.NewBlobs = append(m.NewBlobs, data)
		s.cached[digest] = true
		s.cachedBytes += len(data) + len(digest)
	}
	return nil
}

func blobsOf(job *model.Job) [2]model.Digest {
	if job == nil {
		return [2]model.Digest{}
	}
	return [2]model.Digest{job.Script, job.Env}
}

// Close ends the session and tells the agent why.
func (s *HostSession) Close(reason string) { s.conn.Abort(reason) }

// MasterSession is an agent's end of a session. One goroutine may Receive while
// another Sends.
type MasterSession struct {
	conn  *stream.Conn
	epoch model.Epoch
	cache map[model.Digest][]byte
	// lent is the list of the last dispatch.
	lent []model.Order
}

// Send sends an update.
func (s *MasterSession) Send(u model.Update) error { return writeMessage(s.conn, wire.AppendUpdate, u) }

// Receive returns the master's next dispatch, whose list of orders is good until the next call.
func (s *MasterSession) Receive() (model.Dispatch, error) {
	wire.SpareOrders.Put(s.lent)
	m, err := readMessage(s.conn, wire.DecodeDispatch)
	s.lent = m.Orders
	if err != nil && err.Error() == ErrNameInUse.Error() {
		return model.Dispatch{}, ErrNameInUse
	} else if err != nil {
		return model.Dispatch{}, err
	}
	if m.Epoch != s.epoch {
		return model.Dispatch{}, fmt.Errorf("orders of epoch %d in a session of epoch %d", m.Epoch, s.epoch)
	}
	if m.ForgetBlobs {
		clear(s.cache)
	}
	for _, data := range m.NewBlobs {
		s.cache[model.NewBlob(data).Digest] = data
	}
	d := model.Dispatch{Settings: m.Settings, Orders: m.Orders, Recorded: m.Recorded, Blobs: map[model.Digest][]byte{}}
	for i := range m.Orders {
		order := &m.Orders[i]
		if i > 0 && order.Job == m.Orders[i-1].Job {
			continue
		}
		for _, digest := range blobsOf(order.Job) {
			if digest == (model.Digest{}) {
				continue
			}
			d.Blobs[digest] = s.cache[digest]
			if d.Blobs[digest] == nil {
				return model.Dispatch{}, fmt.Errorf("run %v came without its script or environment", order.Run)
			}
		}
	}
	return d, nil
}

// Close ends the session and tells the master why.
func (s *MasterSession) Close(reason string) { s.conn.Abort(reason) }

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func writeMessage[M any](w io.Writer, encode func([]byte, M) []byte, m M) error {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = encode(append((*buffer)[:0], 0, 0, 0, 0), m)
	binary.BigEndian.PutUint32(*buffer, uint32(len(*buffer)-4))
	_, err := w.Write(*buffer)
	return err
}

// readMessage takes a decode that keeps none of its bytes.
func readMessage[M any](r io.Reader, decode func([]byte) (M, error)) (m M, _ error) {
	var header [4]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return m, err
	}
	size := binary.BigEndian.Uint32(header[:])
	if size > maxMessage {
		return m, fmt.Errorf("a message of %d bytes is over the limit of %d", size, maxMessage)
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], int(size))[:size]
	if _, err := io.ReadFull(r, *buffer); err != nil {
		return m, err
	}
	return decode(*buffer)
}
