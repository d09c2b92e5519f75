package task

import (
	"net"
	"testing"
	"testing/synctest"
)

func TestAStatusIsDeliveredThoughAnAnswerToInputComesAfterIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		job, user := newLink(), newLink()
		defer job.end(errOver)
		defer user.end(errOver)
		near, far := net.Pipe()
		go job.carry(near)
		go user.carry(far)
		delivered := make(chan error, 1)
		go func() { delivered <- job.sendStatus(7) }()
		synctest.Wait()
		if err := job.send(inputTaken, nil); err != nil || len(delivered) > 0 {
			t.Fatalf("sending gave %v, or the status counts as delivered before it is taken", err)
		}

		if m, err := user.receive(); err != nil || m.kind != exited {
			t.Fatalf("received %+v, %v", m, err)
		}
		synctest.Wait()
		if len(delivered) == 0 {
			t.Error("the job still waits")
		}
	})
}
