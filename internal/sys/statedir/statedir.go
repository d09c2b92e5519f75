// Package statedir lays out a daemon's folder.
//
//	master.sock, agent.sock   the API; anyone may connect
//	conf/                     the configuration, unless it is kept elsewhere
//	env/                      LSF_ENVDIR: the effective lsf.conf and lsb.params
//	master/                   the store and the cluster's key; private
//	agent/                    each supervisor's journal and socket, and a traded token; private
//	spool/                    running jobs' scripts, each readable by its owner, and lists of hosts
package statedir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
)

// Dir is the absolute path of a daemon's folder.
type Dir string

// Open makes the folder if there is none, and lets every user reach its sockets.
func Open(path string) (Dir, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		err = makeSearchable(path, 0o755)
	}
	if err != nil {
		return "", fmt.Errorf("cannot use the state folder: %w; name another with --dir", err)
	}
	return Dir(path), nil
}

// makeSearchable adds search permission to a folder that exists, and no more.
func makeSearchable(path string, mode fs.FileMode) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if err := os.MkdirAll(path, mode); err != nil {
			return err
		}
		return os.Chmod(path, mode) // whatever the umask
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is not a folder", path)
	case info.Mode()&0o011 != 0o011:
		return os.Chmod(path, info.Mode()|0o011)
	}
	return nil
}

// Path returns the path of something in the folder.
func (d Dir) Path(names ...string) string { return filepath.Join(string(d), filepath.Join(names...)) }

// Conf returns the default configuration folder.
func (d Dir) Conf() string { return d.Path("conf") }

// Env returns the folder that LSF_ENVDIR names.
func (d Dir) Env() string { return d.Path("env") }

// Spool makes and returns the folder of running jobs' scripts.
func (d Dir) Spool(cluster string) (string, error) {
	path := d.Path("spool", cluster)
	return path, errors.Join(makeSearchable(filepath.Dir(path), 0o711), makeSearchable(path, 0o711))
}

// Publish writes the files of Env.
func (d Dir) Publish(files map[string][]byte) error {
	err := makeSearchable(d.Env(), 0o755)
	for name, content := range files {
		path := d.Env()
		for part := range strings.SplitSeq(filepath.Clean("/" + name)[1:], "/") {
			err = errors.Join(err, makeSearchable(path, 0o755))
			path = filepath.Join(path, part)
		}
		if current, readErr := os.ReadFile(path); readErr != nil || string(current) != string(content) {
			err = errors.Join(err, WriteFile(path, content, 0o644))
		}
	}
	return err
}

// ErrLocked says that another process holds a private folder.
var ErrLocked = errors.New("in use")

// Lock makes a folder that only its owner can enter, and keeps other processes
// from locking it until unlock is called or this one ends.
func Lock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	if info, err := os.Lstat(path); err != nil {
		return nil, err
	} else if owner := info.Sys().(*syscall.Stat_t).Uid; int(owner) != os.Geteuid() {
		return nil, fmt.Errorf("%s belongs to user %d; run as that user, or name another folder with --dir", path,
			owner)
	}
	if err := os.Chmod(path, 0o700); err != nil {
		return nil, err
	}
	// What is synced inside is lost with the folder if its own entry is not.
	// A folder above that cannot be opened is not one that we have just made.
	for above := filepath.Dir(path); SyncDir(above) == nil && above != filepath.Dir(above); {
		above = filepath.Dir(above)
	}
	file, err := os.OpenFile(filepath.Join(path, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = ErrLocked
		}
		return nil, errors.Join(err, file.Close())
	}
	return func() { _ = file.Close() }, nil
}

// WriteFile replaces a file durably: after a crash it is the old or the new.
func WriteFile(path string, content []byte, mode fs.FileMode) error {
	// renameio.WriteFile would keep the mode of the file that it replaces, and by default the draft is made in /tmp.
	draft, err := renameio.TempFile(filepath.Dir(path), path)
	if err != nil {
		return err
	}
	defer func() { _ = draft.Cleanup() }() // at worst a draft is left
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Chmod(mode)); err != nil {
		return err
	}
	if err := draft.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// SyncDir makes a folder's entries durable.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Agent returns the agent's private folder.
func (d Dir) Agent() string { return d.Path("agent") }

// Masters returns the file of the addresses that the agent has learned of a cluster's masters.
func (d Dir) Masters(cluster string) string { return filepath.Join(d.Agent(), cluster+".masters") }

// Membership is an agent's being one host of one cluster.
type Membership struct{ Cluster, Host string }

// Supervisor returns the folder of a membership's supervisor and traded token. It is apart for each
// cluster, since two give out the same job ids, and for each name, since a master would abandon the runs of another.
func (d Dir) Supervisor(m Membership) string { return filepath.Join(d.Agent(), m.Cluster, m.Host) }

// Memberships returns each that an agent in the folder has had.
func (d Dir) Memberships() (all []Membership, err error) {
	clusters, err := subfolders(d.Agent())
	if err != nil {
		return nil, err
	}
	for _, cluster := range clusters {
		hosts, err := subfolders(filepath.Join(d.Agent(), cluster))
		if err != nil {
			return nil, err
		}
		for _, host := range hosts {
			all = append(all, Membership{Cluster: cluster, Host: host})
		}
	}
	return all, nil
}

// subfolders finds none in a folder that does not exist.
func subfolders(path string) (names []string, err error) {
	entries, err := os.ReadDir(path)
	if os.IsNotExist(err) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}
