// Package nss looks up users and groups as the rest of the machine does.
//
// A static Go binary reads only /etc/passwd and /etc/group, and real sites keep
// their accounts in LDAP, so this asks getent and id, and caches what they say.
package nss

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// ErrNotFound says that the machine knows no such name or id. A directory that
// is down gives the same answer, so it is never kept.
var ErrNotFound = errors.New("not known on this host")

const lookupTimeout = 20 * time.Second

// Account is what is needed to run something as a user.
type Account struct {
	UID, GID uint32
	Groups   []uint32
	Home     string
}

// IsIn reports whether the user belongs to a group.
func (a Account) IsIn(gid uint32) bool { return gid == a.GID || slices.Contains(a.Groups, gid) }

// Resolver is safe for concurrent use. Its zero value has an empty cache.
type Resolver struct {
	users    cache[user]
	groups   cache[[]string]
	accounts cache[Account]
	own      atomic.Pointer[user]
}

// user is the part of an account that one lookup gives.
type user struct{ name, gid string }

// Name returns the name of a user id. This process's own needs none, as in many
// containers, and is then its digits. It never changes once it has been given.
func (r *Resolver) Name(uid uint32) (string, error) {
	u, err := r.user(uid)
	return u.name, err
}

func (r *Resolver) user(uid uint32) (user, error) {
	isOwn := int(uid) == os.Geteuid()
	if own := r.own.Load(); own != nil && isOwn {
		return *own, nil
	}
	u, err := r.users.get(digits(uid), func() (user, error) {
		fields, err := getent("passwd", digits(uid), 7)
		if errors.Is(err, ErrNotFound) && isOwn {
			return user{digits(uid), strconv.Itoa(os.Getegid())}, nil
		} else if err != nil {
			return user{}, fmt.Errorf("user id %d: %w", uid, err)
		}
		return user{fields[0], fields[3]}, nil
	})
	if err == nil && isOwn {
		r.own.Store(&u)
	}
	return u, err
}

func digits(id uint32) string { return strconv.FormatUint(uint64(id), 10) }

// Caller is who a process is.
type Caller struct {
	User string
	// Group is empty if it is the user's usual one. One that has no name is its digits.
	Group string
}

// Identify names the ids of a process.
func (r *Resolver) Identify(uid, gid uint32) (Caller, error) {
	u, err := r.user(uid)
	if err != nil || u.gid == digits(gid) {
		return Caller{User: u.name}, err
	}
	switch fields, err := r.group(digits(gid)); {
	case errors.Is(err, ErrNotFound):
		return Caller{User: u.name, Group: digits(gid)}, nil
	case err != nil:
		return Caller{}, fmt.Errorf("group id %d: %w", gid, err)
	default:
		return Caller{User: u.name, Group: fields[0]}, nil
	}
}

// GroupID undoes the naming of a group by Identify.
func (r *Resolver) GroupID(group string) (uint32, error) {
	fields, err := r.group(group)
	if err == nil {
		group = fields[2]
	}
	if gid, notNumber := strconv.ParseUint(group, 10, 32); notNumber == nil {
		return uint32(gid), nil
	}
	return 0, fmt.Errorf("group %s: %w", group, cmp.Or(err, ErrNotFound))
}

func (r *Resolver) group(key string) ([]string, error) {
	return r.groups.get(key, func() ([]string, error) { return getent("group", key, 4) })
}

// Account returns the account of that name.
func (r *Resolver) Account(name string) (Account, error) {
	return r.accounts.get(name, func() (Account, error) {
		fields, err := entryNamed("passwd", name, 7)
		if err != nil {
			return Account{}, fmt.Errorf("user %s: %w", name, err)
		}
		groups, err := output("id", "-G", "--", name)
		if err != nil {
			return Account{}, fmt.Errorf("the groups of user %s: %w", name, err)
		}
		var ids []uint32
		for _, text := range append([]string{fields[2], fields[3]}, strings.Fields(groups)...) {
			id, err := strconv.ParseUint(text, 10, 32)
			if err != nil {
				return Account{}, fmt.Errorf("user %s has the id %q", name, text)
			}
			ids = append(ids, uint32(id))
		}
		return Account{UID: ids[0], GID: ids[1], Groups: ids[2:], Home: fields[5]}, nil
	})
}

// Directory answers the questions of a configuration. Its zero value is ready,
// and it never forgets an answer: use a new one for each reading.
type Directory struct {
	entries map[[2]string][]string
	// byGroup has the users by the id of their primary group.
	byGroup map[string][]string
}

// IsUser reports whether there is a user of that name.
func (d *Directory) IsUser(name string) (bool, error) {
	fields, err := d.entry("passwd", name, 7)
	return fields != nil, err
}

// GroupMembers returns the users that the group's entry lists, and those whose
// primary group it is, as far as the directory lets its users be listed.
func (d *Directory) GroupMembers(name string) (members []string, found bool, err error) {
	fields, err := d.entry("group", name, 4)
	if fields == nil {
		return nil, false, err
	}
	if d.byGroup == nil {
		d.byGroup = map[string][]string{}
		everyone, _ := output("getent", "passwd") // large sites do not allow it
		for line := range strings.Lines(everyone) {
			if user := strings.Split(line, ":"); len(user) == 7 {
				d.byGroup[user[3]] = append(d.byGroup[user[3]], user[0])
			}
		}
	}
	members = append(strings.FieldsFunc(fields[3], func(r rune) bool { return r == ',' }), d.byGroup[fields[2]]...)
	return slices.Compact(slices.Sorted(slices.Values(members))), true, nil
}

func (d *Directory) entry(database, name string, count int) ([]string, error) {
	key := [2]string{database, name}
	if fields, known := d.entries[key]; known {
		return fields, nil
	}
	fields, err := entryNamed(database, name, count)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	if d.entries == nil {
		d.entries = map[[2]string][]string{}
	}
	d.entries[key] = fields
	return fields, nil
}

// entryNamed checks the answer's name: getent takes "0" for root.
func entryNamed(database, name string, count int) ([]string, error) {
	fields, err := getent(database, name, count)
	if err == nil && fields[0] != name {
		return nil, ErrNotFound
	}
	return fields, err
}

func getent(database, key string, count int) ([]string, error) {
	const statusNotFound = 2
	line, err := output("getent", "--", database, key)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == statusNotFound {
		return nil, ErrNotFound
	} else if err != nil {
		return nil, err
	}
	line, _, _ = strings.Cut(line, "\n")
	fields := strings.Split(line, ":")
	if len(fields) != count {
		return nil, fmt.Errorf("getent %s printed %d fields, not %d", database, len(fields), count)
	}
	return fields, nil
}

// output runs a system tool, which is found even if the daemon has no PATH.
func output(tool string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	path, err := exec.LookPath(tool)
	if err != nil {
		path = "/usr/bin/" + tool
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return "", fmt.Errorf("%s: %w: %.200q", tool, err, strings.TrimSpace(string(exit.Stderr)))
	} else if err != nil {
		return "", fmt.Errorf("%s: %w", tool, err)
	}
	return string(out), nil
}
