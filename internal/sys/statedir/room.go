package statedir

import (
	"errors"
	"syscall"
)

// IsFull reports whether an error is for lack of room on a disk, or in a quota.
func IsFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }
