package supervisor

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// exit is how a spawned command ended.
type exit struct {
	err error
	// logFrom is where its part of the log begins.
	logFrom int64
}

// spawn gives the supervisor a session and a log of its own, so that neither a
// Ctrl-C nor the end of the agent's stderr reaches it.
func spawn(logPath string, command []string) (exited <-chan exit, err error) {
	if err := os.MkdirAll(filepath.Dir(logPath), 0o700); err != nil {
		return nil, err
	}
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	logFrom, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	// What the agent inherited, such as a wrapper's log or lock, must not reach every job.
	inherited, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return nil, err
	}
	for _, entry := range inherited {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = "/"
	cmd.Stderr = log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	done := make(chan exit, 1)
	go func() { done <- exit{err: cmd.Wait(), logFrom: logFrom} }()
	return done, nil
}

// lastWords quotes the log's last line, unless that is from before the offset.
func lastWords(logPath string, from int64) string {
	log, _ := os.ReadFile(logPath) // then there is nothing to quote
	said := strings.TrimSpace(string(log[min(from, int64(len(log))):]))
	if said == "" {
		return "nothing"
	}
	return fmt.Sprintf("%q; see %s", said[strings.LastIndexByte(said, '\n')+1:], logPath)
}
