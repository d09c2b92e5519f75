package doctor

import (
	"errors"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// disk is that of the state folder.
type disk struct {
	kind        uint32
	free, total uint64
	err         error
}

// The numbers are statfs's.
var (
	remoteKinds = map[uint32]string{
		unix.NFS_SUPER_MAGIC: "NFS", unix.CIFS_SUPER_MAGIC: "CIFS", unix.SMB2_SUPER_MAGIC: "SMB",
		unix.CEPH_SUPER_MAGIC: "Ceph",
		unix.AFS_SUPER_MAGIC:  "AFS", unix.FUSE_SUPER_MAGIC: "FUSE", 0x0bd00bd0: "Lustre", 0x47504653: "GPFS",
	}
	volatileKinds = map[uint32]string{unix.TMPFS_MAGIC: "tmpfs", unix.RAMFS_MAGIC: "ramfs"}
)

// diskOf goes by the nearest folder that exists.
func diskOf(path string) disk {
	var stat unix.Statfs_t
	err := unix.Statfs(path, &stat)
	if errors.Is(err, fs.ErrNotExist) && path != filepath.Dir(path) {
		return diskOf(filepath.Dir(path))
	}
	return disk{
		kind: uint32(stat.Type), free: stat.Bavail * uint64(stat.Bsize), total: stat.Blocks * uint64(stat.Bsize),
		err: err,
	}
}

func (h *Host) judgeDisk() (found []Finding) {
	const (
		mb        = 1 << 20
		refusedAt = 128 * mb // the store's reserve, and as much again
		lowAt     = 1024 * mb
		move      = "Stop the daemon, move the folder to a local disk, and name it with --dir and $SCORIA_DIR."
		makeRoom  = "Make room. A master needs about 120 MB for each million jobs that HISTORY_PERIOD keeps."
	)
	d := h.disk
	if h.notFolder != "" {
		return one(finding(Skipped, "there is no folder to look at"))
	} else if d.err != nil {
		return one(finding(Failure, "%s cannot be looked at: %v", h.dir,
			d.err).mendBy("Check the folder's permissions and its mount."))
	}
	if kind, remote := remoteKinds[d.kind]; remote {
		found = append(found,
			finding(Warning, "%s is on %s, whose locks and syncs may not hold", h.dir, kind).mendBy(move))
	} else if kind, volatile := volatileKinds[d.kind]; volatile {
		found = append(found, finding(Warning, "%s is on %s, and will not outlive a reboot", h.dir, kind).mendBy(move))
	}
	room := finding(OK, "%s has %d MB free of %d MB", h.dir, d.free/mb, d.total/mb)
	switch {
	case d.total == 0: // it tells no size
	case d.free < min(refusedAt, d.total/4):
		room = finding(Failure, "%s, and work may be refused", room.Found).mendBy(makeRoom)
	case d.free < lowAt:
		room = finding(Warning, "%s", room.Found).mendBy(makeRoom)
	}
	return append(found, room)
}
