package task

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

// Peek copies what ShowFiles sends. It returns nil only if that has come to its end.
func Peek(conn io.ReadWriter, follow bool, to io.Writer) error {
	request := message{kind: start}
	if follow {
		request.data = []byte("follow")
	}
	_, _ = conn.Write(appendMessage(nil, request)) // a failure shows in the reading
	for reader := bufio.NewReader(conn); ; {
		switch m, err := readMessage(reader); {
		case err != nil:
			return errors.New("The connection to its host was lost")
		case m.kind == exited && len(m.data) > 0:
			return errors.New(string(m.data))
		case m.kind == exited:
			return nil
		default:
			if _, err := to.Write(m.data); err != nil {
				return err
			}
		}
	}
}

// ShowFiles sends a job's output and error files and, if asked, what is added to them until over is closed.
func ShowFiles(conn io.ReadWriter, stdout, stderr string, over <-chan struct{}) error {
	request, err := readMessage(conn)
	if err != nil {
		return err
	}
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		_, _ = io.Copy(io.Discard, conn) // however it ends
	}()
	v := viewer{conn: conn}
	err = errors.Join(v.open("stdout", stdout), v.open("stderr", stderr))
	for last := len(request.data) == 0; err == nil; {
		err = v.catchUp()
		if last {
			break
		}
		select {
		case <-over:
			last = true
		case <-gone:
			return nil
		case <-time.After(100 * time.Millisecond):
		}
	}
	end := message{kind: exited}
	if err != nil {
		end.data = []byte(err.Error())
	}
	if _, err = conn.Write(appendMessage(nil, end)); err == nil {
		<-gone // closing first could cut off what is on its way
	}
	return err
}

type viewer struct {
	conn  io.Writer
	files []shownFile
	// titled is the stream whose title was sent last.
	titled string
}

type shownFile struct {
	*os.File
	stream string
	info   os.FileInfo
}

// open passes over what is no plain file, such as /dev/null, and a file that is open already.
func (v *viewer) open(stream, path string) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || len(v.files) > 0 && os.SameFile(info, v.files[0].info) {
		return err
	}
	file, err := os.Open(path)
	v.files = append(v.files, shownFile{file, stream, info})
	return err
}

// catchUp sends what each file has by now, and so ends though the job goes on writing.
func (v *viewer) catchUp() error {
	for _, file := range v.files {
		info, err := file.Stat()
		at, seekErr := file.Seek(0, io.SeekCurrent)
		err = errors.Join(err, seekErr)
		if err == nil && file.stream != v.titled && (info.Size() > at || v.titled == "") {
			v.titled = file.stream
			_, err = fmt.Fprintf(v, "<< output from %s >>\n", file.stream)
		}
		if err == nil {
			_, err = io.Copy(v, io.LimitReader(file, info.Size()-at))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *viewer) Write(p []byte) (int, error) {
	_, err := v.conn.Write(appendMessage(nil, message{output, p}))
	return len(p), err
}
